//! The life of an approval, from the call that opens it to the one that uses it.

use serde_json::{Value, json};
use toolrank::call::approval::ApprovalRefusal::*;
use toolrank::call::approval::ApprovalState;
use toolrank::call::judge::Status;

use crate::world::Outcome::{Blocked, Refused, Runs, Waits};
use crate::world::{DAY, START, TTL, World, merged, policy, target};

pub const SEND: &str = "mail/send";

/// The fields of a policy in which a rule gives [`SEND`] this decision.
pub fn ruling(decision: &str) -> Value {
    json!({ "rules": [{ "scope": "global", "target": target(SEND), "decision": decision }] })
}

/// A world that holds one approval in this state, under the call id "c".
pub fn holding(state: &str) -> (World, String) {
    let mut world = World::new(&ruling("approval"));
    let id = world.ask(SEND, &json!({ "call": { "callId": "c" } }));
    match state {
        "pending" => {}
        "expired" => world.now += TTL,
        _ => drop(world.answer(&id, &json!({ "approves": state != "rejected" })).unwrap()),
    }
    if state == "used" {
        assert_eq!(world.call(SEND, &json!({ "approvalId": id })), Runs);
    }
    (world, id)
}

#[test]
fn each_state_resumes_one_way() {
    for (state, resumed, resumed_once_allowed) in [
        ("pending", Waits, Runs),
        ("approved", Runs, Runs),
        ("rejected", Refused(ApprovalRejected), Refused(ApprovalRejected)),
        ("used", Refused(ApprovalUsed), Refused(ApprovalUsed)),
        ("expired", Refused(ApprovalExpired), Refused(ApprovalExpired)),
    ] {
        for (decision, wanted) in [("approval", resumed), ("allow", resumed_once_allowed)] {
            for by_call_id in [false, true] {
                let (mut world, id) = holding(state);
                world.policy = policy(&ruling(decision));
                let request = if by_call_id {
                    json!({ "call": { "callId": "c" } })
                } else {
                    json!({ "approvalId": id })
                };
                let checked = world.judge(SEND, &merged(json!({ "executing": false }), &request));
                assert_eq!((checked.approval.unwrap().id, checked.asks), (id, false));
                assert_eq!(world.call(SEND, &request), wanted, "{state} under {decision}");
                if wanted == Runs {
                    assert_eq!(world.call(SEND, &request), Refused(ApprovalUsed));
                }
            }
        }
    }
}

#[test]
fn only_the_exact_call_uses_an_approval_up() {
    let (mut world, id) = holding("approved");
    for field in ["installation", "fingerprint", "argsDigest", "server"] {
        let request = json!({ "approvalId": id, "call": { field: "other" } });
        assert_eq!(world.call(SEND, &request), Refused(ApprovalMismatch));
    }
    for other_tool in ["mail/read", "web/send"] {
        assert_eq!(world.call(other_tool, &json!({ "approvalId": id })), Refused(ApprovalMismatch));
    }
    let by_another = json!({ "approvalId": id, "call": { "person": "bo" } });
    assert_eq!(world.call(SEND, &by_another), Refused(ApprovalUnknown));
    assert_eq!(world.call(SEND, &json!({ "approvalId": id, "args": null })), Refused(ArgumentsInvalid));
    for executing in [false, true] {
        assert_eq!(world.call(SEND, &json!({ "approvalId": id, "executing": executing })), Runs);
    }
    assert_eq!(world.call(SEND, &json!({ "approvalId": id })), Refused(ApprovalUsed));
}

#[test]
fn new_calls_wait_up_to_the_limit() {
    for mut world in World::over_each_store(|| World::new(&ruling("approval"))) {
        let limited = &json!({ "maxOpenApprovals": 2 });
        let (first, second) = (world.ask(SEND, limited), world.ask(SEND, limited));
        assert_ne!(first, second);
        world.answer(&first, &json!({})).unwrap();
        assert_eq!(world.call(SEND, limited), Refused(ApprovalLimit));
        assert_eq!(world.call(SEND, &json!({ "maxOpenApprovals": 2, "call": { "person": "bo" } })), Waits);
        world.answer(&second, &json!({ "approves": false })).unwrap();
        assert_eq!([world.call(SEND, limited), world.call(SEND, limited)], [Waits, Refused(ApprovalLimit)]);
        world.now += TTL - 1.0;
        assert_eq!(world.call(SEND, limited), Refused(ApprovalLimit));
        world.now += 1.0;
        assert_eq!([world.call(SEND, limited), world.call(SEND, limited)], [Waits, Waits]);
    }
}

#[test]
fn nothing_waits_where_nobody_attends_or_the_arguments_cannot_be_shown() {
    let mut world = World::new(&ruling("approval"));
    assert_eq!(world.call(SEND, &json!({ "unattended": true })), Refused(Unattended));
    assert_eq!(world.call(SEND, &json!({ "args": null })), Refused(ArgumentsInvalid));
    assert!(world.records.is_empty());
    assert_eq!(world.call("mail/read", &json!({ "args": null, "call": { "callId": "c" } })), Runs);
    for (state, wanted) in [("pending", Refused(Unattended)), ("approved", Runs)] {
        let (mut world, id) = holding(state);
        assert_eq!(world.call(SEND, &json!({ "approvalId": id, "unattended": true })), wanted);
    }
}

#[test]
fn approvals_expire_on_time_and_are_kept_for_a_week() {
    for (age, by_id, by_call_id) in [
        (TTL - 1.0, Runs, Refused(ApprovalUsed)),
        (TTL, Refused(ApprovalExpired), Refused(ApprovalExpired)),
        (TTL + 7.0 * DAY - 1.0, Refused(ApprovalExpired), Refused(ApprovalExpired)),
        (TTL + 7.0 * DAY, Refused(ApprovalUnknown), Runs),
    ] {
        let id = holding("approved").1;
        for mut world in World::over_each_store(|| holding("approved").0) {
            (world.now, world.policy) = (START + age, policy(&ruling("allow")));
            assert_eq!(world.call(SEND, &json!({ "approvalId": id })), by_id);
            assert_eq!(world.call(SEND, &json!({ "call": { "callId": "c" } })), by_call_id);
        }
    }
}

#[test]
fn an_answer_outlasts_the_expiry() {
    for (state, wanted) in [("rejected", ApprovalRejected), ("used", ApprovalUsed)] {
        let (mut world, id) = holding(state);
        world.now += TTL;
        assert_eq!(world.call(SEND, &json!({ "approvalId": id })), Refused(wanted));
    }
}

#[test]
fn a_clock_that_goes_back_revives_no_approval_that_was_refused_as_expired() {
    let (mut world, id) = holding("approved");
    for now in [START + TTL, START] {
        world.now = now;
        assert_eq!(world.call(SEND, &json!({ "approvalId": id })), Refused(ApprovalExpired));
    }
}

#[test]
fn a_block_leaves_an_approval_as_it_is() {
    let condition = json!({ "conditions": [{ "id": "off", "target": target(SEND), "decision": "block" }] });
    for blocking in [ruling("block"), condition] {
        let (mut world, id) = holding("approved");
        world.policy = policy(&blocking);
        assert_eq!(world.call(SEND, &json!({ "approvalId": id })), Blocked);
        assert!(world.wrote_nothing());
    }
}

#[test]
fn an_approval_that_is_given_back_can_be_used_once_more() {
    let (mut world, id) = holding("used");
    world.in_ledger(|ledger| ledger.restore(&id));
    assert_eq!(world.call(SEND, &json!({ "maxOpenApprovals": 1 })), Refused(ApprovalLimit));
    let used = world.judge(SEND, &json!({ "approvalId": id }));
    assert_eq!((used.status, used.approval.unwrap().state), (Status::Ready, ApprovalState::Used));
    for state in ["pending", "approved", "rejected", "expired"] {
        let (mut world, id) = holding(state);
        world.in_ledger(|ledger| ledger.restore(&id));
        assert!(world.wrote_nothing(), "{state}");
    }
}

#[test]
fn one_that_closed_unanswered_is_no_consent_when_it_is_given_back() {
    for (decision, wanted) in [("allow", Runs), ("approval", Waits)] {
        let (mut world, id) = holding("pending");
        world.policy = policy(&ruling("allow"));
        assert_eq!(world.call(SEND, &json!({ "approvalId": id })), Runs);
        world.in_ledger(|ledger| ledger.restore(&id));
        world.policy = policy(&ruling(decision));
        assert_eq!(world.call(SEND, &json!({ "approvalId": id })), wanted);
    }
}
