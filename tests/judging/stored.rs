//! The keys, values and lifetimes of records. Later releases must read them, so they are spelt out here.

use serde_json::{Value, json};
use toolrank::call::approval::ApprovalRefusal::ApprovalRejected;
use toolrank::call::ledger::list_filter;
use toolrank::call::records::{Records, decode};
use toolrank::call::upgrade::upgrade;
use toolrank::json::digest;

use crate::approvals::{SEND, holding, ruling};
use crate::budgets::budgeting;
use crate::clauses::blocking;
use crate::conversations::{FIND, chatting, lists};
use crate::world::Outcome::{Refused, Runs, Waits};
use crate::world::{DAY, HOUR, Record, START, TTL, World, merged, policy, target};

fn digits(count: usize, text: &impl ToString) -> String {
    format!("{:.count$}", digest(&text.to_string()))
}

fn ada() -> String {
    digits(24, &json!("ada"))
}

/// Checks everything that the store holds: each key with its value, and for how long after [`START`] it is kept.
fn check_records(world: &World, wanted: impl IntoIterator<Item = (String, Value, f64)>) {
    let mut wanted: Vec<_> = wanted.into_iter().collect();
    wanted.sort_by_key(|(key, ..)| key.clone());
    assert_eq!(world.keys(""), wanted.iter().map(|(key, ..)| key.clone()).collect::<Vec<_>>());
    for (key, value, kept) in wanted {
        let record = &world.records[&key];
        let found = if record.text.starts_with('{') { world.value(&key) } else { json!(record.text) };
        assert_eq!((found, record.expires_at), (value, Some(START + kept)), "{key}");
    }
}

fn time(after_start: f64) -> u64 {
    (START + after_start) as u64
}

#[test]
fn an_approval_is_stored_with_its_lists_and_notices() {
    let mut world = World::new(&blocking(&json!({ "decision": "approval", "approvers": "others" })));
    let judgement = world.judge(SEND, &json!({ "call": { "callId": "c" }, "args": { "a": 1 } }));
    assert!(judgement.asks && world.committed.flush);

    let (ada, binding) = (ada(), digits(64, &json!(["acme", "ada", "mail", "send", null, r#"{"a":1}"#])));
    let id = format!("{ada}-{:032}", 1);
    let pending = json!({
        "id": id, "state": "pending", "person": "ada", "roles": ["staff"], "connector": "mail", "tool": "send",
        "binding": binding, "callId": "c", "rememberable": false, "createdAt": time(0.0), "expiresAt": time(TTL),
        "applied": [{ "id": "c", "kind": "condition", "approvers": "others" }],
    });
    let link = json!({ "id": id, "binding": binding, "expiresAt": time(TTL) });
    let notice = |due: f64, name, kind, approval: &Value| {
        let value = json!({ "installation": "acme", "kind": kind, "approval": approval });
        (format!("notice/{:015}-{id}-{name}", time(due)), value, due + 3.0 * DAY)
    };
    let kept = |approval: &Value| {
        let entry = json!({
            "approval": approval, "sequence": 0, "argsCharacters": 7, "declinedInPrompt": false, "followsAnother": false,
        });
        [
            (format!("approval/{id}"), entry, TTL + 7.0 * DAY),
            (
                format!("request/{}", digits(32, &json!([ada, "mail", "send", "c"]))),
                json!([link]),
                TTL + 7.0 * DAY,
            ),
            notice(0.0, "opened", "opened", &pending),
        ]
    };
    let listed = |list| {
        let filters = [
            "all".to_owned(),
            ada.clone(),
            digits(32, &json!(["mail"])),
            digits(32, &json!(["mail", "send"])),
        ];
        let keys = filters.map(|filter| format!("{list}/{filter}/{:015}-0000000000-{id}", time(0.0)));
        let open = (format!("open/{ada}"), json!({ "opened": 1, "links": [link] }), TTL);
        keys.map(|key| (key, json!(""), TTL)).into_iter().chain([open])
    };
    let expired = notice(TTL, "expired", "expired", &merged(pending.clone(), &json!({ "state": "expired" })));
    let why = (format!("why/{id}"), json!(judgement.why), TTL);
    check_records(&world, listed("pending").chain(kept(&pending)).chain([expired, why]));
    for write in &world.committed.writes {
        assert_eq!(write.installation, write.key.starts_with("notice/").then_some("*"));
    }

    world.records.insert(format!("arguments/{id}"), Record { text: "{}".to_owned(), expires_at: None });
    world.now += 1.0;
    world.answer(&id, &json!({ "roles": ["legal"] })).unwrap();
    let approved = merged(
        pending.clone(),
        &json!({ "state": "approved", "answeredBy": "lee", "answeredByRoles": ["legal"] }),
    );
    let answered = notice(1.0, "answered", "answered", &approved);
    check_records(&world, listed("approved").chain(kept(&approved)).chain([answered.clone()]));

    world.answer(&id, &json!({ "by": "ada", "approves": false, "reason": "No." })).unwrap();
    let rejected = merged(
        pending.clone(),
        &json!({ "state": "rejected", "answeredBy": "ada", "rejectionReason": "No." }),
    );
    let open = (format!("open/{ada}"), json!({ "opened": 1, "links": [] }), 1.0);
    let withdrawn = notice(1.0, "rejected", "answered", &rejected);
    check_records(&world, kept(&rejected).into_iter().chain([open, answered, withdrawn]));
}

#[test]
fn a_notice_tells_of_each_change_that_a_webhook_sends() {
    let demanding = blocking(&json!({ "decision": "approval", "approvers": ["legal"] }));
    for (state, lists, wanted) in [
        ("pending", ruling("allow"), vec!["closed"]),
        ("pending", demanding.clone(), vec![]),
        ("approved", ruling("allow"), vec![]),
        ("approved", demanding, vec!["opened", "expired"]),
        ("expired", ruling("allow"), vec![]),
    ] {
        let (mut world, id) = holding(state);
        world.policy = policy(&lists);
        world.call(SEND, &json!({ "approvalId": id }));
        let written = world.committed.writes.iter().filter(|write| write.key.starts_with("notice/"));
        let kinds: Vec<_> = written
            .filter_map(|write| decode::<Value>(write.text.as_ref()?))
            .map(|notice| notice["kind"].clone())
            .collect();
        assert_eq!(kinds, wanted, "{state}");
        let still_expires = world.keys("notice/").iter().any(|key| key.ends_with("expired"));
        assert_eq!(still_expires, state == "expired" || !world.keys("pending/").is_empty(), "{state}");
    }
}

#[test]
fn approvals_of_one_millisecond_are_listed_in_order_and_no_reason_outlasts_its_condition() {
    let mut world = World::new(&blocking(&json!({ "decision": "approval" })));
    let ids = ["f", "0", "a"].map(|digit| world.ask(SEND, &json!({ "nonce": digit.repeat(32) })));
    let listed = world.keys(&format!("pending/{}/", list_filter(None, None, Some("send"))));
    assert!(listed.len() == 3 && listed.iter().zip(&ids).all(|(key, id)| key.ends_with(id)));
    assert_eq!(list_filter(Some("ada"), Some("mail"), None), ada());
    let binding = world.value(&format!("approval/{}", ids[0]))["approval"]["binding"].take();
    assert_eq!(world.keys("request/"), [format!("request/{}", digits(32, &json!([binding])))]);

    world.policy = policy(&ruling("approval"));
    world.ask(SEND, &json!({ "approvalId": ids[0] }));
    assert_eq!(world.keys("why/").len(), 2);
}

#[test]
fn usage_is_stored_under_its_budget_and_holder() {
    let conversation = digits(32, &json!(["ada", "chat"]));
    for (per, subject, holder) in [
        ("installation", "", json!({})),
        ("person", "ada", json!({ "person": "ada" })),
        ("conversation", &conversation, json!({ "person": "ada", "conversation": "chat" })),
    ] {
        let budgets = budgeting(&json!({ "per": per }));
        let mut world = World::new(&merged(json!({ "floor": budgets }), &budgets));
        world.start("chat");
        assert_eq!(world.call(SEND, &json!({})), Runs);
        assert!(world.fetches == 1 && !world.committed.flush);
        world.records.retain(|key, _| key.starts_with("usage/"));
        let account = |(owner, floor)| {
            let key = format!(
                "usage/{}/{}",
                digits(32, &json!([owner, "rate"])),
                digits(32, &json!([per, subject]))
            );
            let holder = merged(json!({ "id": "rate", "floor": floor, "per": per }), &holder);
            (
                key,
                json!({ "holder": holder, "usage": [{ "first": time(0.0), "last": time(0.0), "amount": "1" }] }),
                HOUR,
            )
        };
        check_records(&world, [("policy", false), ("floor", true)].map(account));
    }
}

fn word_key(conversation: &str, day: usize, word: &str) -> String {
    format!("word/{conversation:.12}/{}", digits(32, &format!("{conversation} {day} {word}")))
}

/// The record of a conversation in which [`FIND`] has run at [`START`], with one stem and one word.
fn after_finding(changes: &Value) -> Value {
    let now = time(0.0);
    let used = json!({ "tool": target(FIND), "number": 0, "startedAt": now, "finishedAt": now, "justFinished": true });
    let usual = json!({
        "started": true, "createdAt": now, "activeAt": now, "tools": [used], "toolsNumbered": 1, "wordCounts": [1, 1, 0], "day": 0,
    });
    merged(usual, changes)
}

#[test]
fn a_conversation_is_stored_as_digests() {
    let mut world = chatting();
    world.run(FIND, &json!({ "q": "Q" }), "bo");
    (0..2).for_each(|_| world.say("bo"));
    let key = digits(32, &json!(["ada", "chat"]));
    check_records(
        &world,
        [
            (format!("started/{key}"), json!(time(0.0)), 400.0 * DAY),
            (format!("conversation/{key}"), after_finding(&json!({ "wordCounts": [1, 3, 0] })), 30.0 * DAY),
            (word_key(&key, 0, "stem Q"), json!("<m@1>"), 90.0 * DAY),
            (word_key(&key, 0, "word bo"), json!("<0:0@1><p@1>"), 90.0 * DAY),
        ],
    );
}

#[test]
fn a_rolling_conversation_is_stored_by_the_day() {
    let mut world = World::new(&lists());
    world.conversation = json!({ "person": "ada" });
    world.run(FIND, &json!({ "q": "Q" }), "bo");
    let key = digits(32, &json!(["ada"]));
    check_records(
        &world,
        [
            (format!("conversation/{key}"), after_finding(&json!({ "day": 20_000 })), 3.0 * DAY),
            (word_key(&key, 20_000, "stem Q"), json!("<m@1>"), 2.0 * DAY),
            (word_key(&key, 20_000, "word bo"), json!("<0:480000@1>"), 2.0 * DAY),
        ],
    );
}

#[test]
fn an_allowed_call_reads_nothing_first_and_one_that_asks_reads_once() {
    let mut world = World::new(&ruling("approval"));
    for (name, request, fetches, consulted) in [
        ("mail/read", json!({}), 0, 0),
        ("mail/read", json!({ "call": { "callId": "c" } }), 0, 1),
        (SEND, json!({ "call": { "callId": "c" } }), 1, 2),
    ] {
        world.call(name, &request);
        assert_eq!(
            (world.fetches, world.committed.consulted.len()),
            (fetches, consulted),
            "{name} {request}"
        );
    }
}

#[test]
fn a_record_that_is_damaged_or_of_a_later_format_is_named() {
    for text in ["", "{}", r#"{"version":2,"value":1}"#, r#"{"version":1,"value":"1"}"#] {
        let records = Records::new([("key", Some(text))]);
        assert_eq!(records.get::<u32>("key"), None);
        assert_eq!(records.into_effects().damaged.as_deref(), Some("key"), "{text}");
    }
}

#[test]
fn a_step_names_the_text_that_it_lacks_and_only_its_last_write_of_a_key_counts() {
    let records = Records::new([("known", None)]);
    assert_eq!((records.text("known"), records.is_incomplete()), ("", false));
    assert_eq!((records.text("other"), records.is_incomplete()), ("", true));
    records.put("a".to_owned(), &1, None);
    records.put("b".to_owned(), &2, Some(0.5));
    records.remove("a".to_owned());
    let wanted =
        json!([{ "key": "b", "text": r#"{"version":1,"value":2}"#, "expiresAt": 1.0 }, { "key": "a" }]);
    assert_eq!(json!(records.into_effects().writes), wanted);
}

/// A world whose store holds what becomes of a record of format version 1.
fn upgraded(text: &str) -> World {
    let mut world = World::new(&ruling("allow"));
    for write in upgrade(&ada(), text, START).into_iter().filter(|write| write.text.is_some()) {
        world.records.insert(write.key, Record { text: write.text.unwrap(), expires_at: write.expires_at });
    }
    world
}

#[test]
fn approvals_of_format_version_1_keep_their_meaning() {
    let (mut old, _) = holding("rejected");
    let changed = json!({ "call": { "callId": "c", "fingerprint": "new" } });
    for request in [&changed, &json!({ "call": { "callId": "d" } }), &json!({}), &json!({})] {
        old.ask(SEND, request);
    }
    let approvals: Vec<_> =
        old.keys("approval/").iter().map(|key| old.value(key)["approval"].take()).collect();
    let mut world =
        upgraded(&json!({ "version": 1, "approvals": approvals, "remembered": ["save"] }).to_string());

    for (index, (key, approval)) in world.keys("approval/").iter().zip(&approvals).enumerate() {
        let wanted = json!({ "approval": approval, "sequence": index, "declinedInPrompt": false, "followsAnother": index == 1 });
        assert_eq!(world.value(key), wanted);
    }
    assert_eq!(world.value("open/")["links"].as_array().unwrap().len(), 4);
    assert_eq!(
        world.value(&format!("remembered/{}", ada())),
        json!({ "person": "ada", "builtins": ["save"] })
    );
    assert_eq!(world.call(SEND, &json!({ "call": { "callId": "c" } })), Refused(ApprovalRejected));
    assert_eq!([world.call(SEND, &changed), world.call("builtin/save", &json!({}))], [Waits, Runs]);
    assert!(upgraded(r#"{"version":1,"approvals":[],"remembered":[]}"#).records.is_empty());
}

#[test]
fn an_old_record_that_cannot_be_read_is_kept_where_it_stops_the_persons_approvals() {
    for text in ["{", r#"{"version":2,"approvals":[],"remembered":[]}"#] {
        let kept = (format!("open/{}", ada()), Record { text: text.to_owned(), expires_at: None });
        assert_eq!(upgraded(text).records, [kept].into());
    }
}
