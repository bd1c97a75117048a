//! Names of connectors, tools, roles and categories.

use std::borrow::Borrow;
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::issue::quote;
use crate::limits::NAME_UNITS;

/// The connector id of the host's own tools.
pub const BUILTIN: &str = "builtin";
/// The category that every connector is in.
pub const EXTERNAL: &str = "external";

/// In a `from` test, the person's own messages. No label may have this id.
pub const PERSON: &str = "person";

#[cfg(feature = "inline-names")]
type NameText = smol_str::SmolStr;
#[cfg(not(feature = "inline-names"))]
type NameText = Box<str>;

/// Non-empty text of at most 512 UTF-16 units, without `*`. Names compare exactly.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[cfg_attr(feature = "schema", schemars(extend("minLength" = 1, "maxLength" = NAME_UNITS, "pattern" = "^[^*]+$")))]
pub struct Name(#[cfg_attr(feature = "schema", ts(as = "String"), schemars(with = "String"))] NameText);

fn fault(text: &str) -> Option<&'static str> {
    if text.is_empty() {
        Some("it is empty. Give the exact name")
    } else if text.len() > NAME_UNITS && text.encode_utf16().nth(NAME_UNITS).is_some() {
        Some("it is longer than 512 characters. Use a shorter one")
    } else if text.bytes().any(|byte| byte == b'*') {
        Some("there are no wildcards. Give one exact name, or target a whole connector or category")
    } else {
        None
    }
}

pub fn is_name(text: &str) -> bool {
    fault(text).is_none()
}

impl TryFrom<&str> for Name {
    type Error = String;

    fn try_from(text: &str) -> Result<Self, String> {
        match fault(text) {
            None => Ok(Self(text.into())),
            Some(fault) => Err(format!("{} is not a name: {fault}.", quote(text))),
        }
    }
}

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.as_str().try_into()
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'a> Deserialize<'a> for Name {
    fn deserialize<D: Deserializer<'a>>(source: D) -> Result<Self, D::Error> {
        <&str>::deserialize(source)?.try_into().map_err(de::Error::custom)
    }
}

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// Finds the name that was probably meant. Its effort is bounded, so that a document full of
/// unknown names takes linear time; the later ones then get no suggestion.
pub struct Speller {
    effort_left: usize,
}

impl Default for Speller {
    fn default() -> Self {
        Self { effort_left: 8_000_000 }
    }
}

impl Speller {
    pub fn nearest<'a>(&mut self, typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
        let typed = typed.trim().to_ascii_lowercase();
        let mut best: Option<(usize, &str)> = None;
        for candidate in known {
            let tolerance = typed.len().max(candidate.len()).div_ceil(3);
            let comparable = typed.len().abs_diff(candidate.len()) <= tolerance;
            let effort = if comparable { 1 + typed.len() * candidate.len() } else { 1 };
            self.effort_left = self.effort_left.saturating_sub(effort);
            if self.effort_left == 0 {
                break;
            }
            if comparable {
                let distance = strsim::osa_distance(&typed, &candidate.to_ascii_lowercase());
                if distance <= tolerance && best.is_none_or(|best| (distance, candidate) < best) {
                    best = Some((distance, candidate));
                }
            }
        }
        best.map(|(_, name)| name)
    }

    /// A question to append to a message, or nothing when no name is near.
    pub fn hint<'a>(&mut self, typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
        self.nearest(typed, known).map(|name| format!(" Did you mean {}?", quote(name))).unwrap_or_default()
    }
}
