//! How a repeated call finds its approval: by its call id, or by being equal.

use serde_json::{Value, json};
use toolrank::call::answer::find;
use toolrank::call::approval::ApprovalRefusal::*;
use toolrank::call::approval::ApprovalState;

use crate::approvals::{SEND, holding, ruling};
use crate::world::Outcome::{Refused, Runs, Waits};
use crate::world::{DAY, START, TTL, World, identity, merged, policy, read};

fn repeatable(changes: &Value) -> Value {
    merged(json!({ "repeatable": true }), changes)
}

fn replying(id: &str, approves: bool) -> Value {
    repeatable(&json!({ "canAsk": true, "reply": { "approvalId": id, "approves": approves } }))
}

/// A world in which a repeatable call waits.
fn waiting() -> (World, String) {
    let mut world = World::new(&ruling("approval"));
    let id = world.ask(SEND, &repeatable(&json!({})));
    (world, id)
}

#[test]
fn a_call_that_was_paused_asks_again_if_it_changes_even_once_the_tool_is_allowed() {
    let (mut world, id) = holding("rejected");
    world.policy = policy(&ruling("allow"));
    let changed = json!({ "call": { "callId": "c", "fingerprint": "new" } });
    let second = world.ask(SEND, &changed);
    assert_ne!(second, id);
    assert_eq!(world.ask(SEND, &changed), second);
    assert_eq!(world.call(SEND, &json!({ "call": { "callId": "c" } })), Refused(ApprovalRejected));
    for other in [json!({ "callId": "d" }), json!({ "callId": "c", "person": "bo" })] {
        assert_eq!(world.call(SEND, &json!({ "call": other })), Runs);
    }
    for other_tool in ["mail/read", "web/send"] {
        assert_eq!(world.call(other_tool, &changed), Runs);
    }
}

#[test]
fn a_call_id_is_new_a_week_after_its_last_approval_expired() {
    for mut world in World::over_each_store(|| holding("rejected").0) {
        world.now += 1.0;
        world.ask(SEND, &json!({ "call": { "callId": "c", "fingerprint": "second" } }));
        world.policy = policy(&ruling("allow"));
        let changed = json!({ "call": { "callId": "c", "fingerprint": "third" }, "unattended": true });
        world.now += TTL + 7.0 * DAY - 1.0;
        assert_eq!(world.call(SEND, &changed), Refused(Unattended));
        world.now += 1.0;
        assert_eq!(world.call(SEND, &changed), Runs);
    }
}

#[test]
fn a_call_id_remembers_its_last_200_calls() {
    let (mut world, _) = holding("rejected");
    let (key, link) = (world.keys("request/").remove(0), world.value("request/")[0].take());
    let later = (0..198).map(|index| merged(link.clone(), &json!({ "binding": index.to_string() })));
    let links: Value = [link.clone()].into_iter().chain(later).collect();
    world.records.get_mut(&key).unwrap().text = json!({ "version": 1, "value": links }).to_string();
    for (fingerprint, wanted) in [("200th", Refused(ApprovalRejected)), ("201st", Waits)] {
        world.ask(SEND, &json!({ "call": { "callId": "c", "fingerprint": fingerprint } }));
        assert_eq!(world.call(SEND, &json!({ "call": { "callId": "c" } })), wanted);
    }
}

#[test]
fn an_equal_call_resumes_only_if_it_is_repeatable() {
    let (mut world, id) = waiting();
    assert_eq!(world.ask(SEND, &repeatable(&json!({}))), id);
    world.answer(&id, &json!({})).unwrap();
    assert_eq!(world.call(SEND, &repeatable(&json!({ "args": { "to": "bo" } }))), Waits);
    assert_eq!(world.call(SEND, &repeatable(&json!({ "executing": false }))), Runs);
    assert_eq!(world.call(SEND, &json!({})), Waits);
}

#[test]
fn an_equal_call_is_a_new_one_once_its_approval_is_used_or_has_expired() {
    for (decision, wanted) in [("approval", Waits), ("allow", Runs)] {
        let (mut world, id) = waiting();
        world.answer(&id, &json!({})).unwrap();
        assert_eq!(world.call(SEND, &repeatable(&json!({}))), Runs);
        world.policy = policy(&ruling(decision));
        assert_eq!(world.call(SEND, &repeatable(&json!({}))), wanted);

        let (mut world, id) = waiting();
        world.answer(&id, &json!({ "approves": false })).unwrap();
        world.policy = policy(&ruling(decision));
        world.now += TTL - 1.0;
        assert_eq!(world.call(SEND, &repeatable(&json!({}))), Refused(ApprovalRejected));
        world.now += 1.0;
        assert_eq!(world.call(SEND, &repeatable(&json!({}))), wanted);
    }
}

#[test]
fn the_second_approval_of_an_equal_call_takes_the_place_of_the_first() {
    let (mut world, _) = waiting();
    world.now += TTL;
    let second = world.ask(SEND, &repeatable(&json!({})));
    assert_eq!(world.ask(SEND, &repeatable(&json!({}))), second);
    world.policy = policy(&ruling("allow"));
    assert_eq!(world.call(SEND, &repeatable(&json!({}))), Runs);
}

#[test]
fn only_a_call_that_was_declined_in_a_prompt_can_ask_again() {
    for (in_prompt, can_ask, decision, wanted) in [
        (true, true, "approval", Waits),
        (true, false, "approval", Refused(ApprovalRejected)),
        (false, true, "approval", Refused(ApprovalRejected)),
        (true, true, "allow", Refused(ApprovalRejected)),
    ] {
        let (mut world, id) = waiting();
        let answer = json!({ "approves": false, "promptedCall": in_prompt.then(|| identity(SEND)) });
        world.answer(&id, &answer).unwrap();
        assert_eq!(world.call(SEND, &replying(&id, false)), Refused(ApprovalRejected));
        world.policy = policy(&ruling(decision));
        assert_eq!(world.call(SEND, &repeatable(&json!({ "canAsk": can_ask }))), wanted);
    }
}

#[test]
fn a_yes_in_a_prompt_runs_the_call_unless_it_comes_too_late() {
    let (mut world, id) = waiting();
    assert_eq!(world.ask(SEND, &repeatable(&json!({ "canAsk": true }))), id);
    world.answer(&id, &json!({ "promptedCall": identity(SEND) })).unwrap();
    assert!(
        world
            .judge(SEND, &repeatable(&json!({ "canAsk": true, "executing": false })))
            .approval
            .is_some_and(|used| used.id == id)
    );
    assert_eq!(world.call(SEND, &replying(&id, true)), Runs);

    let (mut world, id) = waiting();
    world.now += TTL;
    assert_eq!(world.call(SEND, &replying(&id, true)), Refused(ApprovalExpired));
    assert_eq!(world.call(SEND, &replying("another", true)), Waits);
}

#[test]
fn a_no_in_a_prompt_stops_the_call_whatever_became_of_its_approval() {
    let (mut world, id) = waiting();
    assert_eq!(world.call(SEND, &replying("another", false)), Waits);
    world.answer(&id, &json!({})).unwrap();
    assert_eq!(world.call(SEND, &replying(&id, false)), Refused(ApprovalRejected));
    assert_eq!(world.call(SEND, &repeatable(&json!({}))), Runs);
    world.policy = policy(&ruling("allow"));
    assert_eq!(world.call(SEND, &replying(&id, false)), Refused(ApprovalRejected));
}

#[test]
fn an_approval_is_found_by_exactly_its_call() {
    let (mut world, id) = holding("rejected");
    let second = world.ask(SEND, &json!({ "call": { "callId": "c", "fingerprint": "new" } }));
    let third = world.ask(SEND, &json!({}));
    for (changes, wanted) in [
        (json!({ "callId": "c" }), Some(id)),
        (json!({ "callId": "c", "fingerprint": "new" }), Some(second)),
        (json!({}), Some(third)),
        (json!({ "callId": "d" }), None),
        (json!({ "callId": "c", "argsDigest": "other" }), None),
        (json!({ "callId": "c", "argsDigest": null }), None),
    ] {
        let (call, now) = (read(&merged(identity(SEND), &changes)), world.now);
        assert_eq!(world.perform(|_, records| find(&call, records, now)).map(|found| found.id), wanted);
        assert_eq!(world.fetches > 0, call.args_digest.is_some());
    }
}

#[test]
fn an_approval_is_found_as_it_stands_now() {
    let (mut world, _) = waiting();
    let call = read(&identity(SEND));
    let found = world.perform(|_, records| find(&call, records, START + TTL));
    assert_eq!(found.unwrap().state, ApprovalState::Expired);
}
