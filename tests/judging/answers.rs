//! Who may answer an approval, and what "Always allow" covers.

use serde_json::{Value, json};
use toolrank::call::answer::forget;
use toolrank::call::approval::ApprovalRefusal::*;
use toolrank::call::approval::ApprovalState;
use toolrank::call::judge::Status;
use toolrank::call::ledger::owner_in;
use toolrank::policy::Policy;

use crate::approvals::{SEND, holding};
use crate::world::Outcome::{Refused, Runs, Waits};
use crate::world::{World, builtins, identity, merged, policy, target};

const SAVE: &str = "builtin/save";

/// The fields of a policy with a condition on [`SEND`] for each of these values of `approvers`.
fn demanding(approvers: &Value) -> Value {
    let condition = |(index, approvers)| {
        let usual = json!({ "id": format!("c{index}"), "target": target(SEND), "decision": "approval" });
        merged(usual, &json!({ "approvers": approvers }))
    };
    json!({ "conditions": approvers.as_array().unwrap().iter().enumerate().map(condition).collect::<Value>() })
}

#[test]
fn each_state_takes_each_answer_one_way() {
    let (approved, rejected) = (Ok(ApprovalState::Approved), Ok(ApprovalState::Rejected));
    for (state, approving, rejecting) in [
        ("pending", approved, rejected),
        ("approved", Err(ApprovalAnswered), rejected),
        ("rejected", Err(ApprovalAnswered), Err(ApprovalAnswered)),
        ("used", Err(ApprovalAnswered), Err(ApprovalAnswered)),
        ("expired", Err(ApprovalExpired), Err(ApprovalExpired)),
    ] {
        for (approves, wanted) in [(true, approving), (false, rejecting)] {
            let (mut world, id) = holding(state);
            let answered = world.answer(&id, &json!({ "approves": approves }));
            assert_eq!(answered.map(|approval| approval.state), wanted, "{state}");
            assert_eq!(world.wrote_nothing(), wanted.is_err());
        }
    }
}

#[test]
fn an_approver_must_satisfy_every_condition_and_is_never_the_person_who_asked() {
    for (approvers, by, roles, may_approve) in [
        (json!([null]), "ada", json!([]), true),
        (json!(["others"]), "ada", json!(["manager"]), false),
        (json!(["others"]), "lee", json!([]), true),
        (json!([["manager"]]), "ada", json!(["manager"]), false),
        (json!([["manager"]]), "lee", json!([]), false),
        (json!([["manager"]]), "lee", json!(["legal"]), false),
        (json!([["manager", "legal"]]), "lee", json!(["staff", "legal"]), true),
        (json!([["manager"], ["legal"]]), "lee", json!(["legal"]), false),
        (json!([["manager"], ["legal"], null]), "lee", json!(["legal", "manager"]), true),
    ] {
        // The person who asked may still call it off.
        for (approves, is_taken) in [(true, may_approve), (false, may_approve || by == "ada")] {
            let mut world = World::new(&demanding(&approvers));
            let id = world.ask(SEND, &json!({}));
            let answered = world.answer(&id, &json!({ "by": by, "roles": roles, "approves": approves }));
            assert_eq!(answered.err(), (!is_taken).then_some(AnswerForbidden), "{by} for {approvers}");
            assert_eq!(world.call(SEND, &json!({ "approvalId": id })) == Runs, approves && is_taken);
        }
    }
}

#[test]
fn the_hosts_own_check_binds_every_answer() {
    let (mut world, id) = holding("pending");
    for (by, approves) in [("lee", true), ("ada", false)] {
        let answer = json!({ "by": by, "approves": approves, "permitted": false });
        assert_eq!(world.answer(&id, &answer), Err(AnswerForbidden));
    }
}

#[test]
fn consent_is_asked_for_again_when_the_policy_asks_more_of_the_approver() {
    let mut world = World::new(&demanding(&json!([["manager"]])));
    let id = world.ask(SEND, &json!({}));
    world.answer(&id, &json!({ "roles": ["manager"] })).unwrap();
    world.policy = policy(&demanding(&json!([["legal"]])));

    let resumed = world.judge(SEND, &json!({ "approvalId": id }));
    let approval = resumed.approval.unwrap();
    assert_eq!((resumed.status, resumed.asks, &approval.id), (Status::Pending, true, &id));
    assert_eq!((approval.answered_by, approval.answered_by_roles), (None, Vec::new()));
    assert_eq!(world.value("why/"), json!(resumed.why));
    assert_eq!(world.answer(&id, &json!({ "roles": ["manager"] })), Err(AnswerForbidden));
    world.answer(&id, &json!({ "roles": ["legal"] })).unwrap();
    assert_eq!(world.call(SEND, &json!({ "approvalId": id })), Runs);
}

#[test]
fn a_waiting_call_goes_to_the_new_approvers_when_it_is_repeated() {
    let (mut world, id) = holding("pending");
    assert_eq!(world.call(SEND, &json!({ "approvalId": id })), Waits);
    assert!(world.wrote_nothing());
    world.policy = policy(&demanding(&json!([["legal"]])));
    assert!(!world.judge(SEND, &json!({ "approvalId": id })).asks);
    assert_eq!(world.answer(&id, &json!({})), Err(AnswerForbidden));
}

#[test]
fn the_answer_to_a_prompt_counts_only_for_the_call_that_it_came_with() {
    let (mut world, id) = holding("pending");
    for digest in [json!("other"), Value::Null] {
        let call = merged(identity(SEND), &json!({ "argsDigest": digest }));
        assert_eq!(world.answer(&id, &json!({ "promptedCall": call })), Err(ApprovalMismatch));
    }
    assert!(world.answer(&id, &json!({ "promptedCall": identity(SEND) })).is_ok());
}

#[test]
fn only_an_id_of_the_right_form_is_looked_up() {
    let (owner, nonce) = ("09af".repeat(6), "09af".repeat(8));
    assert_eq!(owner_in(&format!("{owner}-{nonce}")), Some(&*owner));
    let mut world = World::new(&json!({}));
    for id in [
        format!("{owner}{nonce}"),
        format!("{owner}0-{nonce}"),
        format!("{owner}-{nonce}0"),
        format!("/{}-{nonce}", "0".repeat(23)),
        format!("{owner}-{}g", "0".repeat(31)),
    ] {
        assert_eq!((world.answer(&id, &json!({})), world.fetches), (Err(ApprovalUnknown), 0), "{id}");
    }
}

/// A world in which Ada has answered "Always allow" for these built-ins, with the last approval unused.
fn remembering(names: &[&str]) -> (World, String) {
    let mut world = World::new(&json!({}));
    let ids: Vec<_> = names.iter().map(|name| world.ask(name, &json!({}))).collect();
    for id in &ids {
        world.answer(id, &json!({ "remember": true })).unwrap();
    }
    (world, ids.last().unwrap().clone())
}

#[test]
fn always_allow_covers_one_person_and_one_built_in() {
    let (mut world, _) = remembering(&[SAVE]);
    assert_eq!(world.call(SAVE, &json!({ "args": { "other": 1 } })), Runs);
    assert_eq!(world.committed.consulted, world.keys("remembered/"));
    assert_eq!(world.call(SAVE, &json!({ "call": { "person": "bo" } })), Waits);
    assert_eq!(world.call("builtin/print", &json!({})), Waits);

    let rule = json!({ "scope": "global", "target": target("mail"), "decision": "approval" });
    world.policy = policy(&json!({ "rules": [rule] }));
    for name in ["mail/save", "builtin/erase"] {
        let id = world.ask(name, &json!({}));
        assert_eq!(world.answer(&id, &json!({ "remember": true })), Err(NotRememberable));
    }
}

#[test]
fn always_allow_skips_no_rule_condition_or_budget() {
    let asks = json!({ "target": target(SAVE), "decision": "approval" });
    for (list, entry) in [
        ("rules", json!({ "scope": "global" })),
        ("conditions", json!({ "id": "asks" })),
        ("budgets", json!({ "id": "none", "per": "person", "seconds": 1, "max": 0 })),
    ] {
        let (mut world, _) = remembering(&[SAVE]);
        let earlier = world.ask(SAVE, &json!({ "call": { "person": "bo" } }));
        world.policy = policy(&json!({ list: [merged(entry, &asks)] }));
        assert_eq!(world.call(SAVE, &json!({ "call": { "person": "bo" }, "approvalId": earlier })), Waits);
        let id = world.ask(SAVE, &json!({}));
        for id in [&earlier, &id] {
            assert_eq!(world.answer(id, &json!({ "remember": true })), Err(NotRememberable), "{list}");
        }
        // This approval was never about "Always allow", so withdrawing it leaves that choice.
        world.answer(&id, &json!({})).unwrap();
        world.answer(&id, &json!({ "approves": false })).unwrap();
        world.policy = policy(&json!({}));
        assert_eq!(world.call(SAVE, &json!({})), Runs);
    }
}

#[test]
fn withdrawing_consent_ends_always_allow_and_rejecting_another_call_does_not() {
    let mut world = World::new(&json!({}));
    let [first, second] = [(); 2].map(|()| world.ask(SAVE, &json!({})));
    world.answer(&first, &json!({ "remember": true })).unwrap();
    world.answer(&second, &json!({ "approves": false })).unwrap();
    assert_eq!(world.call(SAVE, &json!({})), Runs);
    assert_eq!(world.call(SAVE, &json!({ "approvalId": second })), Refused(ApprovalRejected));
    world.answer(&first, &json!({ "approves": false })).unwrap();
    assert_eq!(world.call(SAVE, &json!({})), Waits);
}

#[test]
fn a_rejection_never_gives_always_allow() {
    let mut world = World::new(&json!({}));
    let id = world.ask(SAVE, &json!({}));
    world.answer(&id, &json!({ "approves": false, "remember": true })).unwrap();
    assert_eq!(world.call(SAVE, &json!({})), Waits);
}

#[test]
fn forgetting_revokes_one_choice_however_often_it_was_made() {
    let (mut world, _) = remembering(&["builtin/print", SAVE, SAVE]);
    assert_eq!(world.value("remembered/"), json!({ "person": "ada", "builtins": ["print", "save"] }));
    assert_eq!(world.call(SAVE, &json!({})), Runs);
    assert!(world.in_ledger(|ledger| forget(ledger, "save")));
    assert!(world.committed.flush);
    assert!(!world.in_ledger(|ledger| forget(ledger, "save")));
    assert_eq!([world.call(SAVE, &json!({})), world.call("builtin/print", &json!({}))], [Waits, Runs]);
    assert!(world.in_ledger(|ledger| forget(ledger, "print")));
    assert!(world.keys("remembered/").is_empty());
}

#[test]
fn a_built_in_is_not_rememberable_while_a_rule_on_it_could_not_be_read() {
    let unavailable = Policy::unavailable(builtins());
    assert_eq!(["save", "print", "unknown"].map(|name| unavailable.can_remember(name)), [false, true, false]);
}
