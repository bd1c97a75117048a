//! What must hold for any input. The fuzz targets and `tests/hostile.rs` both run these.
#![allow(clippy::unwrap_used)]

use toolrank::analysis::inventory::Inventory;
use toolrank::analysis::{catalog_file, diff::diff, lint::lint, playbook, policy_tests, table::table};
use toolrank::builtin::Builtins;
use toolrank::catalog::{self, Sighting, review};
use toolrank::condition::Call;
use toolrank::decide::Grant;
use toolrank::definition::Fingerprint;
use toolrank::history::{History, HistoryEntry};
use toolrank::policy::Policy;
use toolrank::question::Question;
use toolrank::{edit, json};

const BASE: &str = include_str!("seeds/policy/every-field.json");
const CONDITIONS: &str = include_str!("seeds/policy/conditions.json");

fn compile(text: &str) -> Option<Policy> {
    let builtins =
        r#"[{"name":"fetch","decision":"allow","tightenable":true},{"name":"save","decision":"approval"}]"#;
    Policy::compile(text, Builtins::parse(builtins).unwrap())
        .inspect_err(|issues| assert!(!issues.is_empty()))
        .ok()
}

/// Each check says whether the input was accepted.
pub fn policy(text: &str) -> bool {
    let Some(policy) = compile(text) else { return false };
    assert!(serde_json::from_str::<serde_json::Value>(text.trim_start_matches('\u{feff}')).is_ok());
    assert_eq!(compile(&json::write(&policy.document).unwrap()).unwrap().document, policy.document);
    assert_eq!(compile(&edit::readable(text)).unwrap().document, policy.document);

    let (base, none) = (compile(BASE).unwrap(), Inventory::default());
    let same = diff(&policy, &policy, &none, None);
    assert!(!same.widens && !same.narrows);
    assert_eq!(diff(&base, &policy, &none, None).widens, diff(&policy, &base, &none, None).narrows);
    lint(&policy, &none, &Default::default(), true);
    table(&policy, &none).unwrap();
    // An edit finds its way through any layout that compiles.
    let added =
        edit::edit(&policy, text, r#"[{"op":"add_role","role":{"id":"added by the check"}}]"#).unwrap();
    let mut document = compile(&added).unwrap().document;
    document.roles.pop();
    assert_eq!(document, policy.document);
    true
}

/// Takes `{ args, history }`, and judges it by conditions that use every test and every parser.
pub fn call(text: &str) -> bool {
    let Ok(root) = json::parse(text) else { return false };
    assert_eq!(json::parse(&json::write(&root).unwrap()).unwrap(), root);
    let Some(Ok(entries)) = root.get("history").map(json::Json::read::<Vec<HistoryEntry>>) else {
        return false;
    };
    let policy = compile(CONDITIONS).unwrap();
    let place = policy.locate("mail", "send");
    let question = Question { roles: Some(vec!["staff"]), grant: Grant::Absent, place, fingerprint: None };
    let call = Call { args: root.get("args"), now: 0.0, evidence: &History::new(&policy, &entries) };

    let evaluation = policy.evaluate(&question, &call);
    assert_eq!(policy.tighten(place, evaluation.ranked, &["staff"], &call), evaluation.verdict);
    let results = policy.explain(&question, &call).conditions;
    assert_eq!(results.iter().filter(|result| result.applies).count(), evaluation.applied.len());
    assert!(results.iter().all(|result| !result.why.contains(char::is_control)));
    // Whatever passes as a path, a URL or an address holds what the policy asked for, and no way round it.
    for (id, needed, forbidden) in
        [("path", "shared", "/../"), ("url", "example.com", "\\"), ("to", "@example.com", " ")]
    {
        let passed = evaluation.applied.iter().all(|applied| applied.id.as_str() != id);
        let value =
            call.args.and_then(|args| args.get(id)?.as_str()).filter(|_| passed).map(str::to_lowercase);
        assert!(value.is_none_or(|value| value.contains(needed) && !value.contains(forbidden)));
    }
    true
}

pub fn edit(edits: &str) -> bool {
    match edit::edit(&compile(BASE).unwrap(), BASE, edits) {
        Ok(text) => compile(&text).map(|_| true).unwrap(),
        Err(issues) => issues.first().map(|_| false).unwrap(),
    }
}

/// The other files that users give: catalogs, playbooks and policy tests.
pub fn catalog(text: &str) -> bool {
    let Ok(root) = json::parse(text) else { return false };
    if let Ok(canonical) = json::canonical(&root) {
        assert_eq!(json::canonical(&json::parse(&canonical).unwrap()).unwrap(), canonical);
    }
    let (base, none) = (compile(BASE).unwrap(), Inventory::default());
    let playbooks = playbook::read(&root).map(|playbooks| diff(&base, &base, &none, Some(&playbooks)).widens);
    let tests = policy_tests::run(&base, &none, &root);

    let tools = root.get("tools").and_then(json::Json::as_list).unwrap_or_default();
    let sighting = |tool: &json::Json| {
        Some(Sighting { name: tool.get("name")?.read().ok()?, fingerprint: Fingerprint::of(tool).ok()? })
    };
    let list: Vec<_> = tools.iter().filter_map(sighting).collect();
    if let Some(mut known) = catalog::observe(None, 0, &list, 0.0) {
        assert!(known.iter().all(|tool| tool.mark.is_none()));
        review::review(&mut known, &list);
        review::clean_up(&mut known, 30.0, 1e15);
        assert!(known.is_empty());
    }
    let catalogs = [false, true].map(|of_one_server| catalog_file::check(&root, of_one_server).is_ok());
    catalogs.contains(&true) || playbooks.is_ok() || tests.is_ok()
}
