//! Tells whether a word of a result may be an echo of what the model wrote.
//!
//! A tool seldom repeats its arguments exactly: it quotes them, escapes them or changes their case. So
//! both sides are reduced to stems, and a result does not vouch for a word whose stem the model wrote first.

use super::word::{may_end_word, words};
use crate::json::{self, Json};
use crate::letters::{is_alphanumeric, without_case};
use crate::limits::WORD_BYTES;
use crate::substring;

/// The most bytes from the `&` of an HTML escape to its `;`.
const ENTITY_BYTES: usize = 10;

/// The escapes that one reading of a text decodes, beside those with a backslash.
#[derive(Clone, Copy)]
struct Escapes {
    html: bool,
    percent: bool,
}

/// The piece of a word that says where it leads, in a form that its echoes share.
pub fn stem(word: &str) -> String {
    // A word loses a trailing semicolon, which may have closed an escape. A percent escape cuts nothing
    // here, or else all the URLs in a folder with a space in its name would share a stem.
    let text = decoded(&[word, ";"].concat(), Escapes { html: true, percent: false });
    let piece = pieces(&text)
        .find(|piece| substring::contains(piece, "://"))
        .or_else(|| pieces(&text).max_by_key(|piece| (piece.contains('@'), piece.contains('/'))));
    folded(piece.unwrap_or_default())
}

/// Visits the stem of all that a tool could echo from a call's arguments, keys and numbers included.
pub fn argument_stems(args: &Json, visit: &mut dyn FnMut(&str)) {
    match args {
        Json::Text(text) => text_stems(text, visit),
        Json::List(items) => items.iter().for_each(|item| argument_stems(item, visit)),
        Json::Object(fields) => {
            for (key, field) in fields {
                text_stems(key, visit);
                argument_stems(field, visit);
            }
        }
        scalar => text_stems(&json::write(scalar).unwrap_or_default(), visit),
    }
}

fn text_stems(text: &str, visit: &mut dyn FnMut(&str)) {
    // A tool that takes the whole text for a URL encodes its spaces, and encodes or drops its line breaks.
    // The stem of that URL ends at the first punctuation that the tool left as it was.
    if text.len() <= WORD_BYTES && substring::contains(text, "://") {
        for url in [text, &text.split(['\t', '\n', '\r']).collect::<String>()] {
            let ends = ",;()[]'\\".chars().filter_map(|mark| url.find(mark)).chain([url.len()]);
            ends.for_each(|end| visit(&folded(url.get(..end).unwrap_or_default())));
        }
    }
    if !text.contains(['\\', '&', '%']) {
        return pieces(text).for_each(|piece| visit(&folded(piece)));
    }
    words(text).for_each(|word| visit(&stem(word)));
    // Where the pieces end depends on which escapes the tool decodes.
    for (html, percent) in [(false, false), (false, true), (true, false), (true, true)] {
        pieces(&decoded(text, Escapes { html, percent })).for_each(|piece| visit(&stem(piece)));
    }
}

/// Cuts a text wherever any reading could end a word.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|mark| may_end_word(mark) || mark == '\\').filter(|piece| !piece.is_empty())
}

/// The text without escapes, case, or punctuation around it.
fn folded(text: &str) -> String {
    let text = decoded(text, Escapes { html: true, percent: true });
    // JSON escapes a character past U+FFFF as two halves, which decode to nothing. So it is left out too.
    let kept: String = text.chars().filter(|&mark| mark <= '\u{ffff}').collect();
    without_case(&kept).trim_matches(|mark| !is_alphanumeric(mark)).to_owned()
}

/// Decodes each escape as soon as it is whole, so that one pass also decodes escapes of escapes.
fn decoded(text: &str, escapes: Escapes) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    for byte in text.bytes() {
        bytes.push(byte.to_ascii_lowercase());
        loop {
            if let [.., b'%', high, low] = *bytes.as_slice()
                && let Some(byte) = number(&[high, low], 16).filter(|_| escapes.percent)
            {
                bytes.truncate(bytes.len() - 3);
                bytes.push((byte as u8).to_ascii_lowercase());
            } else if let Some((length, code)) = escape_at_end(&bytes, escapes) {
                bytes.truncate(bytes.len() - length);
                if let Some(mark) = char::from_u32(code) {
                    bytes.extend(mark.to_ascii_lowercase().encode_utf8(&mut [0; 4]).bytes());
                }
            } else {
                break;
            }
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The length of the escape that ends the text, and the code of its character.
fn escape_at_end(text: &[u8], escapes: Escapes) -> Option<(usize, u32)> {
    match *text {
        [.., b'\\', mark @ (b'\\' | b'/')] => Some((2, mark.into())),
        [.., b'\\', b'b' | b'f' | b'n' | b'r' | b't'] => Some((2, ' '.into())),
        [.., b'\\', b'x', high, low] => Some((4, number(&[high, low], 16)?)),
        [ref start @ .., b';'] if escapes.html => {
            entity_at_end(start).map(|(length, code)| (length + 1, code))
        }
        [.., b'\\', b'u', one, two, three, four] => Some((6, number(&[one, two, three, four], 16)?)),
        _ => None,
    }
}

/// The same for an HTML escape that lacks only its semicolon.
pub(super) fn entity_at_end(text: &[u8]) -> Option<(usize, u32)> {
    let length = text.iter().rev().take(ENTITY_BYTES).position(|&byte| byte == b'&')?;
    let code = match text.get(text.len() - length..)? {
        b"amp" => '&'.into(),
        b"lt" | b"gt" | b"quot" | b"apos" | b"nbsp" => ' '.into(),
        [b'#', b'x' | b'X', digits @ ..] => number(digits, 16)?,
        [b'#', digits @ ..] => number(digits, 10)?,
        _ => return None,
    };
    Some((length + 1, code))
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits.first()?;
    digits.iter().try_fold(0_u32, |value, &digit| {
        value.checked_mul(radix)?.checked_add(char::from(digit).to_digit(radix)?)
    })
}
