//! Which conditions and budgets reach a call, and which of them decides.

use std::cell::RefCell;

use serde_json::{Value, json};
use toolrank::builtin::Builtins;
use toolrank::call::judge::Status;
use toolrank::condition::Call;
use toolrank::condition::document::Budget;
use toolrank::decide::Grant;
use toolrank::history::{Amount, Calls, Evidence, Source, Usage};
use toolrank::json;
use toolrank::policy::Policy;
use toolrank::question::Question;
use toolrank::verdict::{Decision, Reason};

use crate::approvals::{SEND, ruling};
use crate::budgets::budgeting;
use crate::windows::amount;
use crate::world::Outcome::Runs;
use crate::world::{World, builtins, merged, policy, question, read, target, tool};

/// The lists of a policy with one condition that blocks [`SEND`], with these changes to it.
pub fn blocking(changes: &Value) -> Value {
    json!({ "conditions": [merged(json!({ "id": "c", "target": target(SEND), "decision": "block" }), changes)] })
}

#[test]
fn the_strictest_decides_then_the_floors_then_a_condition_then_the_first_id() {
    let asking = |id, approvers: Value| json!({ "id": id, "decision": "approval", "approvers": approvers });
    let strictest_first = [
        (true, "conditions", json!({ "id": "z" })),
        (true, "budgets", json!({ "id": "y" })),
        (false, "conditions", json!({ "id": "w" })),
        (false, "conditions", json!({ "id": "x", "approvers": ["legal"] })),
        (false, "budgets", json!({ "id": "v" })),
        (false, "budgets", asking("u", json!(["legal"]))),
        (false, "conditions", asking("t", json!("others"))),
        (true, "conditions", asking("s", Value::Null)),
    ];
    for first in 0..strictest_first.len() {
        let present = &strictest_first[first..];
        let mut lists =
            json!({ "conditions": [], "budgets": [], "floor": { "conditions": [], "budgets": [] } });
        for (floor, list, changes) in present.iter().rev() {
            let made = if *list == "budgets" { budgeting(changes) } else { blocking(changes) };
            let owner = if *floor { &mut lists["floor"] } else { &mut lists };
            owner[list].as_array_mut().unwrap().push(made[list][0].clone());
        }
        let policy = policy(&lists);
        let question = question(&policy, SEND, &["staff"]);
        let evaluation = policy.evaluate(&question, &Call::UNKNOWN);
        let applied: Vec<_> = evaluation.applied.iter().map(|one| (one.floor, one.id.as_str())).collect();
        let wanted: Vec<_> =
            present.iter().map(|(floor, _, one)| (*floor, one["id"].as_str().unwrap())).collect();
        assert_eq!(applied, wanted);
        let explained = policy.explain(&question, &Call::UNKNOWN).conditions;
        assert_eq!(explained.iter().map(|one| (one.floor, one.id.as_str())).collect::<Vec<_>>(), wanted);

        let listed = policy.listing_clause(question.place, Decision::Allow, &["staff"]).unwrap();
        let first_condition = present.iter().find(|(_, list, _)| *list == "conditions").unwrap();
        assert_eq!(listed.id().as_str(), first_condition.2["id"]);

        let verdict = evaluation.verdict;
        assert_eq!((verdict.floor, verdict.id.as_deref().unwrap()), wanted[0]);
        assert_eq!(verdict.reason == Reason::Budget, present[0].1 == "budgets");
        assert_eq!(policy.tighten(question.place, evaluation.ranked, &["staff"], &Call::UNKNOWN), verdict);
    }
}

#[test]
fn a_clause_that_is_no_stricter_than_the_ranks_still_applies_but_does_not_decide() {
    let policy = policy(&merged(ruling("approval"), &blocking(&json!({ "decision": "approval" }))));
    let question = question(&policy, SEND, &["staff"]);
    let evaluation = policy.evaluate(&question, &Call::UNKNOWN);
    assert_eq!((&evaluation.verdict, evaluation.applied.len()), (&evaluation.ranked.into(), 1));
    assert_eq!(policy.tighten(question.place, evaluation.ranked, &[], &Call::UNKNOWN), evaluation.verdict);
}

#[test]
fn nothing_is_looked_at_once_the_ranks_block() {
    let mut world = World::new(&merged(ruling("block"), &budgeting(&json!({}))));
    let evaluation = world.policy.evaluate(&question(&world.policy, SEND, &["staff"]), &Call::UNKNOWN);
    assert!(evaluation.hidden && evaluation.applied.is_empty() && evaluation.charges.is_empty());
    world.start("chat");
    let verdict = json!({ "decision": "block", "reason": "global_block", "rule": 0 });
    let judgement = json!(world.judge(SEND, &json!({})));
    assert_eq!(judgement, json!({ "status": "blocked", "verdict": verdict, "hidden": true }));
    assert_eq!(world.fetches, 0);
}

#[test]
fn only_a_block_that_roles_alone_settle_hides_a_tool() {
    let unless = |tests: Value| blocking(&json!({ "unless": tests }));
    for (lists, is_hidden) in [
        (blocking(&json!({})), true),
        (unless(json!([{ "role": "legal" }, { "role": "manager" }])), true),
        (unless(json!([{ "role": "legal" }, { "role": "staff" }])), false),
        (unless(json!([{ "role": "legal" }, { "arg": "/a", "max": 1 }])), false),
        (blocking(&json!({ "decision": "approval" })), false),
        (budgeting(&json!({ "max": 0 })), false),
    ] {
        assert_eq!(World::new(&lists).judge(SEND, &json!({})).hidden, is_hidden, "{lists}");
    }
}

#[test]
fn the_model_is_told_only_of_the_first_block() {
    let lists = merged(blocking(&json!({ "message": "No." })), &budgeting(&json!({ "max": 0 })));
    let judgement = World::new(&lists).judge(SEND, &json!({}));
    assert_eq!(
        (judgement.message.as_deref(), judgement.applied.len(), judgement.why.len()),
        (Some("No."), 2, 2)
    );
    let asking = blocking(&json!({ "message": "No.", "decision": "approval" }));
    assert_eq!(World::new(&asking).judge(SEND, &json!({})).message, None);
}

#[test]
fn a_target_covers_the_same_tools_in_a_condition_a_label_and_a_budget() {
    let names = [SEND, "mail/read", "web/send", "builtin/save"];
    for (target, wanted) in [
        (target(SEND), [true, false, false, false]),
        (target("mail"), [true, true, false, false]),
        (json!({ "category": "office" }), [true, true, false, false]),
        (json!({ "category": "external" }), [true, true, true, false]),
        (target("builtin/save"), [false, false, false, true]),
    ] {
        let condition = json!({ "id": "c", "target": target, "decision": "block" });
        let policy =
            policy(&json!({ "conditions": [condition], "labels": [{ "id": "l", "targets": [target] }] }));
        assert_eq!(names.map(|name| policy.hides(question(&policy, name, &[]).place, &[])), wanted);
        assert_eq!(names.map(|name| policy.has_label("l", false, &tool(name))), wanted);
        assert_eq!(names.map(|name| policy.covers(&read(&target), &tool(name))), wanted);
        assert_eq!(names.map(|name| policy.has_label("l", true, &tool(name))), [false; 4]);
    }
}

#[test]
fn the_floors_tests_read_the_floors_labels() {
    let labelling = |name| json!({ "labels": [{ "id": "l", "targets": [target(name)] }] });
    for (test, after_own, after_floors) in [
        (json!({ "notAfter": "l" }), true, false),
        (json!({ "after": "l" }), false, true),
        (json!({ "arg": "/to", "from": ["l"] }), false, true),
    ] {
        let floor = merged(labelling("hr"), &blocking(&json!({ "unless": [test] })));
        let mut world = World::new(&merged(labelling("web"), &json!({ "floor": floor })));
        world.start("chat");
        for (name, wanted) in [("web/get", after_own), ("hr/get", after_floors)] {
            world.run(name, &json!({}), "bo");
            assert_eq!(world.permits(SEND, &json!({ "to": "bo" })), wanted, "{test} after {name}");
        }
    }
}

#[test]
fn an_explanation_gives_the_result_of_every_test() {
    let tests = json!([{ "role": "legal" }, { "role": "manager" }]);
    let policy = policy(&merged(blocking(&json!({ "unless": tests })), &budgeting(&json!({}))));
    for (role, applies, deciding_test) in [("manager", false, Some(1)), ("guest", true, None)] {
        let results = policy.explain(&question(&policy, SEND, &["staff", role]), &Call::UNKNOWN).conditions;
        let found: Vec<_> =
            results.iter().map(|one| (one.id.as_str(), one.applies, one.tests.len())).collect();
        assert_eq!(found, [("c", applies, 2), ("rate", true, 0)]);
        assert_eq!(results[0].tests.iter().position(|test| test.passed), deciding_test);
        assert_eq!(results[0].tests.iter().position(|test| test.why == results[0].why), deciding_test);
    }
}

#[test]
fn reading_needs_the_whole_connector_open() {
    let sharing = json!({ "connectors": [{ "id": "mail", "shares": ["resources"] }] });
    let rule = |scope: Value, decision| json!({ "rules": [{ "scope": scope, "target": target("mail"), "decision": decision }] });
    let whole = json!({ "target": { "tool": null } });
    let unless = |test: Value| blocking(&merged(whole.clone(), &json!({ "unless": [test] })));
    for (lists, role, is_open) in [
        (json!({}), "staff", true),
        (json!({}), "legal", false),
        (rule(json!({ "role": "legal" }), "allow"), "legal", true),
        (rule(json!("global"), "allow"), "staff", true),
        (rule(json!("global"), "approval"), "staff", false),
        (blocking(&json!({})), "staff", true),
        (budgeting(&whole), "staff", true),
        (merged(budgeting(&whole), &blocking(&whole)), "staff", false),
        (unless(json!({ "role": "staff" })), "staff", true),
        (unless(json!({ "arg": "/a", "optional": true })), "staff", false),
    ] {
        let mut world = World::new(&merged(lists, &sharing));
        let judgement = world.judge(SEND, &json!({ "share": "resources", "roles": [role] }));
        let wanted = if is_open {
            (Status::Ready, Reason::RoleAllow)
        } else {
            (Status::Blocked, Reason::ConnectorClosed)
        };
        assert_eq!(((judgement.status, judgement.verdict.reason), judgement.hidden), (wanted, !is_open));
        assert!(world.wrote_nothing());
        assert_ne!(world.call(SEND, &json!({ "share": "prompts", "roles": [role] })), Runs);
        assert_ne!(world.call("web/get", &json!({ "share": "resources", "roles": [role] })), Runs);
    }
    let mut world = World::new(&sharing);
    world.policy = Policy::unavailable(builtins());
    for (roles, reason) in
        [(Value::Null, Reason::IdentityInvalid), (json!(["staff"]), Reason::PolicyUnavailable)]
    {
        let verdict = world.judge(SEND, &json!({ "share": "resources", "roles": roles })).verdict;
        assert_eq!((verdict.decision, verdict.reason), (Decision::Block, reason));
    }
}

/// Notes what it is asked. It vouches for every word, but its conversation is unknown.
#[derive(Default)]
struct Asked(RefCell<Vec<String>>);

impl Evidence for Asked {
    fn conversation(&self) -> Option<&Calls> {
        None
    }

    fn sources(&self, word: &str) -> Vec<Source> {
        self.0.borrow_mut().push(word.to_owned());
        vec![Source::Person]
    }

    fn usage(&self, budget: &Budget, _: bool) -> Option<Usage> {
        self.0.borrow_mut().push(budget.id.to_string());
        let mut usage = Usage::default();
        usage.charge(0.0, budget.seconds, amount("9"));
        Some(usage)
    }
}

#[test]
fn one_evaluation_asks_for_all_its_evidence_and_says_what_to_charge_and_when_to_retry() {
    let policy = r#"{"version": 1, "connectors": [{"id": "mail"}], "roles": [{"id": "staff", "system": true}],
      "conditions": [
        {"id": "known", "target": {"connector": "mail"}, "decision": "approval", "unless": [{"arg": "/to", "from": ["person"]}]},
        {"id": "staff", "target": {"connector": "mail"}, "decision": "block", "unless": [{"role": "staff"}, {"arg": "/cc", "from": ["person"]}]}],
      "budgets": [
        {"id": "size", "target": {"connector": "mail"}, "decision": "block", "per": "person", "seconds": 3600, "sum": "/size", "max": 10},
        {"id": "rate", "target": {"connector": "mail"}, "decision": "block", "per": "person", "seconds": 60, "max": 10}]}"#;
    let policy = Policy::compile(policy, Builtins::default()).unwrap();
    let place = policy.locate("mail", "send");
    let question = Question { roles: Some(vec!["staff"]), grant: Grant::Absent, place, fingerprint: None };
    let (args, asked) =
        (json::parse(r#"{"to": ["bo", "cy"], "cc": "dee", "size": [1, 0.5]}"#).unwrap(), Asked::default());
    let evaluation = policy.evaluate(&question, &Call { args: Some(&args), now: 30_000.0, evidence: &asked });

    assert_eq!(*asked.0.borrow(), ["dee", "rate", "size", "bo", "cy"]);
    let charges: Vec<_> =
        evaluation.charges.iter().map(|charge| (charge.id.as_str(), charge.amount)).collect();
    assert_eq!(charges, [("rate", Amount::ONE), ("size", amount("1.5"))]);
    let applied: Vec<_> =
        evaluation.applied.iter().map(|one| (one.id.as_str(), one.message.as_str(), one.retry_at)).collect();
    assert_eq!(
        applied,
        [
            ("size", "This call does not fit in a budget. Try again in 1 hour.", Some(3_600_000.0)),
            ("known", r#"The policy does not permit this call's value at "/to"."#, None)
        ]
    );
    assert!(!evaluation.hidden);
}
