//! Canonical JSON (RFC 8785), so that equal values have equal digests.

use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

use super::{Json, write};
use crate::issue::Issue;

struct SortedKeys<'a>(&'a Json<'a>);

impl Serialize for SortedKeys<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Json::List(items) => serializer.collect_seq(items.iter().map(SortedKeys)),
            Json::Object(fields) => {
                let mut fields: Vec<_> = fields.iter().collect();
                fields.sort_unstable_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
                if fields.windows(2).any(|pair| matches!(pair, [a, b] if a.0 == b.0)) {
                    return Err(serde::ser::Error::custom(""));
                }
                serializer.collect_map(fields.into_iter().map(|(key, value)| (key, SortedKeys(value))))
            }
            scalar => scalar.serialize(serializer),
        }
    }
}

/// The value's canonical text. An object that repeats a key has none.
pub fn canonical(value: &Json) -> Result<String, Issue> {
    write(&SortedKeys(value)).map_err(|_| Issue::invalid("", "An object repeats a key. Keep one of the two."))
}

/// SHA-256 in lower-case hexadecimal.
pub fn digest(text: &str) -> String {
    Sha256::digest(text)
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}
