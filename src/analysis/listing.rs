//! The outline that playbook, test and catalog files share.

use crate::issue::{Issue, quote};
use crate::json::Json;

/// The entries of a bare list, or of `{ "version": 1, KEY: [...] }`, with the path to them.
/// `fields` is what the object may have, `KEY` last.
pub fn entries<'a>(
    root: &'a Json<'a>,
    fields: &'static [&'static str],
) -> Result<(&'a [Json<'a>], String), Issue> {
    let key = fields.last().copied().unwrap_or_default();
    let present = match root {
        Json::List(items) => return Ok((items, String::new())),
        Json::Object(present) => present,
        _ => return Err(root.mismatch(&format!(r#"{{ "version": 1, "{key}": […] }}"#))),
    };
    check_version(root)?;
    if let Some((name, _)) = present.iter().find(|(name, _)| !fields.contains(&name.as_ref())) {
        return Err(Json::unknown_field(name, fields));
    }
    check_once(root, fields)?;
    let list = root.get(key).unwrap_or(&Json::Null);
    Ok((list.as_list().ok_or_else(|| list.mismatch("a list").under(key))?, format!("/{key}")))
}

pub fn check_version(root: &Json) -> Result<(), Issue> {
    match root.get("version") {
        Some(Json::Number(1.0)) => Ok(()),
        Some(_) => Err(Issue::invalid("/version", r#"This version is not supported. Write "version": 1."#)),
        None => Err(Issue::invalid("/version", r#"The version is missing. Add "version": 1."#)),
    }
}

/// Moves an entry's issue to that entry.
pub fn at_entry(issue: Issue, list_path: &str, index: usize) -> Issue {
    Issue { path: format!("{list_path}/{index}{}", issue.path), ..issue }
}

/// Readers differ on which of two fields with one name counts.
pub fn check_once(object: &Json, keys: &[&str]) -> Result<(), Issue> {
    let Json::Object(fields) = object else { return Ok(()) };
    match keys.iter().find(|&key| fields.iter().filter(|(name, _)| name == key).count() > 1) {
        Some(key) => {
            Err(Issue::invalid("", format!("The field {} is repeated. Keep one.", quote(key))).under(key))
        }
        None => Ok(()),
    }
}
