//! The worked cases, natively and, under `wasm-pack test`, in a browser.
#![cfg(test)]

use serde::Deserialize;
use serde_json::{Value, json};
use toolrank::builtin::Builtins;
use toolrank::condition::Call;
use toolrank::decide::Grant;
use toolrank::definition::Fingerprint;
use toolrank::history::{Evidence, History, HistoryEntry, Unknown};
use toolrank::json::{Json, parse};
use toolrank::policy::Policy;
use toolrank::policy::document::ToolRef;
use toolrank::question::Question;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

#[cfg(target_arch = "wasm32")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

fn load() -> (Value, Builtins) {
    let cases: Value = serde_json::from_str(include_str!("cases.json")).unwrap();
    let builtins = Builtins::parse(&cases["builtins"].to_string()).unwrap();
    (cases, builtins)
}

fn items(list: &Value) -> &[Value] {
    let items = list.as_array().unwrap();
    assert!(!items.is_empty());
    items
}

#[derive(Deserialize)]
struct Person {
    roles: Option<Vec<String>>,
    grants: Option<Vec<ToolRef>>,
}

/// The engine takes typed people and tools. Only the package reads what may be neither, so the cases
/// with these reasons run there alone, in `tests/engine/`.
const PACKAGE_ONLY: [&str; 3] = ["identity_invalid", "grants_invalid", "tool_invalid"];

fn compile(group: &Value, builtins: &Builtins) -> Policy {
    if group["policy"].is_null() {
        return Policy::unavailable(builtins.clone());
    }
    let floor = group.get("floor").map(|floor| Policy::read_floor(&floor.to_string(), builtins).unwrap());
    Policy::above(floor.unwrap_or_default(), &parse(&group["policy"].to_string()).unwrap(), builtins.clone())
        .unwrap()
}

fn check_case(policy: &Policy, case: &Value, person: &Person) {
    let tool = ToolRef::deserialize(
        &json!({ "connector": case["tool"]["connector"], "tool": case["tool"]["name"] }),
    )
    .unwrap();
    let question = Question {
        roles: Some(person.roles.iter().flatten().map(String::as_str).collect()),
        grant: if person.grants.iter().flatten().any(|grant| *grant == tool) {
            Grant::Held
        } else {
            Grant::Absent
        },
        place: policy.locate(&tool.connector, &tool.tool),
        fingerprint: Fingerprint::of(&Json::deserialize(&case["tool"]).unwrap()).unwrap(),
    };
    let args = case["call"].get("args").map(|args| Json::deserialize(args).unwrap());
    let entries =
        case["call"].get("history").map(|entries| Vec::<HistoryEntry>::deserialize(entries).unwrap());
    let history = entries.as_ref().map(|entries| History::new(policy, entries));
    let evidence = history.as_ref().map_or(&Unknown as &dyn Evidence, |history| history);
    let call = Call { args: args.as_ref(), now: 0.0, evidence };

    let evaluation = policy.evaluate(&question, &call);
    assert_eq!(json!(evaluation.verdict), case["verdict"], "{}", case["why"]);
    let quick = policy.tighten(question.place, evaluation.ranked, question.role_names(), &call);
    assert_eq!(quick, evaluation.verdict, "{}", case["why"]);
}

#[test]
fn each_case_with_a_typed_person_gets_its_verdict() {
    let (cases, builtins) = load();
    let mut ran = 0;
    for group in items(&cases["groups"]) {
        let policy = compile(group, &builtins);
        for case in items(&group["cases"]) {
            let is_typed = PACKAGE_ONLY.iter().all(|reason| case["verdict"]["reason"] != *reason);
            if let (true, Ok(person)) = (is_typed, Person::deserialize(&case["identity"])) {
                check_case(&policy, case, &person);
                ran += 1;
            }
        }
    }
    assert!(ran > 130, "Only {ran} cases ran.");
}

#[test]
fn each_invalid_policy_is_refused_with_its_issues() {
    let (cases, builtins) = load();
    for case in items(&cases["refused"]) {
        let text = case["text"].as_str().map_or_else(|| case["policy"].to_string(), str::to_owned);
        let issues = Policy::compile(&text, builtins.clone()).unwrap_err();
        let found: Value =
            issues.iter().map(|issue| json!({ "code": issue.code, "path": issue.path })).collect();
        assert_eq!(found, case["issues"], "{}", case["why"]);
    }
}
