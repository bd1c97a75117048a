//! The shortcuts of `diff` and of filtering, against asking about every person and every tool.
#![cfg(test)]

#[path = "support/random.rs"]
mod random;

use random::{Random, rounds};
use serde_json::{Value, json};
use toolrank::analysis::diff::{Change, diff};
use toolrank::analysis::inventory::Inventory;
use toolrank::builtin::Builtins;
use toolrank::decide::Grant;
use toolrank::definition::Fingerprint;
use toolrank::policy::Policy;
use toolrank::question::Question;
use toolrank::verdict::{CallVerdict, Decision, Verdict};

const CONNECTORS: [&str; 3] = ["a", "b", "c"];
const ROLES: [&str; 3] = ["r", "s", "t"];
const TOOLS: [&str; 2] = ["one", "new_tool"];
const DECISIONS: [&str; 3] = ["allow", "approval", "block"];

fn pin(digit: usize) -> String {
    format!("v1:{digit:064}")
}

/// One entry for a list of the policy.
fn entry(random: &mut Random) -> (&'static str, Value) {
    let (connector, decision) = (random.pick(&CONNECTORS), random.pick(&DECISIONS));
    let tool = json!({ "connector": connector, "tool": random.pick(&TOOLS) });
    let broad = [json!({ "connector": connector }), json!({ "category": random.pick(&["x", "external"]) })];
    let (broad, role) = (&broad[random.below(2)], json!({ "role": random.pick(&ROLES) }));
    match random.below(12) {
        0 => ("baseline", tool),
        1 | 2 => {
            ("pins", json!({ "connector": connector, "tool": "one", "fingerprint": pin(random.below(2)) }))
        }
        3 => ("rules", json!({ "scope": "global", "target": broad, "decision": decision })),
        4 => (
            "rules",
            json!({ "scope": "global", "target": { "connector": "builtin", "tool": "one" }, "decision": decision }),
        ),
        5 | 6 => ("rules", json!({ "scope": "global", "target": tool, "decision": decision })),
        7 | 8 => ("rules", json!({ "scope": role, "target": broad, "decision": "block" })),
        _ => ("rules", json!({ "scope": role, "target": broad, "decision": "allow" })),
    }
}

/// Adds an entry, removes one, or declares a connector or a role anew.
fn change(document: &mut Value, random: &mut Random) {
    let (list, entry) = match random.below(5) {
        0 => {
            let categories = &["x"][..random.below(2)];
            (
                "connectors",
                json!({ "id": random.pick(&CONNECTORS), "categories": categories, "unreviewed": random.pick(&DECISIONS) }),
            )
        }
        1 => ("roles", json!({ "id": random.pick(&ROLES), "system": random.below(3) == 0 })),
        _ => entry(random),
    };
    let entries = document[list].as_array_mut().unwrap();
    if random.below(4) == 0 && !entries.is_empty() {
        entries.remove(random.below(entries.len()));
    } else {
        entries.retain(|other| entry.get("id").is_none() || other["id"] != entry["id"]);
        entries.push(entry);
    }
}

/// Drops the entries that a change left without their connector, role or category.
fn compile(document: &mut Value) -> Policy {
    let builtins = Builtins::parse(r#"[{"name":"one","decision":"allow","tightenable":true}]"#).unwrap();
    // A crowd of like roles comes first, so that the others lie beyond one machine word.
    let mut crowded = document.clone();
    let size = document["rules"].as_array().unwrap().len();
    let crowd = (0..70).map(|number| json!({ "id": format!("crowd {number}"), "system": size % 4 == 3 }));
    crowded["roles"].as_array_mut().unwrap().splice(0..0, crowd);
    Policy::compile(&crowded.to_string(), builtins).unwrap_or_else(|issues| {
        let path: Vec<_> = issues[0].path.split('/').collect();
        document[path[1]].as_array_mut().unwrap().remove(path[2].parse().unwrap());
        compile(document)
    })
}

fn decide(
    policy: &Policy,
    roles: &[&str],
    grant: Grant,
    tool: (&str, &str, Option<&Fingerprint>),
) -> Verdict {
    let place = policy.locate(tool.0, tool.1);
    policy.decide(&Question { roles: Some(roles.to_vec()), grant, place, fingerprint: tool.2.cloned() })
}

fn role_sets() -> impl Iterator<Item = Vec<&'static str>> {
    let roles = ["r", "s", "t", "crowd 69"];
    (0..16).map(move |set| (0..4).filter(|bit| set >> bit & 1 == 1).map(|bit| roles[bit]).collect())
}

/// The decision for each person on each tool of a connector.
fn decisions(policy: &Policy, connector: &str, roles: &[&str], grants: &[Grant]) -> Vec<Decision> {
    let pins = [0, 1, 2].map(|digit| Fingerprint::try_from(pin(digit)).unwrap());
    let tools = pins.iter().map(|pin| ("one", Some(pin))).chain([("new_tool", None), ("unnamed", None)]);
    let asked =
        tools.flat_map(|(name, pin)| grants.iter().map(move |&grant| (grant, (connector, name, pin))));
    asked.map(|(grant, tool)| decide(policy, roles, grant, tool).decision).collect()
}

fn assert_replays(change: &Change, policies: [&Policy; 2]) {
    let witness = &change.witness;
    let identity = json!(witness.identity);
    let roles =
        identity["roles"].as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>();
    let granted = json!([{ "connector": witness.tool.connector, "tool": witness.tool.name }]);
    let grant = if identity["grants"] == granted { Grant::Held } else { Grant::Absent };
    let tool = (witness.tool.connector, witness.tool.name.as_str(), witness.fingerprint);
    assert_eq!(
        policies.map(|policy| CallVerdict::from(decide(policy, &roles, grant, tool))),
        [witness.before.clone(), witness.after.clone()]
    );
    assert!(roles.len() <= 2);
    let crowd = change.roles.iter().filter(|role| role.starts_with("crowd")).count();
    assert!([0, 70].contains(&crowd) && change.roles.len() == change.role_count, "{:?}", change.roles);
}

fn worlds(check: impl Fn(&Policy, &Policy)) {
    for seed in 0..rounds(60) {
        let mut random = Random(seed);
        let ids = |ids: [&str; 3]| ids.map(|id| json!({ "id": id }));
        let mut document = json!({ "version": 1, "connectors": ids(CONNECTORS), "roles": ids(ROLES), "baseline": [], "rules": [], "pins": [] });
        let mut before = compile(&mut document);
        for _ in 0..25 {
            (0..random.pick(&[1, 1, 3])).for_each(|_| change(&mut document, &mut random));
            let after = compile(&mut document);
            check(&before, &after);
            check(&after, &before);
            before = after;
        }
    }
}

#[test]
fn diff_finds_each_connector_that_widens_or_narrows_and_no_other() {
    worlds(|before, after| {
        let none = Inventory::default();
        let found = diff(before, after, &none, None);
        for connector in CONNECTORS.into_iter().chain(["builtin"]) {
            let every = |policy| {
                let grants = [Grant::Absent, Grant::Held, Grant::Malformed];
                role_sets()
                    .flat_map(|roles| decisions(policy, connector, &roles, &grants))
                    .collect::<Vec<_>>()
            };
            let shifts: Vec<_> = every(before).into_iter().zip(every(after)).collect();
            let reported = |changes: &[Change]| changes.iter().any(|change| change.connector == connector);
            assert_eq!(reported(&found.widenings), shifts.iter().any(|(old, new)| new < old));
            assert_eq!(reported(&found.narrowings), shifts.iter().any(|(old, new)| new > old));
        }
        assert_eq!(
            [found.widens, found.narrows],
            [!found.widenings.is_empty(), !found.narrowings.is_empty()]
        );
        for (changes, widens) in [(&found.widenings, true), (&found.narrowings, false)] {
            for change in changes {
                assert_replays(change, [before, after]);
                assert_eq!(change.witness.after.decision < change.witness.before.decision, widens);
            }
        }
    });
}

#[test]
fn a_connector_is_passed_over_only_when_it_blocks_every_tool() {
    worlds(|policy, _| {
        for (index, connector) in policy.document.connectors.iter().enumerate() {
            for roles in role_sets() {
                let blocked = decisions(policy, &connector.id, &roles, &[Grant::Absent])
                    .iter()
                    .all(|&decision| decision == Decision::Block);
                assert_eq!(
                    policy.blocks_all(index, policy.standing(index, &policy.declared_roles(&roles))),
                    blocked
                );
            }
        }
    });
}

#[test]
fn pinning_a_tool_does_not_hide_that_its_accepted_definition_is_opened() {
    let mut document = json!({ "version": 1, "connectors": [{ "id": "a" }], "roles": [], "rules": [] });
    let before = compile(&mut document);
    document["baseline"] = json!([{ "connector": "a", "tool": "one" }]);
    document["pins"] = json!([{ "connector": "a", "tool": "one", "fingerprint": pin(0) }]);
    assert!(diff(&before, &compile(&mut document), &Inventory::default(), None).widens);
}
