//! Small pieces of sentences.

use crate::issue::quote;

/// A name as it is if it could be mistaken for nothing else, and otherwise in quotes.
pub fn shown(name: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
    if (1..=80).contains(&name.len()) && name.bytes().all(is_plain) { name.to_owned() } else { quote(name) }
}

/// "1 tool", "2 tools".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The ending of a verb whose subject is `count` things.
pub fn verb_ending(count: usize) -> &'static str {
    if count == 1 { "s" } else { "" }
}

/// "a", "a and b", "a, b and c", or "a, b, c and 4 more" when there are `count` in all.
pub fn listed(names: &[&str], count: usize) -> String {
    let mut parts: Vec<_> =
        names.iter().take(if count > 4 { 3 } else { 4 }).map(|name| shown(name)).collect();
    if count > parts.len() {
        parts.push(format!("{} more", count - parts.len()));
    }
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) }
}
