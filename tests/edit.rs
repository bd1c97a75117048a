//! Random edits on policies in every layout, against a plain model of the rules.
#![cfg(test)]

#[path = "support/random.rs"]
mod random;

use random::{Random, rounds};
use serde_json::{Value, json};
use toolrank::builtin::Builtins;
use toolrank::edit::{changes, edit};
use toolrank::policy::Policy;

/// Text that a careless scan would take for structure.
const NAMES: [&str; 7] = ["a", "b", "\"", "\\", "},{", "]: [", "é\n😀"];

impl Random {
    fn space(&mut self) -> &'static str {
        self.pick(&["", "", " ", "\n", "\r\n\t", "\n\n  "])
    }

    fn write(&mut self, value: &Value) -> String {
        let (open, items, close): (_, Vec<_>, _) = match value {
            Value::Array(items) => ('[', items.iter().map(|item| self.write(item)).collect(), ']'),
            Value::Object(fields) => {
                let field = |(key, value): (&String, _)| {
                    let key = key.replace('e', self.pick(&["e", "\\u0065"]));
                    format!("{}\"{key}\"{}:{}", self.space(), self.space(), self.write(value))
                };
                ('{', fields.iter().map(field).collect(), '}')
            }
            scalar => return format!("{}{scalar}{}", self.space(), self.space()),
        };
        format!("{}{open}{}{}{close}{}", self.space(), items.join(","), self.space(), self.space())
    }

    fn rule(&mut self) -> Value {
        let target = json!({ "connector": "c", "tool": self.pick(&NAMES) });
        json!({ "scope": "global", "target": target, "decision": self.pick(&["allow", "approval", "block"]) })
    }

    fn condition(&mut self) -> Value {
        let mut tests = Vec::new();
        for _ in 0..self.pick(&[1, 2, 4]) {
            let values: Vec<_> = (0..self.pick(&[1, 2, 5])).map(|_| self.pick(&NAMES)).collect();
            tests.push(match self.pick(&["oneOf", "max"]) {
                "oneOf" => json!({ "arg": "/a", "oneOf": values }),
                _ => json!({ "arg": self.pick(&["/a", "/],"]), "max": self.pick(&[0.5, 2.5]) }),
            });
        }
        json!({ "id": "x", "target": self.rule()["target"], "decision": "block", "unless": tests })
    }

    /// Makes an edit, and does to the model what it should do.
    fn edit(&mut self, rules: &mut Vec<Value>) -> Value {
        let mut rule = self.rule();
        let (target, note) = (rule["target"].clone(), self.pick(&["", "\"}", "a,b"]));
        let place = rules.iter().position(|other| other["target"] == target);
        match self.pick(&["set_tools", "reset_tools", "add_rule"]) {
            "add_rule" => {
                if !rules
                    .iter()
                    .any(|other| other["target"] == target && other["decision"] == rule["decision"])
                {
                    rules.push(rule.clone());
                }
                json!({ "op": "add_rule", "rule": rule })
            }
            "reset_tools" => {
                rules.retain(|other| other["target"] != target);
                json!({ "op": "reset_tools", "tools": [target], "discardNotes": true })
            }
            op => {
                let request =
                    json!({ "op": op, "tools": [target], "decision": rule["decision"], "note": note });
                if !note.is_empty() {
                    rule["note"] = json!(note);
                }
                rules.retain(|other| other["target"] != target);
                rules.insert(place.unwrap_or(rules.len()), rule);
                request
            }
        }
    }
}

#[test]
fn a_replaced_condition_is_exactly_the_new_one_whatever_the_layout() {
    let policy_with =
        |condition: &Value| json!({ "version": 1, "connectors": [{ "id": "c" }], "conditions": [condition] });
    for seed in 0..rounds(2_000) {
        let mut random = Random(seed);
        let (old, new) = (random.condition(), random.condition());
        let text = random.write(&policy_with(&old));
        let before = Policy::compile(&text, Builtins::default()).unwrap();
        let edits = json!([{ "op": "replace_condition", "condition": new }]).to_string();
        let edited = edit(&before, &text, &edits).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&edited).unwrap(), policy_with(&new), "seed {seed}");
    }
}

#[test]
fn edits_do_what_the_model_does_whatever_the_layout() {
    let compile = |text: &str| Policy::compile(text, Builtins::default()).unwrap();
    for seed in 0..rounds(2_000) {
        let mut random = Random(seed);
        let mut rules: Vec<_> = (0..random.pick(&[0, 1, 2, 6])).map(|_| random.rule()).collect();
        let mut model = json!({ "version": 1, "connectors": [{ "id": "c", "label": "]," }], "rules": rules });
        let text = if seed % 5 == 0 { model.to_string() } else { random.write(&model) };
        let edits: Vec<_> = (0..random.pick(&[1, 2, 8])).map(|_| random.edit(&mut rules)).collect();

        let before = compile(&text);
        let edited = edit(&before, &text, &json!(edits).to_string()).unwrap();
        model["rules"] = json!(rules);
        assert_eq!(serde_json::from_str::<Value>(&edited).unwrap(), model, "seed {seed}");

        let found = changes(&before.document, &compile(&edited).document);
        let mut replayed = before.document.rules.clone();
        for rule in &found.removed.rules {
            assert!(!found.added.rules.contains(rule), "seed {seed}");
            replayed.remove(replayed.iter().position(|other| other == rule).unwrap());
        }
        assert_eq!(replayed.len() + found.added.rules.len(), rules.len(), "seed {seed}");
    }
}
