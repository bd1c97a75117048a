//! Compiling and deciding. `connector` and `tool` are the codes of `codes.rs`.

use rustc_hash::FxHashSet;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use super::{Refusal, codes, flat_call, object};
use crate::builtin::Builtins;
use crate::condition::document::Test;
use crate::condition::pointer::{Pointer, Step};
use crate::condition::{Call, Clause, Entry};
use crate::decide::{Grant, Standing};
use crate::definition::Fingerprint;
use crate::history::{History, HistoryEntry};
use crate::issue::Issue;
use crate::json::{self, Json};
use crate::policy::{Policy, RoleIndex, Section};
use crate::verdict::Decision;

#[wasm_bindgen]
pub struct Compiled(
    pub(super) Policy,
    /// Its text, which edits rewrite. Passing it in again would be a quarter of an edit's time.
    pub(super) String,
);

/// What a tool's conditions and budgets read, so that JavaScript sends nothing else.
#[derive(Default, Serialize)]
struct Reads<'a> {
    /// The steps of each pointer, with `null` for `*`.
    pointers: Vec<Vec<Option<&'a str>>>,
    roles: Vec<&'a str>,
    history: bool,
    /// Whether a condition can show in a list of tools.
    listing: bool,
}

#[wasm_bindgen]
impl Compiled {
    /// Without a text, the stand-in for a policy that cannot be read. The text comes as UTF-8,
    /// which is copied in one step where a string would be copied a character at a time.
    #[wasm_bindgen(constructor)]
    pub fn new(text: Option<Vec<u8>>, builtins: &str, floor: Option<String>) -> Result<Self, Refusal> {
        let builtins = Builtins::parse(builtins).map_err(|issue| issue.under("builtins"))?;
        let floor =
            floor.map(|text| Policy::read_floor(&text, &builtins)).transpose().map_err(Refusal::Inputs)?;
        let Some(text) = text else { return Ok(Self(Policy::unavailable(builtins), String::new())) };
        let text = String::from_utf8(text).unwrap_or_default();
        let policy = Policy::above(
            floor.unwrap_or_default(),
            &json::parse(&text).map_err(|issue| vec![issue])?,
            builtins,
        )?;
        Ok(Self(policy, text))
    }

    /// The ids of the roles in order, as JSON.
    pub fn roles(&self) -> Result<String, Refusal> {
        Ok(json::write(&self.0.document.roles.iter().map(|role| &role.id).collect::<Vec<_>>())?)
    }

    /// One rule, as JSON.
    pub fn rule(&self, index: usize) -> Result<String, Refusal> {
        Ok(json::write(&self.0.document.rules.get(index))?)
    }

    #[wasm_bindgen(js_name = connectorCode)]
    pub fn connector_code(&self, id: &str) -> usize {
        codes::from_section(self.0.section(id))
    }

    #[wasm_bindgen(js_name = toolCode)]
    pub fn tool_code(&self, connector: usize, name: &str) -> usize {
        codes::tool_code(self.0.locate_in(codes::to_section(connector), name))
    }

    #[wasm_bindgen(js_name = isPinned)]
    pub fn is_pinned(&self, connector: usize, tool: usize) -> bool {
        self.0.is_pinned(codes::to_place(connector, tool))
    }

    /// A [`Reads`] as JSON, or nothing if no condition or budget reaches the tool.
    pub fn reads(&self, connector: usize, tool: usize) -> Result<Option<String>, Refusal> {
        let mut clauses = self.0.clauses(codes::to_place(connector, tool)).peekable();
        Ok(clauses.peek().is_some().then(|| json::write(&reads_of(&mut clauses))).transpose()?)
    }

    /// `roles` must be sorted.
    pub fn standing(&self, connector: usize, roles: &[RoleIndex]) -> usize {
        codes::from_standing(match codes::to_section(connector) {
            Section::Declared(connector) => self.0.standing(connector, roles),
            _ => Standing::Closed,
        })
    }

    #[wasm_bindgen(js_name = blocksAll)]
    pub fn blocks_all(&self, connector: usize, standing: usize) -> bool {
        matches!(codes::to_section(connector), Section::Declared(index) if self.0.blocks_all(index, codes::to_standing(standing)))
    }

    /// What a list shows of each of a connector's tools, by the tool's code: a [`codes::listing_mark`]
    /// for a person without a grant for it, and two bits higher the mark for one who has it.
    pub fn listing(&self, connector: usize, standing: usize) -> Vec<u8> {
        let standing = codes::to_standing(standing);
        let shows_in_lists = |place, most| self.0.clauses(place).take(most).any(Clause::ignores_call);
        // Code 1 is of the tools that the policy does not name, which inherit all that reaches them.
        let inherits_one = shows_in_lists(codes::to_place(connector, 1), usize::MAX);
        let marks_of = |place| {
            let is_settled = self.0.facts(place).is_none_or(|facts| {
                facts.pins.is_empty() && !inherits_one && !shows_in_lists(place, facts.clauses.len())
            });
            let mark = |grant| {
                codes::listing_mark(is_settled.then(|| self.0.judge(place, standing, grant, None).decision))
            };
            mark(Grant::Absent) | mark(Grant::Held) << 2
        };
        (0..)
            .map(|code| (code, codes::to_place(connector, code)))
            .take_while(|&(code, place)| code < 2 || self.0.facts(place).is_some())
            .map(|(_, place)| marks_of(place))
            .collect()
    }

    /// The code of the ranks' verdict.
    pub fn judge(
        &self,
        connector: usize,
        tool: usize,
        standing: usize,
        grant: u8,
        fingerprint: Option<String>,
    ) -> usize {
        let (place, standing, grant) =
            (codes::to_place(connector, tool), codes::to_standing(standing), codes::to_grant(grant));
        codes::from_verdict(self.0.judge(place, standing, grant, codes::to_fingerprint(fingerprint).as_ref()))
    }

    /// The code of the clause that decides a call which the ranks allow, or send for `approval`.
    /// `roles`, `args` and `history` are JSON, and what cannot be read is unknown.
    #[wasm_bindgen(js_name = decidingClause)]
    pub fn deciding_clause(
        &self,
        connector: usize,
        tool: usize,
        approval: bool,
        roles: &str,
        args: Option<String>,
        history: Option<String>,
    ) -> Result<usize, Refusal> {
        let roles = json::parse(roles)?;
        let (place, roles) = (codes::to_place(connector, tool), codes::to_roles(&roles).unwrap_or_default());
        let mut clause = None;
        self.with_call(args, history, &mut |call| {
            clause = self.0.deciding_clause(place, ranked(approval), &roles, call)
        });
        Ok(codes::from_clause(clause))
    }

    /// As `deciding_clause`, with no history, for the call in the first `length` bytes of the flat buffer.
    #[wasm_bindgen(js_name = decidingClauseOfFlatCall)]
    pub fn deciding_clause_of_flat_call(
        &self,
        connector: usize,
        tool: usize,
        approval: bool,
        length: usize,
    ) -> usize {
        flat_call::read(length, |roles, args| {
            let call = Call { args, ..Call::UNKNOWN };
            codes::from_clause(self.0.deciding_clause(
                codes::to_place(connector, tool),
                ranked(approval),
                roles,
                &call,
            ))
        })
    }

    /// The code of the condition that shows in this person's list of tools.
    #[wasm_bindgen(js_name = listingClause)]
    pub fn listing_clause(
        &self,
        connector: usize,
        tool: usize,
        approval: bool,
        roles: &str,
    ) -> Result<usize, Refusal> {
        let roles = json::parse(roles)?;
        let (place, roles) = (codes::to_place(connector, tool), codes::to_roles(&roles).unwrap_or_default());
        Ok(codes::from_clause(self.0.listing_clause(place, ranked(approval), &roles)))
    }

    /// The verdict of a call that the clause with this code decides.
    #[wasm_bindgen(js_name = clauseVerdict)]
    pub fn clause_verdict(&self, code: usize) -> JsValue {
        object(&codes::to_clause(code).and_then(|written| self.0.clause(written)).map(Clause::verdict))
    }

    /// The explanation as JSON. The parameters are those of [`codes::to_question`] and of `deciding_clause`.
    #[expect(clippy::too_many_arguments, reason = "An object would have to be read from JavaScript.")]
    pub fn explain(
        &self,
        connector: usize,
        tool: usize,
        roles: &str,
        grant: u8,
        fingerprint: Option<String>,
        args: Option<String>,
        history: Option<String>,
    ) -> Result<String, Refusal> {
        let roles = json::parse(roles)?;
        let question = codes::to_question(connector, tool, &roles, grant, fingerprint);
        let mut explanation = None;
        let ignored =
            self.with_call(args, history, &mut |call| explanation = Some(self.0.explain(&question, call)));
        if let (Some(explanation), Some(Issue { path, message, .. })) = (&mut explanation, ignored) {
            explanation.summary +=
                &format!(" The history counts as unknown, for a fault at /history{path}: {message}");
        }
        Ok(json::write(&explanation)?)
    }

    /// What a connector shares with a person, as JSON.
    pub fn shared(&self, id: &str, roles: &str) -> Result<String, Refusal> {
        Ok(json::write(&self.0.shared(id, &codes::to_roles(&json::parse(roles)?).unwrap_or_default()))?)
    }
}

impl Compiled {
    /// Returns the fault in the history, if it has one.
    fn with_call(
        &self,
        args: Option<String>,
        history: Option<String>,
        judge: &mut dyn FnMut(&Call),
    ) -> Option<Issue> {
        let args: Option<Json> = args.as_deref().and_then(|text| json::parse(text).ok());
        let call = Call { args: args.as_ref(), ..Call::UNKNOWN };
        let entries = history.as_deref().map(json::read::<Vec<HistoryEntry>>);
        match &entries {
            Some(Ok(entries)) => judge(&Call { evidence: &History::new(&self.0, entries), ..call }),
            _ => judge(&call),
        }
        entries?.err()
    }
}

fn ranked(approval: bool) -> Decision {
    if approval { Decision::Approval } else { Decision::Allow }
}

fn reads_of<'a>(clauses: &mut dyn Iterator<Item = Clause<'a>>) -> Reads<'a> {
    let mut reads = Reads::default();
    let (mut pointers, mut roles) = (FxHashSet::default(), FxHashSet::default());
    let mut add_pointer = |pointer: &'a Pointer| {
        if pointers.insert(pointer.as_str()) {
            let key_of = |step: &'a Step| if let Step::Key(key) = step { Some(key.as_str()) } else { None };
            reads.pointers.push(pointer.steps().iter().map(key_of).collect());
        }
    };
    for clause in clauses {
        reads.listing |= clause.ignores_call();
        if let Entry::Budget(budget) = clause.entry {
            reads.history = true;
            budget.sum.iter().for_each(&mut add_pointer);
        }
        for test in clause.tests() {
            match test {
                Test::Role { role } => {
                    reads.roles.extend(roles.insert(role.as_str()).then_some(role.as_str()))
                }
                Test::NotAfter { .. } | Test::After { .. } => reads.history = true,
                Test::Arg(test) => {
                    reads.history |= !test.from.is_empty();
                    add_pointer(&test.arg);
                }
            }
        }
    }
    reads
}

#[wasm_bindgen]
pub fn verdict(code: usize) -> JsValue {
    object(&codes::to_verdict(code))
}

#[wasm_bindgen]
pub fn fingerprint(tool: &str) -> Result<Option<String>, Refusal> {
    Ok(Fingerprint::of(&json::parse(tool)?)?.map(|fingerprint| fingerprint.as_str().to_owned()))
}

#[wasm_bindgen(js_name = isName)]
pub fn is_name(text: &str) -> bool {
    crate::name::is_name(text)
}
