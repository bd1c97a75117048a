//! Searches for a call to which some conditions and budgets apply, and others do not.
//!
//! A condition applies when all its tests fail, and is escaped by passing any one. The search makes up a
//! call, asks the engine which condition still applies, and tries again with each test of that one. The
//! engine alone says what passes, and it checks every call that is returned as certain.

mod arguments;
mod attempt;
mod draft;
mod goal;
mod names;
mod strictness;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::attempt::Attempt;
use self::goal::nested;
pub use self::goal::{Check, ExampleCall, select};
use self::names::tool_ref;
pub use self::strictness::{Level, is_as_strict};
use crate::condition::document::{Approvers, Per, Test};
use crate::condition::pointer::{Pointer, Step};
use crate::history::HistoryEntry;
use crate::json::Json;
use crate::limits::{DIFF_STEPS, SEARCH_STEPS, WITNESS_CALLS};
use crate::name::Name;
use crate::policy::Policy;
use crate::policy::document::{Target, ToolRef};

/// So many other tools are tried as the ones that used up a budget.
const SPENDERS_TRIED: usize = 20;
const POINTER_BYTES_PER_STEP: usize = 64;
const VALUES_PER_STEP: usize = 8;

/// Who calls what.
pub struct Inquiry<'a, 'b> {
    pub connector: &'b str,
    pub tool: &'b str,
    pub roles: &'b [&'a str],
    /// Whether the person may have this role as well.
    pub may_add_role: &'b dyn Fn(&str) -> bool,
}

#[derive(Clone)]
pub struct Example<'a> {
    pub roles: Vec<&'a str>,
    pub call: ExampleCall,
    /// False if a call could be neither found nor ruled out. This one then shows nothing.
    pub is_certain: bool,
}

impl<'a> Example<'a> {
    pub fn unproved(roles: &[&'a str]) -> Self {
        Self { roles: roles.to_vec(), call: ExampleCall::default(), is_certain: false }
    }
}

/// A category, as one of the policies has it.
type Category = (*const Policy, Name);

/// The searches of one diff, which share a limit on their work.
pub struct Searcher<'a> {
    /// Before and after.
    policies: [&'a Policy; 2],
    new_word: OnceCell<String>,
    /// The tools that stand for each category.
    category_tools: RefCell<FxHashMap<Category, Rc<[ToolRef]>>>,
    /// Whether the first category has every tool of the second.
    inclusions: RefCell<FxHashMap<[Category; 2], bool>>,
    /// What one step counts for. It is more than 1 where long pointers make each test slow.
    step_weight: usize,
    steps_taken: Cell<usize>,
    /// The step at which the present search must stop.
    last_step: Cell<usize>,
    /// Whether the present search has passed over something that might have worked.
    has_doubt: Cell<bool>,
}

impl<'a> Searcher<'a> {
    pub fn new(policies: [&'a Policy; 2]) -> Self {
        Self {
            policies,
            new_word: OnceCell::new(),
            category_tools: RefCell::default(),
            inclusions: RefCell::default(),
            step_weight: 1 + longest_pointer(policies) / POINTER_BYTES_PER_STEP,
            steps_taken: Cell::new(0),
            last_step: Cell::new(0),
            has_doubt: Cell::new(false),
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps_taken.get() > DIFF_STEPS
    }

    /// Counts work. Returns `None` once the present search has done too much.
    pub fn spend(&self, steps: usize) -> Option<()> {
        self.steps_taken.set(self.steps_taken.get().saturating_add(steps.saturating_mul(self.step_weight)));
        if self.steps_taken.get() > self.last_step.get() {
            self.doubt();
            return None;
        }
        Some(())
    }

    fn doubt(&self) {
        self.has_doubt.set(true);
    }

    /// A call to which `strict` applies, and none of `others` that is as strict. `others` are the other
    /// policy's conditions and budgets for the tool.
    pub fn find_gap(
        &self,
        inquiry: &Inquiry<'a, '_>,
        strict: Check<'a>,
        others: &[Check<'a>],
    ) -> Option<Example<'a>> {
        if let Some(Approvers::Roles(roles)) = strict.clause.approvers() {
            self.spend(others.len() * roles.len() / 4);
        }
        let covering = select(others, &|other| is_as_strict(other.clause, strict.clause));
        self.find_escaping(inquiry, strict, &covering, others)
    }

    /// A call to which `strict` applies, and none of `covering`.
    pub fn find_escaping(
        &self,
        inquiry: &Inquiry<'a, '_>,
        strict: Check<'a>,
        covering: &[Check<'a>],
        preferred: &[Check<'a>],
    ) -> Option<Example<'a>> {
        self.begin();
        if self.spend(preferred.len()).is_some()
            && covering.iter().any(|&other| self.includes(other, strict))
            && !self.has_doubt.get()
        {
            return None;
        }
        let Some(budget) = strict.budget() else {
            return self.find_best(inquiry, &[strict], covering, preferred);
        };
        let proof = |spent: &[HistoryEntry]| {
            self.search(inquiry, &[strict], covering, spent).filter(|example| example.is_certain)
        };
        if let found @ Some(_) = proof(&[]) {
            return found;
        }
        // The budget may also have been just used up, by this tool or by another that it counts.
        let max = budget.max.get();
        let args = budget.sum.as_ref().map(|sum| nested(sum.steps(), sum.steps().len(), Json::Number(max)));
        let count = if args.is_some() { 1 } else { max as usize };
        let counted = self.tools_in(strict.policy, &budget.target);
        let mut tools = counted.get(..SPENDERS_TRIED).unwrap_or(&counted).to_vec();
        tools.extend(tool_ref(inquiry.connector, inquiry.tool));
        // Whoever judges the example has each of the tool's budgets add up its whole history.
        let reaching =
            |policy: &Policy| policy.clauses(policy.locate(inquiry.connector, inquiry.tool)).count();
        let steps_per_call = 1 + self.policies.map(reaching).iter().sum::<usize>() / 4;
        while let Some(tool) = tools.pop().filter(|_| count <= WITNESS_CALLS && !self.is_exhausted()) {
            self.spend(count * steps_per_call);
            let call = HistoryEntry::Call { tool, args: args.clone(), result: None, failed: false };
            if let found @ Some(_) = proof(&vec![call; count]) {
                return found;
            }
        }
        // A history has no times and no other people, so it cannot show every difference between budgets.
        Some(Example { is_certain: false, ..self.find(inquiry, &[], covering)? })
    }

    /// As [`Self::find`], but a call that also escapes all of `preferred` is the clearer example.
    pub fn find_best(
        &self,
        inquiry: &Inquiry<'a, '_>,
        applying: &[Check<'a>],
        escaped: &[Check<'a>],
        preferred: &[Check<'a>],
    ) -> Option<Example<'a>> {
        let best =
            (preferred.len() > escaped.len()).then(|| self.find(inquiry, applying, preferred)).flatten();
        best.filter(|example| example.is_certain).or_else(|| self.find(inquiry, applying, escaped))
    }

    /// A call to which every condition of `applying` applies, and none of `escaped`.
    pub fn find(
        &self,
        inquiry: &Inquiry<'a, '_>,
        applying: &[Check<'a>],
        escaped: &[Check<'a>],
    ) -> Option<Example<'a>> {
        self.search(inquiry, applying, escaped, &[])
    }

    fn begin(&self) {
        self.last_step.set(self.steps_taken.get().saturating_add(SEARCH_STEPS).min(DIFF_STEPS));
        self.has_doubt.set(false);
    }

    fn search(
        &self,
        inquiry: &Inquiry<'a, '_>,
        applying: &[Check<'a>],
        escaped: &[Check<'a>],
        spent: &[HistoryEntry],
    ) -> Option<Example<'a>> {
        self.begin();
        let attempt = Attempt { searcher: self, inquiry, applying, escaped, spent };
        attempt.start().or_else(|| self.has_doubt.get().then(|| Example::unproved(inquiry.roles)))
    }

    /// Whether `outer` plainly applies to every call that `inner` does.
    fn includes(&self, outer: Check<'a>, inner: Check<'a>) -> bool {
        let (wide, narrow) = match (outer.budget(), inner.budget()) {
            (Some(wide), Some(narrow)) => (wide, narrow),
            (None, _) => {
                return outer
                    .clause
                    .tests()
                    .iter()
                    .all(|test| labels_of(test).is_empty() && inner.clause.tests().contains(test));
            }
            _ => return false,
        };
        // Usage is stored by id and by `per`. So after an edit, only the same budget is sure to hold what
        // the earlier one was charged: another may be new, or may have counted other tools until now.
        let is_earlier = std::ptr::eq(outer.policy, self.policies[0]);
        (is_earlier
            || (outer.clause.floor, &wide.id, wide.per) == (inner.clause.floor, &narrow.id, narrow.per))
            && (wide.per == narrow.per || (wide.per, narrow.per) == (Per::Installation, Per::Person))
            && (wide.sum == narrow.sum && wide.max <= narrow.max && wide.seconds >= narrow.seconds)
            && self.has_every_tool((outer.policy, &wide.target), (inner.policy, &narrow.target))
    }

    fn has_every_tool(&self, (outer, wide): (&Policy, &Target), (inner, narrow): (&Policy, &Target)) -> bool {
        let compare = || self.tools_in(inner, narrow).iter().all(|tool| outer.covers(wide, tool));
        let (Target::Category { category: first }, Target::Category { category: second }) = (wide, narrow)
        else {
            return compare();
        };
        // Each of the category's connectors asks this again, and the answer reads them all.
        let key: [Category; 2] = [(outer, first.clone()), (inner, second.clone())];
        if let Some(&known) = self.inclusions.borrow().get(&key) {
            return known;
        }
        self.spend(self.tools_in(inner, narrow).len() / 4);
        let found = compare();
        if !self.has_doubt.get() {
            self.inclusions.borrow_mut().insert(key, found);
        }
        found
    }
}

/// A test looks at every key of each object on its way, for one that differs only in case.
fn steps_to_read(args: &Json) -> usize {
    fn values_in(value: &Json) -> usize {
        match value {
            Json::List(items) => items.iter().map(values_in).fold(1, usize::saturating_add),
            Json::Object(fields) => {
                fields.iter().map(|(_, field)| values_in(field)).fold(1, usize::saturating_add)
            }
            _ => 1,
        }
    }
    1 + values_in(args) / VALUES_PER_STEP
}

/// In bytes of its keys.
fn longest_pointer(policies: [&Policy; 2]) -> usize {
    let length = |pointer: &Pointer| -> usize {
        pointer.steps().iter().map(|step| if let Step::Key(key) = step { key.len() } else { 0 }).sum()
    };
    let mut longest = 0;
    for policy in policies {
        for (conditions, budgets) in [false, true].map(|floor| policy.clause_lists(floor)) {
            let tests = conditions.iter().flat_map(|condition| &condition.unless);
            let read =
                tests.filter_map(|test| if let Test::Arg(test) = test { Some(&test.arg) } else { None });
            let summed = budgets.iter().filter_map(|budget| budget.sum.as_ref());
            longest = read.chain(summed).map(length).fold(longest, usize::max);
        }
    }
    longest
}

/// The labels on which a test depends, and `person` if it names that source.
pub fn labels_of(test: &Test) -> &[Name] {
    match test {
        Test::Role { .. } => &[],
        Test::After { label } | Test::NotAfter { label } => std::slice::from_ref(label),
        Test::Arg(test) => &test.from,
    }
}
