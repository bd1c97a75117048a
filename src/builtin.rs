//! The host's own tools, whose decisions are constants in its code.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::issue::{Issue, IssueCode, quote};
use crate::json;
use crate::limits::LIST_ENTRIES;
use crate::name::Name;
use crate::verdict::Decision;

/// One of the host's own tools. Its connector id is `builtin`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct Builtin {
    pub name: Name,
    /// The constant: what the tool gets unless a rule tightens it.
    pub decision: Decision,
    /// Whether a global rule that names the tool may make it stricter. Default `false`.
    #[serde(default)]
    #[cfg_attr(feature = "schema", ts(as = "Option<bool>", optional))]
    pub tightenable: bool,
    /// Whether a person may answer its approval with "Always allow". Default `false`.
    #[serde(default)]
    #[cfg_attr(feature = "schema", ts(as = "Option<bool>", optional))]
    pub rememberable: bool,
}

/// A checked list of built-ins.
#[derive(Clone, Debug, Default)]
pub struct Builtins {
    list: Vec<Builtin>,
    positions: FxHashMap<Name, usize>,
}

impl Builtins {
    pub fn parse(text: &str) -> Result<Self, Issue> {
        let list: Vec<Builtin> = json::read(text)?;
        if list.len() > LIST_ENTRIES {
            return Err(Issue::new(
                IssueCode::TooLarge,
                "",
                format!("Declare at most {LIST_ENTRIES} built-ins."),
            ));
        }
        let mut positions = FxHashMap::default();
        for (position, Builtin { name, .. }) in list.iter().enumerate() {
            if positions.insert(name.clone(), position).is_some() {
                let message = format!("The built-in {} is repeated. Keep one.", quote(name));
                return Err(Issue::invalid(&format!("/{position}/name"), message));
            }
        }
        Ok(Self { list, positions })
    }

    pub fn list(&self) -> &[Builtin] {
        &self.list
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn get(&self, name: &str) -> Option<&Builtin> {
        self.list.get(self.position(name)?)
    }
}
