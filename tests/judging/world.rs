//! Stands in for the guard: a policy, a clock and a store in memory.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use toolrank::builtin::Builtins;
use toolrank::call::answer::answer;
use toolrank::call::approval::{Approval, ApprovalRefusal};
use toolrank::call::conversation::{Conversation, ConversationId, Pool, Words};
use toolrank::call::judge::{Judgement, Status, judge};
use toolrank::call::ledger::{Ledger, owner_of};
use toolrank::call::records::{Effects, Records};
use toolrank::decide::Grant;
use toolrank::json;
use toolrank::policy::Policy;
use toolrank::policy::document::ToolRef;
use toolrank::question::Question;

pub const MINUTE: f64 = 60_000.0;
pub const HOUR: f64 = 3_600_000.0;
pub const DAY: f64 = 86_400_000.0;
/// When every world begins. It is a midnight.
pub const START: f64 = 20_000.0 * DAY;
/// How long an approval lasts.
pub const TTL: f64 = 1_000.0;

/// Changes an object's fields, at any depth. `null` removes one.
pub fn merged(mut base: Value, changes: &Value) -> Value {
    for (key, value) in changes.as_object().unwrap() {
        if value.is_null() {
            base.as_object_mut().unwrap().remove(key);
        } else if base[key].is_object() && value.is_object() {
            base[key] = merged(base[key].take(), value);
        } else {
            base[key] = value.clone();
        }
    }
    base
}

pub fn read<T: DeserializeOwned>(value: &Value) -> T {
    json::read(&value.to_string()).unwrap()
}

/// Takes "connector/tool", or a connector alone.
pub fn target(name: &str) -> Value {
    match name.split_once('/') {
        Some((connector, tool)) => json!({ "connector": connector, "tool": tool }),
        None => json!({ "connector": name }),
    }
}

pub fn tool(name: &str) -> ToolRef {
    read(&target(name))
}

/// A policy's document in which the role "staff" has every tool, with these fields changed.
pub fn document(fields: &Value) -> Value {
    let usual = json!({
        "version": 1,
        "connectors": [{ "id": "mail", "categories": ["office"] }, { "id": "web" }, { "id": "hr" }],
        "roles": [{ "id": "staff", "system": true }, { "id": "manager" }, { "id": "legal" }],
    });
    merged(usual, fields)
}

/// The host's own tools. "Always allow" can answer for `save` and `print`.
pub fn builtins() -> Builtins {
    let list = json!([
        { "name": "save", "decision": "approval", "rememberable": true, "tightenable": true },
        { "name": "print", "decision": "approval", "rememberable": true },
        { "name": "erase", "decision": "approval" },
    ]);
    Builtins::parse(&list.to_string()).unwrap()
}

/// Compiles a [`document`], with the floor's lists if there is a field "floor".
pub fn policy(fields: &Value) -> Policy {
    let floor = merged(json!({ "version": 1 }), fields.get("floor").unwrap_or(&json!({})));
    let floor = Policy::read_floor(&floor.to_string(), &builtins()).unwrap();
    let text = merged(document(fields), &json!({ "floor": null })).to_string();
    Policy::above(floor, &json::parse(&text).unwrap(), builtins()).unwrap()
}

pub fn question<'a>(policy: &Policy, name: &str, roles: &[&'a str]) -> Question<'a> {
    let (connector, tool) = name.split_once('/').unwrap();
    let place = policy.locate(connector, tool);
    Question { roles: Some(roles.to_vec()), grant: Grant::Absent, place, fingerprint: None }
}

/// A call of Ada's, as an approval identifies it.
pub fn identity(name: &str) -> Value {
    merged(json!({ "installation": "acme", "person": "ada", "argsDigest": "{}" }), &target(name))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub text: String,
    pub expires_at: Option<f64>,
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Runs,
    Waits,
    Blocked,
    Refused(ApprovalRefusal),
}

pub struct World {
    pub policy: Policy,
    pub now: f64,
    pub records: BTreeMap<String, Record>,
    /// A store may drop an expired record at once, or much later.
    pub drops_expired: bool,
    /// The conversation that calls are made in, as a request names it.
    pub conversation: Value,
    /// What the last step committed, and how many times it went to the store to read.
    pub committed: Effects,
    pub fetches: usize,
    calls: usize,
}

impl World {
    pub fn new(fields: &Value) -> Self {
        Self {
            policy: policy(fields),
            now: START,
            records: BTreeMap::new(),
            drops_expired: true,
            conversation: Value::Null,
            committed: Effects::default(),
            fetches: 0,
            calls: 0,
        }
    }

    /// This world over each kind of store, for what must not depend on when expired records go.
    pub fn over_each_store(make: impl Fn() -> Self) -> [Self; 2] {
        [true, false].map(|drops_expired| Self { drops_expired, ..make() })
    }

    /// Runs a step as the host does: again with more records, until it has all that it depends on.
    pub fn perform<T>(&mut self, step: impl Fn(&Policy, &Records) -> T) -> T {
        if self.drops_expired {
            self.records.retain(|_, record| record.expires_at.is_none_or(|time| self.now < time));
        }
        let mut fetched: Vec<String> = Vec::new();
        for fetches in 0..10 {
            let text_of = |key| self.records.get(key).map(|record| record.text.as_str());
            let records = Records::new(fetched.iter().map(|key| (key.as_str(), text_of(key))));
            let outcome = step(&self.policy, &records);
            let effects = records.into_effects();
            assert_eq!(effects.damaged, None);
            let is_missed = |key: &String| !fetched.contains(key) && self.records.contains_key(key);
            if !effects.incomplete && !effects.consulted.iter().any(is_missed) {
                self.fetches = fetches;
                self.commit(effects);
                return outcome;
            }
            fetched.extend(effects.consulted);
        }
        panic!("The step never had all its records.");
    }

    fn commit(&mut self, effects: Effects) {
        for write in &effects.writes {
            let (key, expires_at) = (write.key.clone(), write.expires_at);
            match write.text.clone() {
                Some(text) => self.records.insert(key, Record { text, expires_at }),
                None => self.records.remove(&key),
            };
        }
        for append in &effects.appends {
            for key in append.keys.iter().cloned() {
                let record =
                    self.records.entry(key).or_insert(Record { text: String::new(), expires_at: None });
                if !record.text.contains(&append.unless) {
                    record.text += &append.text;
                }
                record.expires_at = Some(append.expires_at.max(record.expires_at.unwrap_or(0.0)));
            }
        }
        self.committed = effects;
    }

    pub fn wrote_nothing(&self) -> bool {
        self.committed.writes.is_empty() && self.committed.appends.is_empty()
    }

    pub fn keys(&self, prefix: &str) -> Vec<String> {
        self.records.keys().filter(|key| key.starts_with(prefix)).cloned().collect()
    }

    /// The value in the only record whose key starts so.
    pub fn value(&self, prefix: &str) -> Value {
        let [key] = &self.keys(prefix)[..] else { panic!("{prefix} is not one record.") };
        serde_json::from_str::<Value>(&self.records[key].text).unwrap()["value"].take()
    }

    /// Changes that value, which is quicker than making the thousands of calls that reach a limit.
    pub fn change(&mut self, prefix: &str, changes: &Value) {
        let text = json!({ "version": 1, "value": merged(self.value(prefix), changes) }).to_string();
        self.records.get_mut(&self.keys(prefix)[0]).unwrap().text = text;
    }

    /// Ada, of the staff, calls a tool. `changes` are to the request, and to its "args" and "roles".
    pub fn judge(&mut self, name: &str, changes: &Value) -> Judgement {
        self.calls += 1;
        let args = changes.get("args").map_or(Some("{}".to_owned()), |args| {
            // `null` stands for arguments that have no JSON form.
            (!args.is_null()).then(|| args.to_string())
        });
        let usual = json!({
            "call": merged(identity(name), &json!({ "argsDigest": args })),
            "roles": ["staff"],
            "executing": true,
            "hasWholeArgs": args.is_some() && self.policy.reads_words(),
            "argsCharacters": args.as_ref().filter(|text| *text != "{}").map_or(0, String::len),
            "nonce": format!("{:032x}", self.calls),
            "approvalTtlMs": TTL,
            "maxOpenApprovals": 100,
        });
        let mut given = merged(merged(usual, &json!({ "conversation": self.conversation })), changes);
        let fields = given.as_object_mut().unwrap();
        let (roles, _) = (fields.remove("roles"), fields.remove("args"));
        let roles = roles.as_ref().and_then(Value::as_array);
        let roles = roles.map(|roles| roles.iter().filter_map(Value::as_str).collect());
        let question = Question { roles, ..question(&self.policy, name, &[]) };
        let (request, now) = (read(&given), self.now);
        let args = args.as_deref().map(|text| json::parse(text).unwrap());
        self.perform(|policy, records| judge(policy, &question, &request, args.as_ref(), records, now))
    }

    pub fn call(&mut self, name: &str, changes: &Value) -> Outcome {
        let judgement = self.judge(name, changes);
        match judgement.status {
            Status::Ready => Outcome::Runs,
            Status::Pending => Outcome::Waits,
            Status::Blocked => judgement.refusal.map_or(Outcome::Blocked, Outcome::Refused),
        }
    }

    /// Makes a call that must wait, and gives the id of its approval.
    pub fn ask(&mut self, name: &str, changes: &Value) -> String {
        let judgement = self.judge(name, changes);
        assert_eq!(judgement.status, Status::Pending);
        judgement.approval.unwrap().id
    }

    /// Lee, who has no role, approves. `changes` are to that answer.
    pub fn answer(&mut self, id: &str, changes: &Value) -> Result<Approval, ApprovalRefusal> {
        let usual = json!({
            "installation": "acme", "approvalId": id, "by": "lee", "roles": [], "approves": true, "permitted": true,
        });
        let (given, now) = (read(&merged(usual, changes)), self.now);
        let answered = self.perform(|_, records| answer(&given, records, now));
        assert_eq!(answered.approval.is_none(), answered.refusal == Some(ApprovalRefusal::ApprovalUnknown));
        answered.refusal.map_or_else(|| Ok(answered.approval.unwrap()), Err)
    }

    pub fn in_ledger<T>(&mut self, step: impl Fn(&Ledger) -> T) -> T {
        let (owner, now) = (&owner_of("ada"), self.now);
        self.perform(|_, records| step(&Ledger { records, installation: "acme", owner, now }))
    }

    /// Records something in the conversation, and says whether that is known.
    pub fn note(&mut self, happening: impl Fn(&mut Conversation)) -> bool {
        let (id, now): (ConversationId, _) = (read(&self.conversation), self.now);
        self.perform(|_, records| {
            let mut conversation = Conversation::read(&id, records, now);
            happening(&mut conversation);
            let is_known = conversation.calls().is_some();
            conversation.save();
            is_known
        })
    }

    /// Starts a conversation of Ada's, in which the next calls are made.
    pub fn start(&mut self, name: &str) -> bool {
        self.conversation = json!({ "person": "ada", "name": name });
        self.note(|conversation| conversation.start())
    }

    pub fn say(&mut self, text: &str) {
        let words = Words::in_text(text);
        self.note(|conversation| conversation.hear(&words));
    }

    /// Runs a call to its end, with this text as its result.
    pub fn run(&mut self, name: &str, args: &Value, result: &str) {
        let judgement = self.judge(name, &json!({ "args": args }));
        assert_eq!(judgement.status, Status::Ready);
        let words = judgement.result_pool.map(|_| Words::in_text(result)).unwrap_or_default();
        let pool = judgement.result_pool.unwrap_or(Pool::Other);
        self.note(|conversation| conversation.finish(&tool(name), &words, pool));
    }

    /// Whether a call would run now. Asking records nothing.
    pub fn permits(&mut self, name: &str, args: &Value) -> bool {
        self.call(name, &json!({ "args": args, "executing": false })) == Outcome::Runs
    }
}
