//! Edits and the catalog. A connector's tools cross as JSON, without their definitions.

use wasm_bindgen::prelude::*;

use super::Refusal;
use super::policy::Compiled;
use crate::catalog::{self, KnownTool, Sighting, review};
use crate::{edit, json};

/// `text` is what `policy` was compiled from.
#[wasm_bindgen(js_name = editPolicy)]
pub fn edit_policy(policy: &Compiled, text: &str, edits: &str) -> Result<String, Refusal> {
    edit::edit_unvalidated(&policy.0, text, edits).map_err(|issue| Refusal::Policy(vec![issue]))
}

#[wasm_bindgen(js_name = editIssues)]
pub fn edit_issues(policy: &Compiled, edits: &str, edited: &str) -> Result<String, Refusal> {
    Ok(json::write(&edit::issues(&policy.0, edits, edited))?)
}

#[wasm_bindgen(js_name = readablePolicy)]
pub fn readable_policy(text: &str) -> String {
    edit::readable(text)
}

#[wasm_bindgen(js_name = policyChanges)]
pub fn policy_changes(before: &Compiled, after: &Compiled) -> Result<String, Refusal> {
    Ok(json::write(&edit::changes(&before.0.document, &after.0.document))?)
}

/// Nothing if there is nothing worth storing.
#[wasm_bindgen(js_name = observeTools)]
pub fn observe_tools(known: Option<String>, list: &str, now: f64) -> Result<Option<String>, Refusal> {
    let known = known.as_deref().map(json::read).transpose()?;
    let list: Vec<Sighting> = json::read(list)?;
    Ok(catalog::observe(known, &list, now).map(|tools| json::write(&tools)).transpose()?)
}

#[wasm_bindgen(js_name = clearMarks)]
pub fn clear_marks(known: &str, opened: &str, decided: &str) -> Result<String, Refusal> {
    let mut tools: Vec<KnownTool> = json::read(known)?;
    review::review(&mut tools, &json::read::<Vec<Sighting>>(opened)?);
    review::acknowledge(&mut tools, &json::read::<Vec<Sighting>>(decided)?);
    Ok(json::write(&tools)?)
}

#[wasm_bindgen(js_name = cleanUpTools)]
pub fn clean_up_tools(known: &str, unseen_days: f64, now: f64) -> Result<String, Refusal> {
    let mut tools: Vec<KnownTool> = json::read(known)?;
    review::clean_up(&mut tools, unseen_days, now);
    Ok(json::write(&tools)?)
}

/// For each tool, the fingerprint of the definition to show, or `null`.
#[wasm_bindgen(js_name = currentDefinitions)]
pub fn current_definitions(known: &str) -> Result<String, Refusal> {
    let tools: Vec<KnownTool> = json::read(known)?;
    Ok(json::write(&tools.iter().map(KnownTool::current).collect::<Vec<_>>())?)
}
