//! Lint, the access table, policy tests and the checks of files.

use wasm_bindgen::prelude::*;

use crate::analysis::{catalog_file, lint, playbook, policy_tests, table, users};
use crate::history::HistoryEntry;
use crate::json;
use crate::wasm::Refusal;
use crate::wasm::analysis::with_catalog;
use crate::wasm::policy::Compiled;

/// The tools whose definitions `lintPolicy` would read, as JSON.
#[wasm_bindgen(js_name = definitionsToLint)]
pub fn definitions_to_lint(policy: &Compiled, with_floor: bool) -> Result<String, Refusal> {
    Ok(json::write(&lint::wanted_definitions(&policy.0, with_floor))?)
}

#[wasm_bindgen(js_name = lintPolicy)]
pub fn lint_policy(
    policy: &Compiled,
    definitions: &str,
    with_floor: bool,
    names: &str,
    fingerprints: &str,
) -> Result<String, Refusal> {
    let rows = json::parse(definitions).map_err(|issue| issue.under("catalog"))?;
    let definitions = lint::Definitions::new(&rows);
    with_catalog(names, fingerprints, &|inventory| {
        json::write(&lint::lint(&policy.0, inventory, &definitions, with_floor))
    })
}

#[wasm_bindgen(js_name = tableTools)]
pub fn table_tools(policy: &Compiled, names: &str, fingerprints: &str) -> Result<String, Refusal> {
    with_catalog(names, fingerprints, &|inventory| json::write(&table::table(&policy.0, inventory)?))
}

/// For each role, its rule's index plus one, times four, plus its standing: closed, open or blocked.
#[wasm_bindgen(js_name = tableStandings)]
pub fn table_standings(policy: &Compiled, connector: &str) -> Vec<usize> {
    let standings = table::standings(&policy.0, connector).into_iter();
    standings.map(|(opening, rule)| rule.map_or(0, |rule| rule + 1) << 2 | opening as usize).collect()
}

/// Who can use the first tool of the catalog.
#[wasm_bindgen(js_name = toolUsers)]
pub fn tool_users(policy: &Compiled, names: &str, fingerprints: &str) -> Result<String, Refusal> {
    with_catalog(names, fingerprints, &|inventory| {
        let seen = inventory.connectors.first();
        let (connector, tool) =
            seen.and_then(|seen| Some((seen.connector, *seen.names.first()?))).unwrap_or_default();
        json::write(&users::who_can_use(&policy.0, inventory, connector, tool))
    })
}

#[wasm_bindgen(js_name = runPolicyTests)]
pub fn run_policy_tests(
    policy: &Compiled,
    tests: &str,
    names: &str,
    fingerprints: &str,
) -> Result<String, Refusal> {
    let tests = json::parse(tests)?;
    with_catalog(names, fingerprints, &|inventory| {
        json::write(&policy_tests::run(&policy.0, inventory, &tests)?)
    })
}

#[wasm_bindgen(js_name = checkArguments)]
pub fn check_arguments(text: &str) -> Result<(), Refusal> {
    Ok(policy_tests::check_arguments(&json::parse(text)?)?)
}

#[wasm_bindgen(js_name = checkHistory)]
pub fn check_history(text: &str) -> Result<(), Refusal> {
    Ok(json::read::<Vec<HistoryEntry>>(text).map(drop)?)
}

#[wasm_bindgen(js_name = checkPlaybooks)]
pub fn check_playbooks(text: &str) -> Result<(), Refusal> {
    Ok(playbook::read(&json::parse(text)?).map(drop)?)
}

/// The keys that lead to the list of tools, as JSON.
#[wasm_bindgen(js_name = checkCatalog)]
pub fn check_catalog(text: &str, is_of_one_server: bool) -> Result<String, Refusal> {
    Ok(json::write(&catalog_file::check(&json::parse(text)?, is_of_one_server)?)?)
}
