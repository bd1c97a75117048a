//! Edits as they are asked for.

use serde::de::DeserializeOwned;

use crate::issue::{Issue, IssueCode, quote};
use crate::json::Json;
use crate::name::{Name, Speller};
use crate::policy::document::{Connector, Pin, Role, Rule, ToolRef};
use crate::verdict::Decision;

/// Edits in one request. Each can name any number of tools.
const EDITS: usize = 10_000;

/// One change to a policy.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[cfg_attr(feature = "schema", serde(tag = "op", rename_all = "snake_case", deny_unknown_fields))]
pub enum Edit {
    /// Gives each tool one global rule, in place of those that named it. It also tightens built-ins.
    SetTools {
        tools: Vec<ToolRef>,
        decision: Decision,
        /// Without it, earlier notes are kept. An empty one removes them.
        #[cfg_attr(feature = "schema", ts(optional), schemars(default, with = "String"))]
        note: Option<String>,
    },
    /// Removes the rules that name each tool. It also resets built-ins.
    ResetTools {
        tools: Vec<ToolRef>,
        /// Needed to remove a rule that has a note.
        #[cfg_attr(
            feature = "schema",
            serde(default, rename = "discardNotes"),
            ts(as = "Option<bool>", optional)
        )]
        discard_notes: bool,
    },
    /// Allows a role a connector.
    OpenConnector {
        role: Name,
        connector: Name,
    },
    /// Removes that allow. It writes no block, which would override a person's other roles.
    CloseConnector {
        role: Name,
        connector: Name,
        /// Needed to remove a rule that has a note.
        #[cfg_attr(
            feature = "schema",
            serde(default, rename = "discardNotes"),
            ts(as = "Option<bool>", optional)
        )]
        discard_notes: bool,
    },
    /// Adds a rule, unless the policy has it already.
    AddRule {
        rule: Rule,
    },
    /// Removes the rules with this scope, target and decision.
    RemoveRule {
        rule: Rule,
    },
    /// Replaces a rule's note. An empty one removes it.
    SetNote {
        rule: Rule,
        note: String,
    },
    AddConnector {
        connector: Connector,
    },
    /// Changes the settings that are given. An empty label removes the label.
    UpdateConnector {
        id: Name,
        #[cfg_attr(feature = "schema", ts(optional), schemars(default, with = "String"))]
        label: Option<String>,
        #[cfg_attr(feature = "schema", ts(optional), schemars(default, with = "Vec<Name>"))]
        categories: Option<Vec<Name>>,
        #[cfg_attr(feature = "schema", ts(optional), schemars(default, with = "Decision"))]
        unreviewed: Option<Decision>,
    },
    RemoveConnector {
        id: Name,
        /// Also removes the rules, baseline entries and pins that depend on it.
        #[cfg_attr(feature = "schema", serde(default), ts(as = "Option<bool>", optional))]
        cascade: bool,
    },
    AddRole {
        role: Role,
    },
    /// Changes the settings that are given. An empty label removes the label.
    UpdateRole {
        id: Name,
        #[cfg_attr(feature = "schema", ts(optional), schemars(default, with = "String"))]
        label: Option<String>,
        #[cfg_attr(feature = "schema", ts(optional), schemars(default, with = "bool"))]
        system: Option<bool>,
    },
    RemoveRole {
        id: Name,
        /// Also removes the role's rules, blocks included.
        #[cfg_attr(feature = "schema", serde(default), ts(as = "Option<bool>", optional))]
        cascade: bool,
    },
    AddBaseline {
        tools: Vec<ToolRef>,
    },
    RemoveBaseline {
        tools: Vec<ToolRef>,
    },
    /// Accepts these definitions, in place of the earlier pins of their tools.
    Pin {
        pins: Vec<Pin>,
    },
    Unpin {
        tools: Vec<ToolRef>,
    },
}

const OPS: [(&str, &[&str]); 17] = [
    ("set_tools", &["op", "tools", "decision", "note"]),
    ("reset_tools", &["op", "tools", "discardNotes"]),
    ("open_connector", &["op", "role", "connector"]),
    ("close_connector", &["op", "role", "connector", "discardNotes"]),
    ("add_rule", &["op", "rule"]),
    ("remove_rule", &["op", "rule"]),
    ("set_note", &["op", "rule", "note"]),
    ("add_connector", &["op", "connector"]),
    ("update_connector", &["op", "id", "label", "categories", "unreviewed"]),
    ("remove_connector", &["op", "id", "cascade"]),
    ("add_role", &["op", "role"]),
    ("update_role", &["op", "id", "label", "system"]),
    ("remove_role", &["op", "id", "cascade"]),
    ("add_baseline", &["op", "tools"]),
    ("remove_baseline", &["op", "tools"]),
    ("pin", &["op", "pins"]),
    ("unpin", &["op", "tools"]),
];

impl Edit {
    pub fn read_list(json: &Json) -> Result<Vec<Self>, Issue> {
        let items = json.as_list().ok_or_else(|| json.mismatch("a list of edits"))?;
        if items.len() > EDITS {
            let message = format!("This is past the limit of {EDITS} edits. Name many tools in one edit.");
            return Err(Issue::new(IssueCode::TooLarge, "", message));
        }
        let mut edits = Vec::new();
        for (index, item) in items.iter().enumerate() {
            edits.push(Self::read(item).map_err(|issue| issue.under(&index.to_string()))?);
        }
        Ok(edits)
    }

    /// By hand, since serde's tagged enums lose the path of a fault.
    fn read(json: &Json) -> Result<Self, Issue> {
        let op = read_op(json)?;
        let flag = |key| optional(json, key).map(Option::unwrap_or_default);
        let name = |key| required::<Name>(json, key);
        let tools = || required(json, "tools");
        let rule = || required(json, "rule");
        Ok(match op {
            "set_tools" => Self::SetTools {
                tools: tools()?,
                decision: required(json, "decision")?,
                note: optional(json, "note")?,
            },
            "reset_tools" => Self::ResetTools { tools: tools()?, discard_notes: flag("discardNotes")? },
            "open_connector" => Self::OpenConnector { role: name("role")?, connector: name("connector")? },
            "close_connector" => Self::CloseConnector {
                role: name("role")?,
                connector: name("connector")?,
                discard_notes: flag("discardNotes")?,
            },
            "add_rule" => Self::AddRule { rule: rule()? },
            "remove_rule" => Self::RemoveRule { rule: rule()? },
            "set_note" => Self::SetNote { rule: rule()?, note: required(json, "note")? },
            "add_connector" => Self::AddConnector { connector: required(json, "connector")? },
            "update_connector" => Self::UpdateConnector {
                id: name("id")?,
                label: optional(json, "label")?,
                categories: optional(json, "categories")?,
                unreviewed: optional(json, "unreviewed")?,
            },
            "remove_connector" => Self::RemoveConnector { id: name("id")?, cascade: flag("cascade")? },
            "add_role" => Self::AddRole { role: required(json, "role")? },
            "update_role" => Self::UpdateRole {
                id: name("id")?,
                label: optional(json, "label")?,
                system: optional(json, "system")?,
            },
            "remove_role" => Self::RemoveRole { id: name("id")?, cascade: flag("cascade")? },
            "add_baseline" => Self::AddBaseline { tools: tools()? },
            "remove_baseline" => Self::RemoveBaseline { tools: tools()? },
            "pin" => Self::Pin { pins: required(json, "pins")? },
            _ => Self::Unpin { tools: tools()? },
        })
    }
}

/// The edit's `op`, once it is known to have only that op's fields, each once.
fn read_op(json: &Json) -> Result<&'static str, Issue> {
    let Json::Object(fields) = json else { return Err(json.mismatch("an edit")) };
    let given: String = required(json, "op")?;
    let Some(&(op, known)) = OPS.iter().find(|(op, _)| *op == given) else {
        let ops = OPS.map(|(op, _)| op);
        let hint = Speller::default().hint(&given, ops.iter().copied());
        let message = format!("Unknown op {}.{hint} Use one of {}.", quote(&given), ops.join(", "));
        return Err(Issue::invalid("/op", message));
    };
    for (index, (key, _)) in fields.iter().enumerate() {
        if !known.contains(&key.as_ref()) {
            return Err(Json::unknown_field(key, known));
        }
        if fields.iter().take(index).any(|(earlier, _)| earlier == key) {
            return Err(field_fault(key, "repeated. Keep one"));
        }
    }
    Ok(op)
}

fn optional<T: DeserializeOwned>(json: &Json, key: &str) -> Result<Option<T>, Issue> {
    json.get(key).map(|value| value.read().map_err(|issue| issue.under(key))).transpose()
}

fn required<T: DeserializeOwned>(json: &Json, key: &str) -> Result<T, Issue> {
    optional(json, key)?.ok_or_else(|| field_fault(key, "missing. Add it"))
}

fn field_fault(key: &str, fault: &str) -> Issue {
    Issue::invalid("", format!("The field {} is {fault}.", quote(key))).under(key)
}
