//! What a pointer finds in a call's arguments.

use serde_json::json;
use toolrank::condition::Call;
use toolrank::condition::pointer::{Found, Pointer, Step, same_but_for_case};
use toolrank::json::parse;

use crate::world::{policy, read};

/// Whether the arguments pass a test that wants the number 1, without `optional` and with it.
fn passes(pointer: &str, args: &str) -> [bool; 2] {
    let (policy, args) = (policy(&json!({})), parse(args).unwrap());
    [false, true].map(|optional| {
        let test = read(&json!({ "arg": pointer, "oneOf": [1], "optional": optional }));
        policy.passes(&test, false, &[], &Call { args: Some(&args), ..Call::UNKNOWN })
    })
}

#[test]
fn every_value_that_it_leads_to_must_pass() {
    for (pointer, args) in [
        ("/a", r#"{"a": X, "b": 2}"#),
        ("/a", r#"{"a": [1, X, 1]}"#),
        ("/a/b", r#"{"a": {"b": X}}"#),
        ("/a/*/b", r#"{"a": [{"b": 1}, {"b": [X]}]}"#),
        ("/a/0", r#"{"a": [X, 2]}"#),
        ("/a/*/0", r#"{"a": [[1], [X]]}"#),
        ("/a/1/b", r#"{"a": [2, {"b": X}]}"#),
        ("/a/01", r#"{"a": {"01": X}}"#),
        ("/a~1b~0c~01", r#"{"a/b~c~1": X}"#),
    ] {
        assert_eq!(passes(pointer, &args.replace('X', "1")), [true, true], "{pointer} in {args}");
        assert_eq!(passes(pointer, &args.replace('X', "2")), [false, false], "{pointer} in {args}");
    }
}

#[test]
fn what_is_absent_passes_only_where_it_is_optional() {
    for (pointer, args) in [
        ("/a", "{}"),
        ("/a", r#"{"a": null}"#),
        ("/a", r#"{"a": []}"#),
        ("/a/b", r#"{"a": null}"#),
        ("/a/1", r#"{"a": [1]}"#),
        ("/a/*/b", r#"{"a": []}"#),
        ("/a/*/b", r#"{"a": [{"b": 1}, {}]}"#),
    ] {
        assert_eq!(passes(pointer, args), [false, true], "{pointer} in {args}");
    }
}

#[test]
fn another_shape_or_an_ambiguous_key_never_passes() {
    for (pointer, args) in [
        ("/0", "[1]"),
        ("/a", "null"),
        ("/a", r#"{"a": [1, null]}"#),
        ("/a", r#"{"a": [[1]]}"#),
        ("/a/b", r#"{"a": 1}"#),
        ("/a/b", r#"{"a": []}"#),
        ("/a/*", r#"{"a": {"*": 1}}"#),
        ("/a/01", r#"{"a": [1, 1]}"#),
        ("/a/+1", r#"{"a": [1, 1]}"#),
        ("/a/*/b", r#"{"a": [{}, {"b": 2}]}"#),
        ("/path", r#"{"Path": 1}"#),
        ("/path", r#"{"path": 1, "patH": 1}"#),
        ("/path", r#"{"path": 1, "path": 1}"#),
    ] {
        assert_eq!(passes(pointer, args), [false, false], "{pointer} in {args}");
    }
}

#[test]
fn keys_are_alike_wherever_some_server_folds_them_together() {
    for (one, other) in
        [("size", "ſIZE"), ("key", "\u{212a}ey"), ("id", "ıd"), ("é", "É"), ("ß", "ẞ"), ("ς", "σ"), ("", "")]
    {
        assert!(same_but_for_case(one, other) && same_but_for_case(other, one), "{one}");
    }
    for (one, other) in [("a", "b"), ("ab", "ac"), ("a", "ab"), ("é", "è"), ("", "a")] {
        assert!(!same_but_for_case(one, other), "{one}");
    }
}

#[test]
fn null_or_a_list_among_the_items_is_no_value() {
    let args = parse(r#"{"a": [null, [1]]}"#).unwrap();
    assert!(read::<Pointer>(&json!("/a")).all(&args, &mut |found| found == Found::Misshapen));
}

#[test]
fn its_steps_tell_the_host_which_values_to_send() {
    assert_eq!(read::<Pointer>(&json!("/a~1b/*")).steps(), [Step::Key("a/b".to_owned()), Step::Each]);
}
