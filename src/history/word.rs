//! The words of a message or a result, which `from` can vouch for.

use super::echo::entity_at_end;
use crate::json::{self, Json};
use crate::letters::is_alphanumeric;
use crate::limits::WORD_BYTES;
use crate::policy::document::ToolRef;

/// Levels of JSON text inside JSON text that are read as JSON, and of brackets inside a URL's brackets.
const MOST_NESTED: usize = 4;

/// Who vouches for a word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// It was in a message that the host recorded as the person's own.
    Person,
    /// It was in the result of a call that finished without failing, before the model had written it.
    Tool(ToolRef),
}

/// Whether a word can end at this character. Some of them can also be inside one.
pub(super) fn may_end_word(mark: char) -> bool {
    always_ends_word(mark) || matches!(mark, '\'' | '’' | '(' | ')' | '[' | ']' | ',' | ';')
}

fn always_ends_word(mark: char) -> bool {
    mark.is_whitespace()
        || mark.is_control()
        || matches!(mark, '"' | '`' | '‘' | '“' | '”' | '„' | '«' | '»' | '{' | '}' | '<' | '>')
        || matches!(mark, '。' | '、' | '，' | '；' | '（' | '）' | '「' | '」')
}

/// What the word that is being read has turned out to be so far.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Plain,
    /// A URL's host, or an address's domain. Punctuation there would let it be read as another.
    Host,
    /// What follows a URL's host.
    Path,
}

/// The words of a text, with repeats, in linear time. Those past the limit of size are left out.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    let runs = std::iter::from_fn(move || {
        text = text.trim_start_matches(may_end_word);
        let (run, rest) = text.split_at_checked(word_length(text)).filter(|_| !text.is_empty())?;
        text = rest;
        Some(run)
    });
    runs.map(|run| run.trim_end_matches(['.', ':', '!', '?', ',', ';']))
        .filter(|word| (1..=WORD_BYTES).contains(&word.len()))
}

/// The bytes in the word that starts the text.
fn word_length(text: &str) -> usize {
    let (mut part, mut is_url, mut length) = (Part::Plain, false, 0);
    while let Some((before, rest)) = text.split_at_checked(length) {
        let mut after = rest.chars();
        let Some(mark) = after.next() else { break };
        let mut step = mark.len_utf8();
        match (mark, part) {
            (':', Part::Plain) if rest.starts_with("://") => (part, is_url, step) = (Part::Host, true, 3),
            ('@', Part::Plain) => part = Part::Host,
            ('/' | '?' | '#', Part::Host) if is_url => part = Part::Path,
            ('\'' | '’', Part::Plain | Part::Path)
                if before.ends_with(is_alphanumeric) && after.as_str().starts_with(is_alphanumeric) => {}
            (';', _) if entity_at_end(before.as_bytes()).is_some() || before.ends_with(";amp") => {}
            (',' | ';', Part::Path) if !starts_url(after.as_str()) => {}
            ('(' | '[', Part::Path) => match bracketed_length(rest) {
                Some(bracketed) => step = bracketed,
                None => break,
            },
            _ if may_end_word(mark) => break,
            _ => {}
        }
        length += step;
    }
    length
}

fn starts_url(text: &str) -> bool {
    text.trim_start_matches(|letter: char| letter.is_ascii_alphabetic()).starts_with("://")
}

/// The bytes from the bracket that starts the text to the one that closes it, if they can be in a word.
fn bracketed_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (offset, mark) in text.char_indices() {
        match mark {
            '(' | '[' => depth += 1,
            ')' | ']' if depth == 1 => return Some(offset + 1),
            ')' | ']' => depth -= 1,
            _ => {}
        }
        if depth > MOST_NESTED || always_ends_word(mark) {
            break;
        }
    }
    None
}

/// Whether the text is one whole word, and so could have come from anywhere.
pub fn is_word(text: &str) -> bool {
    words(text).next() == Some(text)
}

/// Visits each word of some strings, which have a NUL between them. One that is JSON is read as JSON.
pub fn text_words(strings: &str, visit: &mut dyn FnMut(&str)) {
    strings.split('\0').for_each(|text| nested_words(text, 0, visit));
}

fn nested_words(text: &str, depth: usize, visit: &mut dyn FnMut(&str)) {
    // JSON that has no escapes has the same words whichever way it is read.
    let has_escapes = text.trim_start().starts_with(['{', '[', '"']) && text.contains('\\');
    if !has_escapes || depth == MOST_NESTED || json::parse(text).is_err() {
        return words(text).for_each(visit);
    }
    // Only the strings are decoded, so that a number stays the word that it was written as.
    let (mut start, mut is_in_string, mut is_escaped) = (0, false, false);
    for (offset, byte) in text.bytes().enumerate() {
        if byte == b'"' && !is_escaped {
            let end = offset + usize::from(is_in_string);
            let run = text.get(start..end).unwrap_or_default();
            match is_in_string.then(|| json::parse(run)) {
                Some(Ok(Json::Text(inner))) => nested_words(&inner, depth + 1, visit),
                _ => words(run).for_each(&mut *visit),
            }
            (start, is_in_string) = (end, !is_in_string);
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    words(text.get(start..).unwrap_or_default()).for_each(visit);
}

/// Visits each word of every string in a result.
pub fn result_words(result: &Json, visit: &mut dyn FnMut(&str)) {
    match result {
        Json::Text(text) => text_words(text, visit),
        Json::List(items) => items.iter().for_each(|item| result_words(item, visit)),
        Json::Object(fields) => fields.iter().for_each(|(_, field)| result_words(field, visit)),
        _ => {}
    }
}
