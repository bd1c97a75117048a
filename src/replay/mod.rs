//! Judges recorded calls again under a draft, in order, to say what would have changed.
//!
//! A [`Replayer`] follows each call from its first event to its last. `trial` judges one event, and
//! `past` keeps what later calls depend on.

mod counted;
mod event;
mod past;
mod report;
mod trial;
mod unchanged;

use rustc_hash::FxHashSet;

pub use event::RecordedCall;
pub use report::Replay;

use self::counted::{CountedCalls, Occasion};
use self::past::{Past, Starts, account_key, window_ms};
use self::report::{Gap, Tally};
use self::trial::{Finding, Trial, place_of};
use self::unchanged::{labels_in, unchanged_clauses};
use crate::call::{DAY_MS, MINUTE_MS};
use crate::condition::document::{Budget, Per, Test};
use crate::condition::{ClauseRef, Entry};
use crate::issue::Issue;
use crate::json;
use crate::name::Name;
use crate::policy::Policy;
use crate::policy::document::ToolRef;
use crate::verdict::Decision;

/// Conversations, budgets' accounts and waiting calls that matter at one time.
const MOST_KEPT: usize = 2_000_000;
const FEWEST_CALLS_BETWEEN_TIDYING: usize = 10_000;

/// One replay under way. Each method takes the same draft.
#[derive(Debug, Default)]
pub struct Replayer {
    /// Earlier calls are taken as they happened, and are not counted.
    since: f64,
    /// Calls before this time may be missing.
    recorded_since: f64,
    /// The labels that `notAfter` and `after` name, each with whether it is the floor's.
    tested_labels: FxHashSet<(Name, bool)>,
    reads_conversations: bool,
    unchanged: FxHashSet<ClauseRef>,
    /// The digests of no arguments and of empty ones, which need no recording.
    empty_digests: [String; 2],
    past: Past,
    counted: CountedCalls,
    tally: Tally,
    calls_until_tidying: usize,
}

fn budgets(draft: &Policy) -> impl Iterator<Item = &Budget> {
    draft.floor.budgets.iter().chain(&draft.document.budgets)
}

impl Replayer {
    pub fn new(draft: &Policy, since: f64) -> Self {
        let mut replayer = Self {
            since,
            recorded_since: f64::NEG_INFINITY,
            reads_conversations: budgets(draft).any(|budget| budget.per == Per::Conversation),
            empty_digests: ["", "{}"].map(json::digest),
            ..Self::default()
        };
        for floor in [false, true] {
            for test in draft.clause_lists(floor).0.iter().flat_map(|condition| &condition.unless) {
                replayer.reads_conversations |= !labels_in(test).is_empty();
                if let Test::NotAfter { label } | Test::After { label } = test {
                    replayer.tested_labels.insert((label.clone(), floor));
                }
            }
        }
        replayer
    }

    /// How many milliseconds before a call another one can matter to it.
    pub fn look_back(&self, draft: &Policy) -> f64 {
        if self.reads_conversations {
            f64::INFINITY
        } else {
            budgets(draft).map(window_ms).fold(0.0, f64::max)
        }
    }

    /// Says that calls before this time may be missing.
    pub fn set_recorded_since(&mut self, time: f64) {
        self.recorded_since = self.recorded_since.max(time);
    }

    /// Says under which policy the next calls were recorded.
    pub fn set_recorded_under(&mut self, draft: &Policy, earlier: &Policy) {
        self.unchanged = unchanged_clauses(draft, earlier);
    }

    /// An administrator reset a budget's usage, for one person or for everyone.
    pub fn reset_usage(&mut self, draft: &Policy, id: &str, floor: bool, person: Option<&str>) {
        let index = draft.clause_lists(floor).1.iter().position(|budget| budget.id.as_str() == id);
        self.past.accounts.retain(|(of_floor, of_budget, (holder, _)), _| {
            (*of_floor, Some(*of_budget)) != (floor, index) || person.is_some_and(|person| person != holder)
        });
    }

    /// Takes the next event. They must come oldest first.
    pub fn add(&mut self, draft: &Policy, call: &RecordedCall) -> Result<(), Issue> {
        self.tidy(call.at)?;
        let is_in_range = call.at >= self.since;
        let occasion = if is_in_range { self.counted.occasion(call) } else { Occasion::Repeat };
        self.tally.calls += usize::from(occasion == Occasion::First);
        if call.is_beyond_policy() {
            return Ok(());
        }

        let is_empty = call.args_digest.as_ref().is_some_and(|digest| self.empty_digests.contains(digest));
        let parsed =
            call.args.as_deref().or(is_empty.then_some("{}")).and_then(|text| json::parse(text).ok());
        let args = call.args_digest.as_ref().map(|_| parsed.as_ref().ok_or(Gap::Arguments)).transpose();
        let place = draft.locate(&call.connector, &call.tool);
        let Past { conversations, accounts } = &mut self.past;
        let conversation = if self.reads_conversations { conversations.of(call) } else { None };

        let mut starts = if is_in_range { Starts::No } else { Starts::as_recorded(call) };
        let mut waits = false;
        if occasion != Occasion::Repeat {
            let trial = Trial {
                policy: draft,
                call,
                place,
                roles: &call.roles.iter().map(String::as_str).collect::<Vec<_>>(),
                args,
                conversation: conversation.as_deref(),
                accounts,
                unchanged: &self.unchanged,
                recorded_since: self.recorded_since,
            };
            let finding = trial.judge(draft);
            let is_changed = is_change(call, &finding, occasion);
            if is_changed {
                self.tally.add_change(draft, call, &finding);
            }
            starts = finding.starts;
            waits = !is_changed && starts == Starts::No;
        }
        if is_in_range {
            self.counted.note(call, waits);
        }

        if let Some(conversation) = conversation {
            let is_tested = |tool: &ToolRef| {
                self.tested_labels.iter().any(|(label, floor)| draft.has_label(label, *floor, tool))
            };
            conversation.note_call(call, call.tool_ref().filter(is_tested), starts);
        }
        if call.share.is_some() || starts == Starts::No && !call.ran() {
            return Ok(());
        }
        for clause in draft.clauses(place) {
            let Entry::Budget(budget) = clause.entry else { continue };
            let Some(key) = account_key(budget, clause.floor, clause.index, call) else { continue };
            let cost = if budget.sum.is_some() { args.ok() } else { Some(None) };
            let account = accounts.entry(key).or_default();
            account.charge(budget, cost.map(|args| budget.cost(args).amount), starts, call.at);
            account.has_diverged |= is_in_range
                && (starts != Starts::as_recorded(call) || !self.unchanged.contains(&place_of(clause)));
        }
        Ok(())
    }

    /// It waits for as many calls as there are things to look at, so the time for each call stays constant.
    fn tidy(&mut self, now: f64) -> Result<(), Issue> {
        self.calls_until_tidying = self.calls_until_tidying.saturating_sub(1);
        if self.calls_until_tidying > 0 {
            return Ok(());
        }
        let kept = self.past.forget(now) + self.counted.forget(now);
        self.calls_until_tidying = FEWEST_CALLS_BETWEEN_TIDYING.max(kept / 4);
        if kept <= MOST_KEPT {
            return Ok(());
        }
        let advice = "Replay an export of a shorter time.";
        Err(Issue::invalid(
            "",
            format!("More than {MOST_KEPT} conversations and budgets are in use at once. {advice}"),
        ))
    }

    pub fn into_report(self) -> Replay {
        self.tally.into_report()
    }
}

/// A call that comes back has been asked for either way, so all that can still change is whether it is blocked.
fn is_change(call: &RecordedCall, finding: &Finding, occasion: Occasion) -> bool {
    let differs = |would: Decision| match occasion {
        Occasion::Return => (would == Decision::Block) != (call.effect() == Decision::Block),
        _ => would != call.effect(),
    };
    differs(finding.least) || differs(finding.most)
}
