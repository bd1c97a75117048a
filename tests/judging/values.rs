//! The ways in which one value passes a test.

use std::hash::{BuildHasher, RandomState};

use serde_json::{Value, json};
use toolrank::condition::document::{ArgTest, Test};
use toolrank::condition::folder::Folder;
use toolrank::condition::scalar::{Number, Scalar};
use toolrank::json::{Json, parse};

use crate::world::{merged, read};

fn test_of(ways: &Value) -> ArgTest {
    let Test::Arg(test) = read(&merged(json!({ "arg": "/a" }), ways)) else { panic!("{ways}") };
    *test
}

/// Checks each value twice, since a test with many entries finds them in another way.
fn check_values(ways: &Value, passing: &[Json], failing: &[Json]) {
    let (short, mut long) = (test_of(ways), test_of(ways));
    long.one_of.extend((0..30).map(|index| Scalar::Text(format!("other {index}"))));
    for (values, wanted) in [(passing, true), (failing, false)] {
        for value in values {
            assert_eq!([short.admits(value), long.admits(value)], [wanted; 2], "{value:?} for {ways}");
        }
    }
}

/// Takes the values as JSON lists.
fn check_json(ways: &Value, passing: &str, failing: &str) {
    check_values(
        ways,
        parse(passing).unwrap().as_list().unwrap(),
        parse(failing).unwrap().as_list().unwrap(),
    );
}

fn check_texts(ways: &Value, passing: &[&str], failing: &[&str]) {
    check_json(ways, &json!(passing).to_string(), &json!(failing).to_string());
}

/// Checks texts that all start alike.
fn check_ends(ways: &Value, start: &str, passing: &[&str], failing: &[&str]) {
    let whole = |ends: &[&str]| json!(ends.iter().map(|end| [start, end].concat()).collect::<Vec<_>>());
    check_json(ways, &whole(passing).to_string(), &whole(failing).to_string());
}

#[test]
fn one_of_takes_exactly_its_values() {
    check_json(
        &json!({ "oneOf": [5, 0, "a", false] }),
        r#"[5, 5.0, -0, "a", false]"#,
        r#"[-5, 5.0000000000000001, "5", "A", "", true, "false", {}, null]"#,
    );
}

#[test]
fn a_range_includes_its_ends_and_compares_exactly() {
    let inside = "[-2, 5, 0, -1.9999999999999999999, 4.9999999999999999999]";
    let (below, above) = ("[-3, -2.0000000000000000001]", "[6, 5.0000000000000000001]");
    check_json(&json!({ "min": -2, "max": 5 }), inside, r#"["1", true, {}]"#);
    check_json(&json!({ "min": -2, "max": 5 }), "[]", below);
    check_json(&json!({ "min": -2, "max": 5 }), "[]", above);
    check_values(&json!({ "min": -2, "max": 5 }), &["-2.0", "5.0"].map(|end| Json::Exact(end.into())), &[]);
    check_json(&json!({ "min": -2 }), above, below);
    check_json(&json!({ "max": 5 }), below, above);
}

#[test]
fn under_compares_whole_segments_in_exact_case() {
    check_texts(
        &json!({ "under": ["/other", "/srv//shared/"] }),
        &[
            "/srv/shared",
            "/srv/shared/",
            "/srv/shared/a",
            "/srv//./shared/a",
            "/./srv/shared",
            "/srv/shared/é",
        ],
        &[
            "/srv/shared2",
            "/srv",
            "/srv//",
            "/srv//x/shared",
            "/Srv/shared",
            "srv/shared",
            "//srv/shared",
            "C:/srv/shared",
            "C:\\srv\\shared",
            "/",
        ],
    );
    check_texts(&json!({ "under": ["/"] }), &["/", "/a", "/é"], &["C:/a", "a", ""]);
    check_texts(&json!({ "under": ["c:/"] }), &["C:/", "C:\\a"], &["/a", "D:/a", "C:"]);
    check_texts(&json!({ "under": ["C:/a"] }), &["C://a"], &[]);
    check_texts(&json!({ "under": ["/a/b"] }), &["/a//b"], &["/ab", "/a/x/b"]);
    let longest = format!("/{}", "a".repeat(2_047));
    check_ends(&json!({ "under": [longest] }), &longest, &["", "/b"], &["a"]);
}

#[test]
fn no_path_passes_that_a_server_could_read_as_leading_up() {
    check_ends(
        &json!({ "under": ["/srv"] }),
        "/srv/",
        &[
            "..a/b..", "...", "100% é", "%41", "%2", "%2g", "%bg", "%25", "%2541", "a:b", "nul", "a.",
            "%%2541e",
        ],
        &[
            "..",
            "a/../b",
            ".. ",
            " ..",
            "\"..\"",
            "'..'",
            "\u{feff}..",
            "a\\b",
            "a\n",
            "a\u{7f}",
            "a\u{85}",
            "%2e",
            "%2F",
            "%5c",
            "%252e",
            "%2%65",
            "%%32e",
            "%25%32%65",
            "%c0%ae",
            "%C1%9C",
        ],
    );
    check_texts(&json!({ "under": ["/"] }), &[], &["/..", "/../a", "/\n", "/\\"]);
}

#[test]
fn no_name_passes_on_a_drive_that_windows_reads_as_another() {
    let ways = json!({ "under": ["C:\\Shared"] });
    check_texts(&ways, &["c:/Shared", "C:\\Shared\\"], &["C:\\shared", "D:\\Shared", "C:Shared", "/Shared"]);
    check_ends(
        &ways,
        "C:/Shared/",
        &["a.txt", "console", "com", "com10", "coma", "a.nul", ".a", " nul"],
        &[
            "..\\a",
            "a.",
            "a ",
            "a:b",
            "con",
            "PRN",
            "aux",
            "a/NUL.txt",
            "nul .txt",
            "conin$",
            "conout$",
            "com0",
            "COM9",
            "lpt1",
            "com¹",
            "com²",
            "lpt³",
        ],
    );
}

#[test]
fn a_folder_covers_those_below_it() {
    let folder = |text: &str| Folder::try_from(text.to_owned()).unwrap();
    let others = ["/a//", "/a/b", "/ab", "/", "C:/a"];
    assert_eq!(others.map(|other| folder("/a").covers(&folder(other))), [true, true, false, false, false]);
}

#[test]
fn hosts_ignores_case_and_takes_a_port_as_written() {
    check_ends(
        &json!({ "hosts": ["Example.com", ".example.org", ".example.net:8443", "127.0.0.1:0", "[::1]", "[::2]:80"] }),
        "https://",
        &[
            "EXAMPLE.com",
            "a.example.org",
            "a_b.c-d.Example.org",
            "a.example.net:8443",
            "127.0.0.1:0",
            "[::1]",
            "[::2]:80",
        ],
        &[
            "a.example.com",
            "aexample.com",
            "example.com.",
            "example.com:443",
            "example.org",
            ".example.org",
            "aexample.org",
            "a..example.org",
            "é.example.org",
            "%61.example.org",
            "a.example.net",
            "127.0.0.1",
            "127.1:0",
            "bo@example.com",
            "bo@a.example.org",
            "",
        ],
    );
}

#[test]
fn no_url_passes_that_two_parsers_could_read_differently() {
    let ways = json!({ "hosts": ["example.com"] });
    check_texts(
        &ways,
        &["http://example.com", "HTTPS://example.com"],
        &["example.com", "ftp://example.com", " https://example.com", "https:/example.com", "bo@example.com"],
    );
    check_ends(
        &ways,
        "https://example.com",
        &["/", "?a", "#a", "/@bo?a=b@c", "?a/@b", "/é"],
        &["#@evil.test", "?@evil.test/", "\\a", "/\\a", "/ ", "/\u{1}", "/\u{feff}"],
    );
}

#[test]
fn email_domains_takes_one_bare_address() {
    let ways = json!({ "emailDomains": ["example.com", ".example.org"] });
    check_ends(
        &ways,
        "bo@",
        &["Example.COM", "a.example.org"],
        &[
            "a.example.com",
            "example.org",
            "example.com\n",
            "example.com,cy@example.com",
            "evil.test,a.example.org",
        ],
    );
    check_texts(&ways, &["b.O9_+-=#&~@example.com"], &["example.com", "https://example.com"]);
    for local in ["", ".a", "a.", "a..b", "a%b", "a!b", "a?b", "\"a\"", "Bo <bo", "é"] {
        check_texts(&ways, &[], &[&format!("{local}@example.com")]);
    }
}

#[test]
fn a_copy_of_a_test_follows_its_own_lists() {
    let test = test_of(&json!({ "oneOf": (0..30).collect::<Vec<_>>() }));
    assert!(test.admits(&Json::Number(29.0)));
    let mut copy = test.clone();
    assert_eq!(copy, test);
    copy.one_of.pop();
    assert!(!copy.admits(&Json::Number(29.0)));
}

#[test]
fn a_policys_numbers_are_finite_and_have_one_zero() {
    assert_eq!([f64::NAN, f64::INFINITY].map(Number::new), [None, None]);
    let [zero, negative_zero, half] = [0.0, -0.0, 0.5].map(|value| Number::new(value).unwrap());
    assert!(zero.cmp(&negative_zero).is_eq() && zero < half);
    let state = RandomState::new();
    assert_eq!(
        [negative_zero, half].map(|other| state.hash_one(other) == state.hash_one(zero)),
        [true, false]
    );
    assert_eq!((half.to_string(), json!(half)), ("0.5".to_owned(), json!(0.5)));
}
