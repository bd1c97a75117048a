//! Conditions and budgets that cannot mean what they say are refused, with the place and the fix.

use serde_json::{Value, json};
use toolrank::condition::address::{Domain, Host};
use toolrank::condition::folder::Folder;
use toolrank::condition::pointer::Pointer;
use toolrank::issue::IssueCode::{self, BuiltinFixed, Invalid, TooLarge, UnknownReference};
use toolrank::policy::Policy;

use crate::budgets::budgeting;
use crate::clauses::blocking;
use crate::world::{builtins, document, merged, target};

/// Takes the texts that are accepted, and those that are refused with a part of the message for each.
fn check_texts<T: TryFrom<String, Error = String>>(accepted: &[&str], refused: &[(&str, &str)]) {
    for &text in accepted {
        assert_eq!(T::try_from(text.to_owned()).err(), None);
    }
    for &(text, advice) in refused {
        let message = T::try_from(text.to_owned()).err().unwrap_or_default();
        assert!(message.contains(advice), "{text}: {message}");
    }
}

#[test]
fn faulty_hosts_and_domains_are_refused() {
    let (longest, usual) = ("a".repeat(253), "write it as");
    let too_long = "a".repeat(254);
    check_texts::<Host>(
        &["a.test:65535", ".a.test:1", "0.0.0.255", "[::1]:1", "1.a1", "x0", &longest],
        &[
            ("a b", "not a host"),
            ("*.a.test", "wildcards"),
            ("https://a.test", "scheme"),
            ("bo@a.test", "follows"),
            ("é.test", "ASCII"),
        ],
    );
    for faulty in [
        "",
        ".",
        "a.test:65536",
        "a.test:080",
        "a.test:",
        ".1.2.3.4",
        "1.2.3",
        "1.2.3.4.5",
        "1.2.3.256",
        "1.2.3.04",
        "a.0x1",
        "a.0X1",
        "[a.test]",
        "::1",
        "[::1",
        &too_long,
    ] {
        check_texts::<Host>(&[], &[(faulty, usual)]);
    }
    check_texts::<Domain>(&["a.test", ".a.test"], &[("a.test:25", "not a domain"), ("1.2.3.4", usual)]);
}

#[test]
fn faulty_folders_are_refused() {
    let [longest, too_long] = [2_047, 2_048].map(|length| format!("/{}", "a".repeat(length)));
    check_texts::<Folder>(
        &[&longest],
        &[
            (&too_long, "2048"),
            ("/a/*", "wildcards"),
            ("/a ", "white space"),
            ("a", "absolute"),
            ("1:/a", "absolute"),
            ("//a", "one"),
            ("/a\tb", "control"),
            ("/a\\b", "backslash"),
            ("/%2e", "percent"),
            ("/..", "without"),
            ("C:/nul", "Windows"),
        ],
    );
}

#[test]
fn faulty_pointers_are_refused() {
    let [longest, too_long] = [2_047, 2_048].map(|length| format!("/{}", "a".repeat(length)));
    check_texts::<Pointer>(
        &[&longest, &"/a".repeat(32), "/*a", "/a*/b", "/a/*"],
        &[
            (&too_long, "limit"),
            (&"/a".repeat(33), "limit"),
            ("a", "start it"),
            ("/*", "name the argument"),
            ("/*/a", "name the argument"),
            ("/a/", "empty step"),
            ("/a~0~2", "~0"),
            ("/a~", "write"),
        ],
    );
}

fn issues(lists: &Value) -> Vec<(IssueCode, String)> {
    let issues = Policy::compile(&document(lists).to_string(), builtins()).err().unwrap_or_default();
    assert!(issues.iter().all(|issue| issue.message.ends_with('.')), "{issues:?}");
    issues.into_iter().map(|issue| (issue.code, issue.path)).collect()
}

#[test]
fn faulty_tests_are_refused() {
    for (test, code, path) in [
        (json!({ "role": "nobody" }), UnknownReference, "/role"),
        (json!({ "notAfter": "nothing" }), UnknownReference, "/notAfter"),
        (json!({ "after": "person" }), UnknownReference, "/after"),
        (json!({ "arg": "/a", "from": ["person", "nothing"] }), UnknownReference, "/from/1"),
        (json!({ "arg": "/a" }), Invalid, ""),
        (json!({ "arg": "/a", "min": 2, "max": 1 }), Invalid, "/min"),
        (json!({ "arg": "/a", "min": "2" }), Invalid, "/min"),
        (json!({ "arg": "/a", "oneOf": [[]] }), Invalid, "/oneOf/0"),
        (json!({ "arg": "/a", "optional": true, "oneOf": [] }), Invalid, "/oneOf"),
        (json!({ "arg": "/a", "optional": true, "under": [] }), Invalid, "/under"),
        (json!({ "arg": "/a", "optional": true, "hosts": [] }), Invalid, "/hosts"),
        (json!({ "arg": "/a", "optional": true, "emailDomains": [] }), Invalid, "/emailDomains"),
        (json!({ "arg": "/a", "optional": true, "from": [] }), Invalid, "/from"),
        (json!({ "role": "staff", "arg": "/a", "max": 1 }), Invalid, ""),
        (json!({ "role": "staff", "max": 1 }), Invalid, ""),
        (json!({ "notAfter": "nothing", "max": 1 }), Invalid, ""),
        (json!({ "after": "nothing", "max": 1 }), Invalid, ""),
    ] {
        let lists = blocking(&json!({ "unless": [{ "role": "staff" }, test] }));
        assert_eq!(issues(&lists), [(code, format!("/conditions/0/unless/1{path}"))], "{test}");
    }
    let ways = json!({ "oneOf": [1], "under": ["/a"], "hosts": ["a.test"], "emailDomains": ["a.test"], "from": ["person"], "optional": true, "min": 1, "max": 1 });
    let alone = ways.as_object().unwrap().iter().map(|(way, value)| json!({ "arg": "/a", way: value }));
    let tests: Value = alone.chain([merged(ways.clone(), &json!({ "arg": "/a" }))]).collect();
    assert_eq!(issues(&blocking(&json!({ "unless": tests }))), []);
}

#[test]
fn faulty_labels_conditions_and_budgets_are_refused() {
    let label = |id, name| json!({ "id": id, "targets": [target("mail"), target(name)] });
    let roles = |count| json!(vec![json!({ "role": "staff" }); count]);
    for (lists, code, path) in [
        (json!({ "labels": [label("person", "web")] }), Invalid, "/labels/0/id"),
        (json!({ "labels": [label("l", "web"), label("l", "web")] }), Invalid, "/labels/1/id"),
        (json!({ "labels": [label("l", "nowhere")] }), UnknownReference, "/labels/0/targets/1/connector"),
        (json!({ "labels": [label("l", "builtin")] }), BuiltinFixed, "/labels/0/targets/1/connector"),
        (blocking(&json!({ "target": target("builtin/print") })), BuiltinFixed, "/conditions/0/target/tool"),
        (blocking(&json!({ "decision": "allow" })), Invalid, "/conditions/0/decision"),
        (blocking(&json!({ "unless": [] })), Invalid, "/conditions/0/unless"),
        (blocking(&json!({ "unless": roles(101) })), TooLarge, "/conditions/0/unless"),
        (blocking(&json!({ "message": "a".repeat(2_049) })), TooLarge, "/conditions/0/message"),
        (blocking(&json!({ "approvers": [] })), Invalid, "/conditions/0/approvers"),
        (blocking(&json!({ "approvers": "anyone" })), Invalid, "/conditions/0/approvers"),
        (
            blocking(&json!({ "approvers": ["staff", "person"] })),
            UnknownReference,
            "/conditions/0/approvers/1",
        ),
        (merged(blocking(&json!({ "id": "rate" })), &budgeting(&json!({}))), Invalid, "/budgets/0/id"),
        (budgeting(&json!({ "decision": "allow" })), Invalid, "/budgets/0/decision"),
        (budgeting(&json!({ "max": -1 })), Invalid, "/budgets/0/max"),
        (budgeting(&json!({ "max": 1e15 + 1.0 })), Invalid, "/budgets/0/max"),
        (budgeting(&json!({ "max": 1.5 })), Invalid, "/budgets/0/max"),
        (budgeting(&json!({ "seconds": 0 })), Invalid, "/budgets/0/seconds"),
        (budgeting(&json!({ "seconds": 1.5 })), Invalid, "/budgets/0/seconds"),
        (budgeting(&json!({ "seconds": 366 * 86_400 + 1 })), Invalid, "/budgets/0/seconds"),
    ] {
        assert_eq!(issues(&lists), [(code, path.to_owned())]);
    }
    for lists in [
        blocking(
            &json!({ "target": target("mail/print"), "unless": roles(100), "message": "a".repeat(2_048) }),
        ),
        budgeting(&json!({ "max": 1e15, "seconds": 366 * 86_400 })),
    ] {
        assert_eq!(issues(&lists), []);
    }
}

#[test]
fn faulty_floors_are_refused() {
    for (changes, path) in [
        (json!({ "rules": [] }), "/floor/rules"),
        (blocking(&json!({ "decision": "allow" })), "/floor/conditions/0/decision"),
    ] {
        let text = merged(json!({ "version": 1 }), &changes).to_string();
        assert_eq!(Policy::read_floor(&text, &builtins()).unwrap_err()[0].path, path);
    }
}

#[test]
fn a_value_of_the_wrong_kind_is_told_the_right_one() {
    for (changes, advice) in [
        (json!({ "approvers": 1 }), r#"roles, or "others""#),
        (json!({ "unless": [{ "arg": "/a", "min": "1" }] }), "a number"),
        (json!({ "unless": [{ "arg": "/a", "oneOf": [{}] }] }), "a boolean"),
        (json!({ "decision": "deny" }), "approval"),
        (json!({ "decision": "deny" }), "block"),
    ] {
        let issues = Policy::compile(&document(&blocking(&changes)).to_string(), builtins()).unwrap_err();
        assert!(issues[0].message.contains(advice), "{issues:?}");
    }
}

#[test]
fn a_list_in_a_label_or_a_condition_has_at_most_10_000_entries() {
    for (lists, entry, path) in [
        (
            json!({ "labels": [{ "id": "l", "targets": ["X"] }] }),
            r#"{"connector":"hr"}"#,
            "/labels/0/targets",
        ),
        (blocking(&json!({ "approvers": ["X"] })), r#""legal""#, "/conditions/0/approvers"),
        (
            blocking(&json!({ "unless": [{ "arg": "/a", "oneOf": ["X"] }] })),
            "true",
            "/conditions/0/unless/0/oneOf",
        ),
    ] {
        for (count, wanted) in [(10_000, None), (10_001, Some((TooLarge, path)))] {
            let text = document(&lists).to_string().replace(r#""X""#, &vec![entry; count].join(","));
            let issues = Policy::compile(&text, builtins()).err().unwrap_or_default();
            assert_eq!(issues.first().map(|issue| (issue.code, issue.path.as_str())), wanted);
        }
    }
}

#[test]
fn a_message_names_what_kind_of_thing_is_at_fault() {
    let twice = |lists: Value, list: &str| json!({ "version": 1, list: [lists[list][0], lists[list][0]] });
    for (floor, kind) in [
        (json!([]), "a floor"),
        (twice(json!({ "labels": [{ "id": "l", "targets": [] }] }), "labels"), "label"),
        (twice(blocking(&json!({})), "conditions"), "condition or budget"),
        (twice(budgeting(&json!({})), "budgets"), "condition or budget"),
    ] {
        let issues = Policy::read_floor(&floor.to_string(), &builtins()).unwrap_err();
        assert!(issues[0].message.contains(kind), "{issues:?}");
    }
}
