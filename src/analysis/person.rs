//! An identity as data: one that a file gives, or one made up as a witness.

use serde::{Deserialize, Serialize};

use super::listing::check_once;
use crate::decide::Grant;
use crate::definition::Fingerprint;
use crate::issue::{Issue, quote};
use crate::json::Json;
use crate::policy::Policy;
use crate::policy::document::ToolRef;
use crate::question::Question;

/// A valid identity with well-formed grants.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[cfg_attr(feature = "schema", ts(rename = "PlainIdentity"), schemars(rename = "PlainIdentity", !try_from))]
#[serde(try_from = "Json<'static>")]
pub struct Person {
    pub id: String,
    #[cfg_attr(feature = "schema", schemars(default))]
    pub roles: Vec<String>,
    #[cfg_attr(feature = "schema", schemars(default))]
    pub grants: Vec<ToolRef>,
}

impl Person {
    pub(super) fn example(roles: &[&str], grant: Option<(&str, &str)>) -> Self {
        let grant = grant.and_then(|(connector, tool)| {
            Some(ToolRef {
                connector: connector.to_owned().try_into().ok()?,
                tool: tool.to_owned().try_into().ok()?,
            })
        });
        Self {
            id: "someone".to_owned(),
            roles: roles.iter().map(|&role| role.to_owned()).collect(),
            grants: grant.into_iter().collect(),
        }
    }

    pub(super) fn role_names(&self) -> Vec<&str> {
        self.roles.iter().map(String::as_str).collect()
    }

    fn grant(&self, connector: &str, tool: &str) -> Grant {
        let is_for_tool =
            |grant: &ToolRef| grant.connector.as_str() == connector && grant.tool.as_str() == tool;
        if self.grants.iter().any(is_for_tool) { Grant::Held } else { Grant::Absent }
    }

    pub(super) fn question(
        &self,
        policy: &Policy,
        connector: &str,
        tool: &str,
        fingerprint: Option<&Fingerprint>,
    ) -> Question<'_> {
        Question {
            roles: Some(self.role_names()),
            grant: self.grant(connector, tool),
            place: policy.locate(connector, tool),
            fingerprint: fingerprint.cloned(),
        }
    }
}

impl TryFrom<Json<'static>> for Person {
    type Error = String;

    fn try_from(identity: Json) -> Result<Self, String> {
        read(&identity).map_err(|Issue { path, message, .. }| match path.strip_prefix('/') {
            Some(field) => format!("In {}: {message}", quote(field)),
            None => message,
        })
    }
}

/// Other properties are ignored, as in any identity, but not a slip such as `role` for `roles`.
fn read(identity: &Json) -> Result<Person, Issue> {
    let Json::Object(fields) = identity else {
        return Err(identity.mismatch(r#"an identity, such as { "id": "ada", "roles": [] },"#));
    };
    check_once(identity, &["id", "roles", "grants"])?;
    for (key, _) in fields {
        let is_slip = |&&(list, one): &&(&str, &str)| {
            identity.get(list).is_none()
                && [list, one].iter().any(|meant| key.trim().eq_ignore_ascii_case(meant))
        };
        if let Some((list, _)) = [("roles", "role"), ("grants", "grant")].iter().find(is_slip) {
            return Err(Issue::invalid(
                "",
                format!("Unknown field {}. Did you mean {}?", quote(key), quote(list)),
            ));
        }
    }
    let Some(id) = identity.get("id").and_then(Json::as_str).filter(|id| !id.is_empty()) else {
        return Err(Issue::invalid("", r#"An identity needs an "id" that is a non-empty string. Add one."#));
    };
    let list = |key| match identity.get(key) {
        None | Some(Json::Null) => Ok(&[][..]),
        Some(value) => value.as_list().ok_or_else(|| value.mismatch("a list").under(key)),
    };
    let mut person = Person { id: id.to_owned(), roles: Vec::new(), grants: Vec::new() };
    for (index, role) in list("roles")?.iter().enumerate() {
        person.roles.push(role.read().map_err(|issue| issue.under_entry("roles", index))?);
    }
    for (index, grant) in list("grants")?.iter().enumerate() {
        let name = |key| {
            grant
                .get(key)
                .unwrap_or(&Json::Null)
                .read()
                .map_err(|issue| issue.under(key).under_entry("grants", index))
        };
        person.grants.push(ToolRef { connector: name("connector")?, tool: name("tool")? });
    }
    Ok(person)
}
