//! What the guard remembers of a conversation that the host has named.

use serde_json::{Value, json};
use toolrank::call::conversation::{Conversation, Pool, Words};
use toolrank::call::records::Records;

use crate::approvals::SEND;
use crate::budgets::budgeting;
use crate::clauses::blocking;
use crate::world::Outcome::Runs;
use crate::world::{DAY, MINUTE, START, World, merged, policy, read, target, tool};

pub const FETCH: &str = "web/fetch";
pub const FIND: &str = "hr/find";
/// Runs only before [`FETCH`] has started.
pub const POST: &str = "mail/post";
/// Runs only after [`FIND`] has finished.
pub const INVITE: &str = "mail/invite";

/// The lists of a policy under which [`SEND`] goes only to a word from the person or from [`FIND`].
pub fn lists() -> Value {
    let blocking =
        |name, test| json!({ "id": name, "target": target(name), "decision": "block", "unless": [test] });
    json!({
        "labels": [
            { "id": "untrusted", "targets": [target(FETCH)] },
            { "id": "directory", "targets": [target(FIND)] },
        ],
        "conditions": [
            blocking(POST, json!({ "notAfter": "untrusted" })),
            blocking(INVITE, json!({ "after": "directory" })),
            blocking(SEND, json!({ "arg": "/to", "from": ["person", "directory"] })),
        ],
    })
}

pub fn chatting() -> World {
    let mut world = World::new(&lists());
    assert!(world.start("chat"));
    world
}

impl World {
    pub fn trusts(&mut self, word: &str) -> bool {
        self.permits(SEND, &json!({ "to": word }))
    }

    /// Whether the conversation is known and [`FETCH`] has not started in it.
    pub fn is_clean(&mut self) -> bool {
        self.permits(POST, &json!({}))
    }

    pub fn has_found(&mut self) -> bool {
        self.permits(INVITE, &json!({}))
    }
}

#[test]
fn a_tool_counts_as_started_before_it_runs_and_as_finished_only_after() {
    let mut world = chatting();
    assert!(world.permits(FETCH, &json!({})) && world.is_clean());
    assert_eq!(world.call(FIND, &json!({})), Runs);
    assert!(world.is_clean() && !world.has_found());
    world.run(FETCH, &json!({}), "");
    assert!(!world.is_clean() && !world.has_found());
    world.run(FIND, &json!({}), "");
    assert_eq!(world.call(FIND, &json!({})), Runs);
    assert!(world.has_found());
}

#[test]
fn a_result_of_a_tool_that_never_started_counts_for_nothing() {
    let mut world = chatting();
    world.run(FETCH, &json!({}), "");
    world.note(|conversation| conversation.finish(&tool(FIND), &Words::in_text("bo"), Pool::Trusted));
    assert!(!world.has_found() && !world.trusts("bo"));
}

#[test]
fn one_that_was_never_started_passes_nothing_and_starting_erases_nothing() {
    let mut world = World::new(&lists());
    assert!(!world.is_clean());
    world.conversation = json!({ "person": "ada", "name": "chat" });
    world.say("bo");
    world.run(FIND, &json!({}), "cy");
    assert!(!world.is_clean() && !world.has_found() && !world.trusts("bo") && !world.trusts("cy"));
    world.run(FETCH, &json!({}), "");
    for _ in 0..2 {
        assert!(world.start("chat"));
        assert!(!world.is_clean() && world.has_found() && world.trusts("bo") && world.trusts("cy"));
    }
}

#[test]
fn a_conversation_belongs_to_one_person_and_one_name() {
    for other in [json!({ "person": "bo", "name": "chat" }), json!({ "person": "ada", "name": "other" })] {
        let mut world = chatting();
        world.say("cy");
        world.run(FETCH, &json!({}), "");
        world.conversation = other;
        assert!(world.note(|conversation| conversation.start()));
        assert!(world.is_clean() && !world.trusts("cy"));
    }
}

#[test]
fn it_lapses_after_30_idle_days_and_stays_unknown_for_400() {
    for mut world in World::over_each_store(chatting) {
        for _ in 0..2 {
            world.now += 30.0 * DAY - 1.0;
            assert!(world.is_clean());
            assert!(world.start("chat"));
        }
        world.now += 30.0 * DAY;
        assert!(!world.is_clean());
        world.now += 370.0 * DAY - 1.0;
        assert!(!world.start("chat"));
    }
    let mut world = chatting();
    world.now += 400.0 * DAY;
    assert!(world.start("chat"));
}

#[test]
fn a_repeated_call_or_start_seldom_writes() {
    let mut world = chatting();
    (0..2).for_each(|_| world.run(FIND, &json!({}), ""));
    world.now += MINUTE;
    assert_eq!(world.call(FIND, &json!({})), Runs);
    assert!(world.wrote_nothing());
    world.now += 1.0;
    assert_eq!(world.call(FIND, &json!({})), Runs);
    assert_eq!(world.value("conversation/")["activeAt"].as_f64(), Some(world.now));
    world.now = START + DAY;
    world.start("chat");
    assert_eq!(world.value("started/").as_f64(), Some(START));

    // A clock that goes back does not bring the lapse nearer.
    world.now = START;
    world.run(FETCH, &json!({}), "");
    assert_eq!(world.value("conversation/")["activeAt"].as_f64(), Some(START + DAY));
}

#[test]
fn the_next_call_tells_once_that_a_tool_has_finished() {
    let mut world = chatting();
    for _ in 0..2 {
        assert_eq!(world.judge(FETCH, &json!({})).finished, []);
    }
    world.run(FIND, &json!({}), "");
    assert_eq!(world.judge(FETCH, &json!({})).finished, [tool(FIND)]);
    world.now += DAY;
    world.run(FIND, &json!({}), "");
    assert_eq!(world.judge(FETCH, &json!({})).finished, []);
}

#[test]
fn a_judgement_says_when_it_missed_the_conversation() {
    let blocking = |unless: Value| blocking(&json!({ "unless": unless }));
    let spent = budgeting(&json!({ "max": 0 }));
    for (changes, misses) in [
        (blocking(json!([{ "role": "legal" }, { "notAfter": "untrusted" }])), true),
        (blocking(json!([{ "after": "untrusted" }])), true),
        (merged(blocking(json!([{ "arg": "/to", "from": ["person"] }])), &spent), true),
        (merged(budgeting(&json!({ "per": "conversation" })), &json!({ "conditions": [] })), true),
        (blocking(json!([{ "role": "staff" }, { "notAfter": "untrusted" }])), false),
        (merged(blocking(json!([{ "role": "legal" }, { "arg": "/to", "max": 1 }])), &spent), false),
    ] {
        let mut world = World::new(&merged(lists(), &changes));
        let judgement = world.judge(SEND, &json!({}));
        assert_eq!(
            (judgement.conversation_known, judgement.misses_conversation),
            (false, misses),
            "{changes}"
        );
        world.start("chat");
        let judgement = world.judge(SEND, &json!({}));
        assert_eq!((judgement.conversation_known, judgement.misses_conversation), (true, false));
    }
}

#[test]
fn a_word_comes_from_the_person_or_from_a_tool_with_the_label() {
    let mut world = chatting();
    world.run(FETCH, &json!({}), "eve bo");
    world.say("Write to bo.");
    world.run(FIND, &json!({}), "cy");
    assert_eq!(
        ["bo", "cy", "eve", "Bo", "dee"].map(|word| world.trusts(word)),
        [true, true, false, false, false]
    );
    assert!(world.permits(SEND, &json!({ "to": ["bo", "cy"] })));
    assert_eq!(world.fetches, 1);

    let relabelled = json!({ "labels": [{ "id": "untrusted", "targets": [] }, { "id": "directory", "targets": [target("web")] }] });
    world.policy = policy(&merged(lists(), &relabelled));
    assert_eq!(["bo", "cy", "eve"].map(|word| world.trusts(word)), [true, false, true]);
}

#[test]
fn a_result_vouches_only_for_what_it_gave_before_the_model_wrote_it() {
    let mut world = chatting();
    world.run(FIND, &json!({ "name": "echoed" }), "first echoed");
    world.run(FETCH, &json!({ "note": "first" }), "");
    world.run(FETCH, &json!({ "note": "planted" }), "");
    world.run(FIND, &json!({}), "first planted");
    world.run(FETCH, &json!({ "note": "planted" }), "");
    assert_eq!(["first", "echoed", "planted"].map(|word| world.trusts(word)), [true, false, false]);
    world.say("planted");
    assert!(world.trusts("planted"));
}

#[test]
fn no_result_vouches_after_arguments_that_were_not_recorded() {
    for (request, vouches) in [
        (json!({ "hasWholeArgs": false }), true),
        (json!({ "hasWholeArgs": false, "args": { "q": "bo" } }), false),
        (json!({ "args": null }), false),
    ] {
        let mut world = chatting();
        world.run(FIND, &json!({}), "early");
        assert_eq!(world.call(FETCH, &request), Runs);
        assert!(world.committed.appends.is_empty());
        world.now += 2.0 * DAY;
        world.run(FIND, &json!({}), "late");
        assert_eq!((world.trusts("early"), world.trusts("late")), (true, vouches), "{request}");
    }
}

#[test]
fn the_words_of_results_are_kept_only_while_a_test_reads_them() {
    let mut world = chatting();
    let pools = [FIND, FETCH].map(|name| world.judge(name, &json!({})).result_pool);
    assert_eq!(pools, [Some(Pool::Trusted), Some(Pool::Other)]);
    world.policy = policy(&json!({ "floor": lists() }));
    assert_eq!(world.judge(FIND, &json!({})).result_pool, Some(Pool::Trusted));
    world.policy = policy(&json!({}));
    assert_eq!(world.judge(FIND, &json!({})).result_pool, None);
}

#[test]
fn results_vouch_for_90_days_and_no_echo_outlasts_what_the_model_wrote() {
    for mut world in World::over_each_store(chatting) {
        world.run(FETCH, &json!({ "note": "planted" }), "");
        for day in [29.0, 58.0, 87.0] {
            world.now = START + day * DAY;
            world.run(FIND, &json!({}), "bo planted");
        }
        world.now = START + 90.0 * DAY - 1.0;
        assert!(world.trusts("bo") && !world.trusts("planted"));
        world.now += 1.0;
        assert!(!world.trusts("planted"));
        assert!(!world.trusts("bo"));
        world.run(FIND, &json!({}), "cy");
        assert!(world.committed.appends.is_empty());
        world.say("cy");
        assert!(world.trusts("cy"));
    }
}

#[test]
fn each_pool_holds_200_000_words() {
    let mut world = chatting();
    world.change("conversation/", &json!({ "wordCounts": [199_999, 199_998, 200_000] }));
    world.run(FETCH, &json!({ "q": "q" }), "flood");
    assert!(world.committed.appends.is_empty());
    for (word, is_trusted) in [("bo", true), ("cy", true), ("dee", false)] {
        world.run(FIND, &json!({}), word);
        assert_eq!(world.trusts(word), is_trusted, "{word}");
    }

    let mut world = chatting();
    world.change("conversation/", &json!({ "wordCounts": [199_999, 0, 0] }));
    world.run(FIND, &json!({ "q": "more" }), "bo");
    assert!(!world.trusts("bo"));
}

#[test]
fn a_call_can_have_50_000_different_words() {
    let mut words = Words::default();
    (0..50_000).chain([0]).for_each(|number| words.add(&number.to_string()));
    let id = read(&json!({ "person": "ada", "name": "chat" }));
    for is_whole in [true, false] {
        // A step that still lacks a record hashes no words, which keeps this test quick.
        let records = Records::default();
        let mut conversation = Conversation::read(&id, &records, START);
        conversation.begin(&tool(FIND), &words);
        conversation.save();
        let effects = records.into_effects();
        let state: Value = serde_json::from_str(effects.writes[0].text.as_ref().unwrap()).unwrap();
        assert!(effects.appends.is_empty());
        assert_eq!(state["value"]["wordCounts"], json!([50_000, 0, 0]));
        assert_eq!(state["value"]["unrecordedAt"].is_null(), is_whole);
        words.add("one more");
    }
}

#[test]
fn it_is_unknown_past_5_000_tools() {
    let mut world = chatting();
    let used = json!({ "tool": target("mail/other"), "number": 0, "startedAt": 0 }).to_string();
    let record = world.records.get_mut(&world.keys("conversation/")[0]).unwrap();
    record.text =
        record.text.replace(r#""tools":[]"#, &format!(r#""tools":[{}]"#, vec![used; 4_999].join(",")));
    let id = read(&world.conversation);
    let known = world.perform(|_, records| {
        let mut conversation = Conversation::read(&id, records, START);
        [FIND, FETCH].map(|name| {
            conversation.begin(&tool(name), &Words::default());
            conversation.calls().is_some()
        })
    });
    assert_eq!(known, [true, false]);
}

#[test]
fn only_a_word_that_could_pass_is_looked_up() {
    let mut world = chatting();
    assert!(!world.permits(SEND, &json!({ "to": ["two words", "bo"] })));
    assert_eq!(world.committed.consulted, world.keys("conversation/"));
    world.policy = policy(&blocking(&json!({ "unless": [{ "arg": "/to", "oneOf": ["bo"] }] })));
    assert!(!world.trusts("cy"));
    assert_eq!(world.committed.consulted, world.keys("conversation/"));
}
