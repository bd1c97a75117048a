//! `diff`, and what every analysis shares.
//!
//! A function that takes a catalog returns `[wanted, result]` as JSON: either the numbers of the
//! tools whose fingerprints it needs, or the result. See [`Inventory`].

use wasm_bindgen::prelude::*;

use super::Refusal;
use super::policy::Compiled;
use crate::analysis::inventory::Inventory;
use crate::analysis::{diff, playbook};
use crate::issue::Issue;
use crate::json;

pub(super) fn with_catalog(
    names: &str,
    fingerprints: &str,
    analyse: &dyn Fn(&Inventory) -> Result<String, Issue>,
) -> Result<String, Refusal> {
    let names = json::parse(names).map_err(|issue| issue.under("catalog"))?;
    let inventory = Inventory::new(&names, &json::parse(fingerprints)?)?;
    let result = analyse(&inventory)?;
    let wanted = inventory.wanted();
    Ok(if wanted.is_empty() {
        ["[[],", &result, "]"].concat()
    } else {
        format!("[{}]", json::write(&wanted)?)
    })
}

#[wasm_bindgen(js_name = diffPolicies)]
pub fn diff_policies(
    before: &Compiled,
    after: &Compiled,
    playbooks: Option<String>,
    names: &str,
    fingerprints: &str,
) -> Result<String, Refusal> {
    let playbooks = playbooks.map(|text| playbook::read(&json::parse(&text)?)).transpose();
    let playbooks = playbooks.map_err(|issue| issue.under("playbooks"))?;
    with_catalog(names, fingerprints, &|inventory| {
        json::write(&diff::diff(&before.0, &after.0, inventory, playbooks.as_deref()))
    })
}
