//! What `from` takes for a word of a message or of a result.

use serde_json::json;
use toolrank::history::{is_word, result_words, stem, text_words, words};
use toolrank::limits::WORD_BYTES;

use crate::world::read;

fn words_in(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    text_words(text, &mut |word| found.push(word.to_owned()));
    found
}

#[test]
fn words_end_at_spaces_quotes_brackets_commas_and_semicolons() {
    let text = "Ask\u{a0}<bo@example.org>,“cy”;'dee' (https://a.example/b?c=d).\nNow: why?! ...";
    assert_eq!(
        words(text).collect::<Vec<_>>(),
        ["Ask", "bo@example.org", "cy", "dee", "https://a.example/b?c=d", "Now", "why"]
    );
    let long = format!("{} {}", "a".repeat(WORD_BYTES), "b".repeat(WORD_BYTES + 1));
    assert_eq!(words(&long).map(str::len).collect::<Vec<_>>(), [WORD_BYTES]);
}

#[test]
fn hostile_text_gives_only_whole_words() {
    for unit in ["https://a/(", "https://a/,", "(", "&amp;", "%25", "\\", "a'"] {
        let text = unit.repeat(300);
        assert!(words(&text).all(is_word));
        assert!(stem(&text).len() <= text.len());
    }
}

#[test]
fn every_quote_and_bracket_ends_a_word() {
    for mark in " \u{1}\"`‘“”„«»{}<>。、，；（）「」()[],;".chars() {
        assert_eq!(words_in(&format!("a{mark}b")), ["a", "b"], "{mark}");
    }
    assert_eq!(["a", "a b", "a.", " a", ""].map(is_word), [true, false, false, false, false]);
}

#[test]
fn some_punctuation_is_part_of_a_word() {
    for (text, wanted) in [
        ("o'brien@x.test o’é", "o'brien@x.test o’é"),
        ("é a", "é a"),
        ("bo@x.test's a'-b a-'b", "bo@x.test s a -b a- b"),
        ("https://x.test's/a", "https://x.test s/a"),
        ("https://x.test/@it's", "https://x.test/@it's"),
        ("https://x.test/a?b=1,2;3, c", "https://x.test/a?b=1,2;3 c"),
        ("https://x.test?a,b https://x.test#a;b;", "https://x.test?a,b https://x.test#a;b"),
        ("x:///a,b x://a,b", "x:///a,b x://a b"),
        ("bo@x.test/a,b a:b/c/d,e", "bo@x.test/a b a:b/c/d e"),
        ("https://a.test/x,https://b.test/y", "https://a.test/x https://b.test/y"),
        ("(https://x.test/a_(b)).", "https://x.test/a_(b)"),
        ("https://x.test/[a(b)]c(d e)", "https://x.test/[a(b)]c d e"),
        ("https://x.test/a(b", "https://x.test/a b"),
        ("https://x.test/((((a))))b", "https://x.test/((((a))))b"),
        ("https://x.test/(((((a)))))b", "https://x.test/ a b"),
        ("a&amp;b a&amp;amp;b a&#x3C;b a&#X3C;b", "a&amp;b a&amp;amp;b a&#x3C;b a&#X3C;b"),
        ("a&copy;b a&#;b a&#1a;b", "a&copy b a&# b a&#1a b"),
        ("a&#00000060;b a&#000000060;b", "a&#00000060;b a&#000000060 b"),
    ] {
        assert_eq!(words_in(text).join(" "), wanted);
    }
}

#[test]
fn a_whole_json_document_is_read_with_its_escapes_decoded() {
    for (text, wanted) in [
        (r#" {"a\nb": [1.50, "c\"d\\", "\u0065"], "f": true}"#, r"a b 1.50 c d\ e f true"),
        (r#"["a\nb"]"#, "a b"),
        (r#""a\nb""#, "a b"),
        (r#"["a\nb""#, r"a\nb"),
        (r#"See "a\nb""#, r"See a\nb"),
        ("Found\0\"a\\nb\"", "Found a b"),
    ] {
        assert_eq!(words_in(text).join(" "), wanted);
    }
    let nested = |depth| (0..depth).fold("a\nb".to_owned(), |text, _| json!([text]).to_string());
    assert_eq!(words_in(&nested(4)), ["a", "b"]);
    assert_eq!(words_in(&nested(5)), [r"a\nb"]);
}

#[test]
fn a_result_has_the_words_of_its_strings_alone() {
    let mut found = Vec::new();
    let result = read(&json!({ "key": ["a b", 1, true, { "inner": "c" }] }));
    result_words(&result, &mut |word| found.push(word.to_owned()));
    assert_eq!(found, ["a", "b", "c"]);
}
