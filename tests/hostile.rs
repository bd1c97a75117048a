//! The fuzz checks on seeded damage to their seeds: quick enough for every run.
#![cfg(test)]

#[path = "../fuzz/checks.rs"]
mod checks;
#[path = "support/random.rs"]
mod random;

use random::{Random, rounds};

const SPLINTERS: &[&str] = &[
    "",
    " ",
    "\r\n",
    "\t",
    "\"",
    "\\",
    "\\u0061",
    "\\ud800",
    "*",
    "é",
    "😀",
    "\u{feff}",
    "\0",
    "null",
    "1e999",
    "[",
    "]",
    "{",
    "}",
    ",",
    ":",
    "builtin",
    "external",
    "/../",
    "%2e",
    "@",
    "#",
    "~",
    "e-400",
    "99999999999999999999",
];

fn damage(seed: &str, random: &mut Random) -> String {
    let mut text: Vec<char> = seed.chars().collect();
    for _ in 0..=random.below(3) {
        let [at, from] = [(); 2].map(|()| random.below(text.len()));
        let added: Vec<char> = match random.below(4) {
            0 => text.iter().skip(from).take(random.below(40)).copied().collect(),
            _ => random.pick(SPLINTERS).chars().collect(),
        };
        text.splice(at..text.len().min(at + random.pick(&[0, 0, 1, 8])), added);
    }
    text.into_iter().collect()
}

fn survives(check: fn(&str) -> bool, seed: &str) {
    assert!(check(seed));
    let mut random = Random(1);
    let tried = rounds(10_000);
    let percent = (0..tried).filter(|_| check(&damage(seed, &mut random))).count() as u64 * 100 / tried;
    assert!((1..95).contains(&percent), "{percent}% were accepted, so one side went untested");
}

#[test]
fn no_policy_panics() {
    survives(checks::policy, include_str!("../fuzz/seeds/policy/every-field.json"));
    survives(checks::policy, include_str!("../fuzz/seeds/policy/conditions.json"));
}

#[test]
fn no_call_panics() {
    survives(checks::call, include_str!("../fuzz/seeds/call/every-value.json"));
}

#[test]
fn no_edit_panics() {
    survives(checks::edit, include_str!("../fuzz/seeds/edit/every-kind.json"));
    survives(checks::edit, include_str!("../fuzz/seeds/edit/conditions.json"));
}

#[test]
fn no_catalog_or_playbook_panics() {
    survives(checks::catalog, include_str!("../fuzz/seeds/catalog/catalog.json"));
    survives(checks::catalog, include_str!("../fuzz/seeds/catalog/playbooks.json"));
}
