//! Makes up one call that meets a list of goals. This file finds its roles and its history.

use super::goal::{ExampleCall, Goal, select};
use super::{Example, Inquiry, Searcher, steps_to_read};
use crate::condition::document::Test;
use crate::history::HistoryEntry;
use crate::json::Json;

pub struct Draft<'a, 'b> {
    pub searcher: &'b Searcher<'a>,
    pub goals: &'b [Goal<'a>],
    /// The earlier calls that use up a budget that must apply.
    pub spent: &'b [HistoryEntry],
    /// What the goals met so far need to have happened.
    pub history: Vec<HistoryEntry>,
    /// False for an unknown conversation, in which no history counts.
    pub is_known: bool,
    pub words_used: usize,
}

impl<'a> Draft<'a, '_> {
    pub fn finish(mut self, inquiry: &Inquiry<'a, '_>) -> Option<Example<'a>> {
        self.searcher.spend(self.goals.len())?;
        let mut roles = inquiry.roles.to_vec();
        for goal in self.goals {
            if let Some(Test::Role { role }) = goal.test
                && goal.passes
                && !roles.contains(&role.as_str())
            {
                (inquiry.may_add_role)(role).then(|| roles.push(role))?;
            }
        }
        let no_args = Json::Object(Vec::new());
        for goal in self.goals.iter().filter(|goal| goal.steps().is_empty()) {
            if self.is_met(goal, &roles, &no_args, 0) {
                continue;
            }
            let (Test::After { label } | Test::NotAfter { label }) = goal.test? else { return None };
            let helps = |draft: &Self, start| draft.is_met(goal, &roles, &no_args, start);
            self.try_labelled(goal, label, None, &helps).then_some(())?;
        }
        let readers = select(self.goals, &|goal| !goal.steps().is_empty());
        let args = self.object(&readers, 0)?;
        let mut history = self.spent.to_vec();
        history.append(&mut self.history);
        let history = self.is_known.then_some(history);
        Some(Example { roles, call: ExampleCall { args, history }, is_certain: true })
    }

    /// Asks the engine, which sees only the history from `start` on. A budget that must not apply is
    /// taken to be unused, since old calls leave its window.
    pub fn is_met(&self, goal: &Goal, roles: &[&str], args: &Json, start: usize) -> bool {
        let history = match (goal.test, goal.passes) {
            (Some(_), _) => self.history.get(start..).unwrap_or_default(),
            (None, true) => &[],
            (None, false) => self.spent,
        };
        let is_known = self.is_known || goal.test.is_none();
        self.searcher.spend(steps_to_read(args) + history.len()).is_some()
            && goal.is_met(roles, args, is_known.then_some(history))
    }

    /// Adds to the history a call of some tool that has the label, if there is one that `helps`.
    pub fn try_labelled(
        &mut self,
        goal: &Goal<'a>,
        label: &str,
        result: Option<&Json<'static>>,
        helps: &dyn Fn(&Self, usize) -> bool,
    ) -> bool {
        let policy = goal.check.policy;
        let labels = policy.label_list(goal.check.clause.floor);
        self.searcher.spend(labels.len() / 64);
        for target in labels.iter().find(|own| own.id.as_str() == label).map_or(&[][..], |own| &own.targets) {
            for tool in self.searcher.tools_in(policy, target).iter().cloned() {
                // A call that failed has started without finishing, so it disturbs the fewest other goals.
                let call =
                    HistoryEntry::Call { tool, args: None, result: result.cloned(), failed: !goal.passes };
                if self.searcher.spend(1).is_none() {
                    return false;
                }
                if self.try_entry(call, helps) {
                    return true;
                }
            }
        }
        false
    }

    /// Adds an entry if it `helps`, and undoes no goal which needs something not to have happened.
    /// Entries never interfere otherwise, so no choice has to be taken back.
    pub fn try_entry(&mut self, entry: HistoryEntry, helps: &dyn Fn(&Self, usize) -> bool) -> bool {
        let start = self.history.len();
        self.history.push(entry);
        let holds = |goal: &Goal| match (goal.test, goal.passes) {
            (Some(Test::NotAfter { .. }), true) | (Some(Test::After { .. }), false) => {
                self.is_met(goal, &[], &Json::Null, start)
            }
            _ => true,
        };
        let is_kept = self.goals.iter().all(holds) && helps(self, start);
        self.history.truncate(start + usize::from(is_kept));
        is_kept
    }
}
