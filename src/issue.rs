//! Why an input was refused.

use serde::Serialize;

/// What kind of fault an issue is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub enum IssueCode {
    /// A role rule names a tool.
    #[serde(rename = "TOOL_POLICY_ROLE_TOOL_UNSUPPORTED")]
    RoleTool,
    /// A role rule requires approval.
    #[serde(rename = "TOOL_POLICY_ROLE_APPROVAL_UNSUPPORTED")]
    RoleApproval,
    /// A rule is looser than the constant of the built-in that it names.
    #[serde(rename = "TOOL_POLICY_BUILTIN_LOOSEN_UNSUPPORTED")]
    BuiltinLoosen,
    /// A rule names a fixed built-in, or all built-ins.
    #[serde(rename = "TOOL_POLICY_BUILTIN_FIXED")]
    BuiltinFixed,
    /// An entry names an undeclared connector, role or category.
    #[serde(rename = "TOOL_POLICY_UNKNOWN_REFERENCE")]
    UnknownReference,
    /// The input is not JSON of the expected shape.
    #[serde(rename = "TOOL_POLICY_INVALID")]
    Invalid,
    /// The input is past a documented limit.
    #[serde(rename = "TOOL_POLICY_TOO_LARGE")]
    TooLarge,
}

/// One fault in an input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Issue {
    pub code: IssueCode,
    /// Where the fault is, as a JSON Pointer.
    pub path: String,
    /// What is wrong, and what to do about it.
    pub message: String,
}

impl Issue {
    pub fn new(code: IssueCode, path: &str, message: impl Into<String>) -> Self {
        Self { code, path: path.to_owned(), message: message.into() }
    }

    pub fn invalid(path: &str, message: impl Into<String>) -> Self {
        Self::new(IssueCode::Invalid, path, message)
    }

    /// Moves the issue one level down, beneath a key or an index.
    #[must_use]
    pub fn under(mut self, segment: &str) -> Self {
        let escaped = segment.replace('~', "~0").replace('/', "~1");
        self.path = format!("/{escaped}{}", self.path);
        self
    }

    /// Moves the issue beneath one entry of a list.
    #[must_use]
    pub fn under_entry(self, list: &str, index: usize) -> Self {
        self.under(&index.to_string()).under(list)
    }
}

/// Quotes outside text for a message: cut short, with control and invisible characters escaped.
pub fn quote(text: &str) -> String {
    const SHOWN: usize = 80;
    let mut quoted = String::from('"');
    for character in text.chars().take(SHOWN) {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\0'..='\u{1f}'
            | '\u{7f}'..='\u{a0}'
            | '\u{61c}'
            | '\u{200b}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}'
            | '\u{feff}' => quoted.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => quoted.push(character),
        }
    }
    if text.chars().nth(SHOWN).is_some() {
        quoted.push('…');
    }
    quoted.push('"');
    quoted
}
