//! What the guard charges to a budget, and whose calls share one.

use serde_json::{Value, json};
use toolrank::call::approval::ApprovalRefusal::ArgumentsInvalid;

use crate::approvals::SEND;
use crate::world::Outcome::{Blocked, Refused, Runs, Waits};
use crate::world::{HOUR, START, World, merged, policy, target};

/// The lists of a policy that lets each person send once an hour, with these changes to that budget.
pub fn budgeting(changes: &Value) -> Value {
    let usual = json!({
        "id": "rate", "target": target(SEND), "decision": "block", "per": "person", "seconds": 3600, "max": 1,
    });
    json!({ "budgets": [merged(usual, changes)] })
}

fn paying(amount: &Value) -> Value {
    json!({ "args": { "amount": amount } })
}

#[test]
fn a_budget_has_room_again_when_its_window_has_passed() {
    for mut world in World::over_each_store(|| World::new(&budgeting(&json!({ "message": "Slow down." })))) {
        assert_eq!(world.call(SEND, &json!({})), Runs);
        world.now += HOUR - 1.0;
        let refused = world.judge(SEND, &json!({}));
        assert_eq!((refused.retry_at, refused.hidden), (Some(START + HOUR), false));
        assert!(refused.message.unwrap().starts_with("Slow down."));
        assert!(world.wrote_nothing());
        assert_eq!(world.call("mail/read", &json!({})), Runs);
        world.now += 1.0;
        assert_eq!([world.call(SEND, &json!({})), world.call(SEND, &json!({}))], [Runs, Blocked]);
    }
}

#[test]
fn per_says_whose_calls_share_a_budget() {
    for (per, in_another_conversation, by_another_person) in
        [("conversation", Runs, Runs), ("person", Blocked, Runs), ("installation", Blocked, Blocked)]
    {
        let mut world = World::new(&budgeting(&json!({ "per": per })));
        world.start("first");
        assert_eq!([world.call(SEND, &json!({})), world.call(SEND, &json!({}))], [Runs, Blocked]);
        world.start("second");
        assert_eq!(world.call(SEND, &json!({})), in_another_conversation);
        world.conversation = json!({ "person": "bo", "name": "first" });
        world.note(|conversation| conversation.start());
        assert_eq!(world.call(SEND, &json!({ "call": { "person": "bo" } })), by_another_person);
    }
}

#[test]
fn a_budget_of_each_conversation_applies_while_that_is_unknown() {
    for conversation in [Value::Null, json!({ "person": "ada", "name": "never started" })] {
        let mut world = World::new(&budgeting(&json!({ "per": "conversation", "decision": "approval" })));
        world.conversation = conversation;
        let id = world.ask(SEND, &json!({}));
        world.answer(&id, &json!({})).unwrap();
        assert_eq!(world.call(SEND, &json!({ "approvalId": id })), Runs);
        // Starting late hides no charge.
        world.start("never started");
        assert_eq!(world.permits(SEND, &json!({})), world.keys("usage/").is_empty());
    }
}

#[test]
fn only_a_call_that_starts_is_charged_and_an_approved_one_is_too() {
    let mut world = World::new(&budgeting(&json!({ "decision": "approval", "sum": "/amount", "max": 10 })));
    let id = world.ask(SEND, &paying(&json!(11)));
    assert!(world.permits(SEND, &json!({ "amount": 10 })));
    assert!(world.keys("usage/").is_empty());
    world.answer(&id, &json!({})).unwrap();
    assert_eq!(world.call(SEND, &merged(paying(&json!(11)), &json!({ "approvalId": id }))), Runs);
    assert_eq!(world.value("usage/")["usage"][0]["amount"], "11");
    assert_eq!(world.call(SEND, &paying(&json!(0))), Waits);
}

#[test]
fn amounts_add_up_exactly() {
    let mut world = World::new(&budgeting(&json!({ "sum": "/amount", "max": 0.6 })));
    for (amount, wanted) in
        [(json!([0.1, 0.2]), Runs), (json!(0.300_001), Blocked), (json!(0.3), Runs), (json!(1e-9), Blocked)]
    {
        assert_eq!(world.call(SEND, &paying(&amount)), wanted, "{amount}");
    }
    for never_fits in [json!(0.7), json!("0.1")] {
        assert_eq!(world.judge(SEND, &paying(&never_fits)).retry_at, None);
    }
}

#[test]
fn an_amount_that_cannot_be_read_makes_the_budget_apply_and_is_charged_as_nothing() {
    let lists = budgeting(&json!({ "decision": "approval", "sum": "/amount", "max": 10 }));
    for (amount, charged) in [
        (json!(-1), Value::Null),
        (json!("1"), Value::Null),
        (json!([]), Value::Null),
        (json!([2, "1", 3]), json!("5")),
    ] {
        let mut world = World::new(&lists);
        let id = world.ask(SEND, &paying(&amount));
        world.answer(&id, &json!({})).unwrap();
        assert_eq!(world.call(SEND, &merged(paying(&amount), &json!({ "approvalId": id }))), Runs);
        assert_eq!(world.value("usage/")["usage"][0]["amount"], charged);
        let kept = if charged.is_null() { 0.0 } else { HOUR };
        assert_eq!(world.records[&world.keys("usage/")[0]].expires_at, Some(START + kept));
    }
}

#[test]
fn arguments_with_no_json_form_are_named_as_the_cause_only_where_they_are_read() {
    let blocking = |unless: Value| {
        let usual = json!({ "id": "c", "target": target(SEND), "decision": "block" });
        merged(usual, &json!({ "unless": unless }))
    };
    let reading = blocking(json!([{ "role": "legal" }, { "arg": "/to", "oneOf": ["bo"] }]));
    let hiding = merged(blocking(Value::Null), &json!({ "id": "off" }));
    for (lists, wanted) in [
        (budgeting(&json!({ "sum": "/amount" })), Refused(ArgumentsInvalid)),
        (budgeting(&json!({ "max": 0 })), Blocked),
        (merged(budgeting(&json!({})), &json!({ "conditions": [reading] })), Refused(ArgumentsInvalid)),
        (json!({ "conditions": [reading, hiding] }), Blocked),
    ] {
        let mut world = World::new(&lists);
        assert_eq!(world.call(SEND, &json!({})), Blocked);
        assert_eq!(world.call(SEND, &json!({ "args": null })), wanted, "{lists}");
        assert_eq!(world.judge(SEND, &json!({ "args": null })).message.is_some(), wanted == Blocked);
    }
}

#[test]
fn usage_follows_the_id_and_the_floors_ids_are_its_own() {
    for (edited, wanted) in [
        (budgeting(&json!({ "target": { "tool": null }, "seconds": 60 })), Blocked),
        (budgeting(&json!({ "id": "renamed" })), Runs),
        (json!({ "floor": budgeting(&json!({})) }), Runs),
    ] {
        let mut world = World::new(&budgeting(&json!({})));
        assert_eq!(world.call(SEND, &json!({})), Runs);
        world.policy = policy(&edited);
        assert_eq!([world.call(SEND, &json!({})), world.call(SEND, &json!({}))], [wanted, Blocked]);
    }
}
