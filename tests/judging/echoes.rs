//! Which words of a result count as an echo of the arguments, and what a plain history shows.

use serde_json::{Value, json};
use toolrank::condition::Call;
use toolrank::history::{Evidence, History, HistoryEntry, Source, Unknown, argument_stems, stem};
use toolrank::limits::{FROM_WORDS, WORD_BYTES};
use toolrank::verdict::Decision;

use crate::approvals::SEND;
use crate::budgets::budgeting;
use crate::conversations::{FETCH, FIND, lists};
use crate::world::{policy, question, read, target, tool};

fn is_echo(args: &Value, word: &str) -> bool {
    let (mut is_written, wanted) = (false, stem(word));
    argument_stems(&read(args), &mut |stem| is_written |= stem == wanted);
    is_written
}

#[test]
fn an_echo_may_differ_in_case_escapes_and_the_punctuation_around_it() {
    for (written, echo) in [
        ("to Bo@X.test", "**bo@x.TEST**"),
        ("Émile", "éMILE"),
        ("a%2Fb", "a/b"),
        ("a/b", "a%252fb"),
        ("a/b", r"a\/b"),
        ("a/b", r"a\\\/b"),
        ("a-b", r"a\x2Db"),
        ("aéb", r"a\u00E9b"),
        ("a😀b", r"a\ud83d\ude00b"),
        ("a&b", "a&amp;amp;b"),
        ("a-b", "a&#45;b"),
        ("a-b", "a&#x2d;b"),
        ("aé", "a&#233"),
        ("ab", "a%26%2398%3B"),
        ("a/b", r"a%5C%55002fb"),
        ("a/b", r"a\&#85;002fb"),
        ("bo@x.test", "o'bo@x.test"),
        ("bo@x.test", "bo@x.test&lt;a/b"),
        ("a/b", "a/b'c"),
        ("https://x.test/a", "https://x.test/a,bo@x.test/"),
        (r"x\nbo", "bo"),
        (r"a\nbo\ny", "bo"),
        (r"x\qbo", "qbo"),
        ("a&#98;o", "abo"),
        ("a&#98.", "a&#98"),
        ("bo@a.test", "bo@a.test's"),
        ("x&lt;bo&gt;y&quot;", "bo"),
        ("x&quot;bo&apos;y", "bo"),
        ("x&nbsp;bo", "bo"),
        ("a%20bo", "bo"),
        ("x%20bo", "x%20bo"),
        // Each of these is a word for a tool that decodes only some kinds of escape.
        ("x%20y&lt;z%20w", "y&lt"),
        ("x%20y&#97;bo%20w", "bo"),
        ("x%20y&#97;bo%20w", "yabo"),
        ("v&lt;x%20y&#97;bo&lt;w", "x%20yabo"),
        ("x&#97;bo%20w,z", "bo%20w"),
        // A tool may take the whole text for a URL.
        ("https://x.test/a b", "https://x.test/a%20b"),
        (r"https://x.test/a\nb", "https://x.test/a%20b"),
        ("https://x.test/a b,c", "https://x.test/a%20b,c"),
        ("https://x.test/a\nb", "https://x.test/a%0Ab"),
        ("https://x.test/a\t\r\nb", "https://x.test/ab"),
    ] {
        assert!(is_echo(&json!({ "q": [written] }), echo), "{echo} of {written}");
    }
}

#[test]
fn a_word_that_only_resembles_the_arguments_is_no_echo() {
    for (written, word) in [
        ("bo", "bo@x.test"),
        ("a.b", "ab"),
        ("aéb", "ab"),
        ("a\u{ffff}b", "ab"),
        ("o'brien", "o'brien@x.test"),
        ("a b", "a%20b"),
        ("https://x.test/a%20b", "https://x.test/a%20c"),
        ("a%zzb", "ab"),
        ("a&#4294967393;b", "aab"),
        ("x, y", "-"),
    ] {
        assert!(!is_echo(&json!({ "q": written }), word), "{word} of {written}");
    }
    // No text past the limit of a word can come back as one URL.
    for (length, wanted) in [(WORD_BYTES, true), (WORD_BYTES + 1, false)] {
        let url = format!("x://{}", "a".repeat(length - 6));
        assert_eq!(is_echo(&json!(format!("{url}\nb")), &format!("{url}b")), wanted);
    }
}

#[test]
fn keys_and_numbers_can_be_echoed_too() {
    let args = json!({ "key": [{ "inner": "text" }, 12.5, true] });
    assert!(["key", "inner", "text", "12.5", "true"].iter().all(|word| is_echo(&args, word)));
}

#[test]
fn a_plain_history_shows_what_started_what_finished_and_who_gave_each_word() {
    let policy = policy(&lists());
    let entries: Vec<HistoryEntry> = read(&json!([
        { "said": "bo bo" },
        { "tool": target(FETCH), "args": { "q": "planted" }, "result": "eve" },
        { "tool": target(FIND), "args": { "q": "echoed" }, "result": { "status": "ok", "text": "bo cy cy planted echoed" } },
        { "tool": target(FIND), "args": { "q": "cy" } },
        { "tool": target(FIND), "result": "thrown", "failed": true },
        { "tool": target("hr/a"), "failed": true },
        { "tool": target("hr/b"), "result": { "isError": true } },
        { "tool": target("hr/c"), "result": { "status": "error" } },
    ]));
    let history = History::new(&policy, &entries);
    let calls = history.conversation().unwrap();
    assert_eq!(calls.started, [FETCH, FIND, "hr/a", "hr/b", "hr/c"].map(tool));
    assert_eq!(calls.finished, [FETCH, FIND].map(tool));
    assert_eq!(history.sources("bo"), [Source::Person, Source::Tool(tool(FIND))]);
    assert_eq!(history.sources("cy"), [Source::Tool(tool(FIND))]);
    for word in ["eve", "planted", "echoed", "thrown"] {
        assert_eq!(history.sources(word), [], "{word}");
    }
    assert_eq!((Unknown.conversation(), Unknown.sources("bo")), (None, Vec::new()));
}

#[test]
fn an_entry_is_a_message_or_a_call_and_is_written_as_decide_takes_it() {
    let call =
        json!({ "tool": { "connector": "hr", "name": "find" }, "args": 1, "result": 2, "failed": true });
    assert_eq!(json!(read::<HistoryEntry>(&call)), call);
    for mixed in
        [json!({}), json!({ "said": "a", "failed": true }), json!({ "said": "a", "tool": target(FIND) })]
    {
        assert!(
            toolrank::json::read::<HistoryEntry>(&mixed.to_string()).unwrap_err().message.contains("alone")
        );
    }
}

fn allows(lists: &Value, history: &Value, args: &Value) -> bool {
    let (policy, entries): (_, Vec<HistoryEntry>) = (policy(lists), read(history));
    let call = Call { args: Some(&read(args)), now: 0.0, evidence: &History::new(&policy, &entries) };
    let question = question(&policy, SEND, &["staff"]);
    policy.tighten(question.place, policy.decide(&question), &["staff"], &call).decision == Decision::Allow
}

#[test]
fn a_plain_history_is_charged_for_each_call_that_a_budget_covers() {
    let history = json!([
        { "tool": target(SEND), "args": { "n": 2 } },
        { "tool": target(SEND), "args": { "n": 3 }, "failed": true },
        { "tool": target(FIND), "args": { "n": 4 } },
    ]);
    let lists = budgeting(&json!({ "sum": "/n", "max": 10, "seconds": 1 }));
    let (policy, entries): (_, Vec<HistoryEntry>) = (policy(&lists), read(&history));
    let usage = History::new(&policy, &entries).usage(&policy.document.budgets[0], false).unwrap();
    assert_eq!(usage.expires_at(1), Some(1_000.0));
    assert_eq!([5, 6].map(|amount| allows(&lists, &history, &json!({ "n": amount }))), [true, false]);
}

#[test]
fn every_value_must_be_a_word_from_a_listed_source_up_to_1_000_of_them() {
    let said = json!([{ "said": "bo 5 a b" }]);
    for (to, wanted) in [
        (json!(["bo", "eve", "bo"]), false),
        (json!(["bo", 5]), false),
        (json!("a b"), false),
        (json!(vec!["bo"; FROM_WORDS]), true),
        (json!(vec!["bo"; FROM_WORDS + 1]), false),
    ] {
        assert_eq!(allows(&lists(), &said, &json!({ "to": to })), wanted);
    }
    let found = json!([{ "tool": target(FIND), "result": "bo" }]);
    assert!(allows(&json!({ "floor": lists() }), &found, &json!({ "to": "bo" })));
    let mut lists = lists();
    lists["conditions"][2]["unless"][0]["from"] = json!(["directory"]);
    assert!(!allows(&lists, &said, &json!({ "to": "bo" })));
}
