//! One search: chooses a test to pass in each condition that must be escaped.

use super::draft::Draft;
use super::goal::{Check, ExampleCall, Goal};
use super::{Example, Inquiry, Searcher, steps_to_read};
use crate::condition::document::Test;
use crate::history::HistoryEntry;

pub struct Attempt<'a, 'b> {
    pub searcher: &'b Searcher<'a>,
    pub inquiry: &'b Inquiry<'a, 'b>,
    pub applying: &'b [Check<'a>],
    pub escaped: &'b [Check<'a>],
    pub spent: &'b [HistoryEntry],
}

impl<'a> Attempt<'a, '_> {
    pub fn start(&self) -> Option<Example<'a>> {
        let mut goals = Vec::new();
        for check in self.applying {
            goals.append(&mut check.goals(false));
        }
        let failing = goals.clone();
        for check in self.escaped {
            let mut ways = check.goals(true);
            self.searcher.spend(ways.len())?;
            if ways.len() == 1 {
                goals.append(&mut ways);
            } else if !ways.iter().any(|&way| self.draft(&[&failing[..], &[way]].concat()).is_some()) {
                // Finding this out only after each choice for the other conditions would take exponential time.
                return None;
            }
        }
        self.extend(&mut goals)
    }

    fn draft(&self, goals: &[Goal<'a>]) -> Option<Example<'a>> {
        let Self { searcher, spent, inquiry, .. } = *self;
        let draft = |is_known| {
            Draft { searcher, goals, spent, history: Vec::new(), is_known, words_used: 0 }.finish(inquiry)
        };
        // For a label that has no tools, only an unknown conversation fails `notAfter`.
        let fails_not_after = |goal: &Goal| !goal.passes && matches!(goal.test, Some(Test::NotAfter { .. }));
        draft(true).or_else(|| goals.iter().any(fails_not_after).then(|| draft(false))?)
    }

    fn extend(&self, goals: &mut Vec<Goal<'a>>) -> Option<Example<'a>> {
        let example = self.draft(goals)?;
        let ExampleCall { args, history } = &example.call;
        let history = history.as_deref();
        let steps_to_read = steps_to_read(args);
        let applies = |check: &Check| {
            self.searcher
                .spend((1 + check.clause.tests().len()) * steps_to_read + history.map_or(0, <[_]>::len));
            check.applies(&example.roles, args, history)
        };
        let obstacle = self.escaped.iter().find(|check| applies(check));
        let ways = obstacle.map(|check| check.goals(true)).unwrap_or_default();
        let is_chosen = |way: &Goal| {
            way.test.is_none_or(|test| {
                goals
                    .iter()
                    .any(|goal| goal.passes && goal.test.is_some_and(|chosen| std::ptr::eq(chosen, test)))
            })
        };
        if ways.iter().any(is_chosen) || !self.applying.iter().all(applies) {
            // The goals were met one by one, and not together.
            self.searcher.doubt();
            return None;
        }
        if obstacle.is_none() {
            return Some(example);
        }
        // A role comes last, so that the example is the plainest person's where it can be.
        for wants_role in [false, true] {
            for way in ways.iter().filter(|way| matches!(way.test, Some(Test::Role { .. })) == wants_role) {
                goals.push(*way);
                let found = self.extend(goals);
                goals.pop();
                if found.is_some() {
                    return found;
                }
            }
        }
        None
    }
}
