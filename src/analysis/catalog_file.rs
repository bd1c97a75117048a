//! Checks a saved catalog, or a server's own `tools/list` result.

use super::listing::{check_once, check_version};
use crate::issue::Issue;
use crate::json::Json;

/// The keys that lead to the list of tools. With `is_of_one_server`, the tools need no connector,
/// and the list may be inside a JSON-RPC response.
pub fn check(root: &Json, is_of_one_server: bool) -> Result<Vec<&'static str>, Issue> {
    check_once(root, &["version", "result", "tools"])?;
    let mut keys = Vec::new();
    let mut value = root;
    if is_of_one_server && let Some(result) = root.get("result") {
        keys.push("result");
        check_once(result, &["tools"]).map_err(|issue| issue.under("result"))?;
        value = result;
    }
    let under = |issue: Issue, keys: &[&str]| keys.iter().rev().fold(issue, |issue, key| issue.under(key));
    if value.get("version").is_some() {
        check_version(value).map_err(|issue| under(issue, &keys))?;
    }
    if value.get("nextCursor").and_then(Json::as_str).is_some_and(|cursor| !cursor.is_empty()) {
        let message = "This is one page of a longer list. Join the pages and remove this field, or use toolrank discover.";
        return Err(under(Issue::invalid("/nextCursor", message), &keys));
    }
    if let Some(tools) = value.get("tools") {
        keys.push("tools");
        value = tools;
    }
    let wanted = if keys.last() == Some(&"tools") {
        "a list"
    } else {
        r#"a catalog, such as { "version": 1, "tools": [] },"#
    };
    let tools = value.as_list().ok_or_else(|| under(value.mismatch(wanted), &keys))?;
    for (index, tool) in tools.iter().enumerate() {
        check_tool(tool, is_of_one_server).map_err(|issue| under(issue.under(&index.to_string()), &keys))?;
    }
    Ok(keys)
}

/// A name need not be valid: servers send what they like, and the engine blocks such a tool.
fn check_tool(tool: &Json, is_of_one_server: bool) -> Result<(), Issue> {
    check_once(tool, &["connector", "name"])?;
    if tool.get("name").and_then(Json::as_str).is_none() {
        return Err(Issue::invalid(
            "/name",
            r#"A tool is an object whose "name" is a string. Give one here."#,
        ));
    }
    if !is_of_one_server && tool.get("connector").and_then(Json::as_str).is_none() {
        let message = r#"This tool has no "connector". Add one, or give the connector's id along with a server's own list."#;
        return Err(Issue::invalid("/connector", message));
    }
    Ok(())
}
