//! Edits, and the review of the catalog.

use wasm_bindgen::prelude::*;

use crate::catalog::{KnownTool, Sighting, review};
use crate::wasm::Refusal;
use crate::wasm::policy::Compiled;
use crate::{edit, json};

#[wasm_bindgen(js_name = editPolicy)]
pub fn edit_policy(policy: &Compiled, edits: &str) -> Result<String, Refusal> {
    edit::edit_unvalidated(&policy.0, &policy.1, edits).map_err(|issue| Refusal::Policy(vec![issue]))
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
