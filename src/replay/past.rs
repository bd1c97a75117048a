//! Conversations and budgets as they would have been under the draft.
//!
//! Nobody knows whether a call that newly needs approval would have got it, or whether one that never
//! ran would have finished. So each is kept twice: what surely happened, and what may have.

use rustc_hash::FxHashMap;

use super::event::RecordedCall;
use super::report::Gap;
use super::{DAY_MS, MINUTE_MS};
use crate::call::conversation::IDLE_MS;
use crate::condition::document::{Budget, Per};
use crate::history::{Amount, Calls, Usage};
use crate::policy::document::ToolRef;

/// Longer than a conversation may be idle, since messages keep a conversation alive and leave no event.
const KEPT_MS: f64 = 3.0 * IDLE_MS;

/// Whether a call would have started under the draft.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Starts {
    No,
    Maybe,
    Yes,
}

impl Starts {
    pub fn as_recorded(call: &RecordedCall) -> Self {
        if call.ran() { Self::Yes } else { Self::No }
    }
}

/// The latest times at which something surely happened, and may have.
#[derive(Clone, Copy, Debug, Default)]
struct Times {
    surely: Option<f64>,
    maybe: Option<f64>,
}

#[derive(Debug)]
struct UsedTool {
    tool: ToolRef,
    started: Times,
    finished: Times,
    /// Whether the draft may have stopped a call of it that really ran. The trail says that a tool
    /// has finished, and not which call of it.
    lost_a_call: bool,
}

#[derive(Debug, Default)]
pub struct Conversation {
    is_rolling: bool,
    first_seen_at: f64,
    active_at: f64,
    /// When a call last really started. What the next events call finished has finished since.
    last_start: f64,
    /// Only those that have a label which the draft tests.
    tools: Vec<UsedTool>,
    /// Whether an earlier event found it started.
    pub was_known: bool,
    /// Whether the draft has started or stopped a call in it otherwise than the trail has it.
    pub has_diverged: bool,
}

impl Conversation {
    /// Whether the trail holds all the calls that still count in it.
    pub fn is_whole(&self, recorded_since: f64, now: f64) -> bool {
        if self.is_rolling {
            now - DAY_MS - MINUTE_MS >= recorded_since
        } else {
            self.first_seen_at - IDLE_MS >= recorded_since
        }
    }

    /// The calls that pass the fewest tests, or the most. `is_current` is false if the event does not say what has finished.
    pub fn calls(&self, strictest: bool, is_current: bool, now: f64) -> Calls {
        let cutoff = if self.is_rolling { now - DAY_MS } else { f64::NEG_INFINITY };
        let surely = |times: Times| times.surely.is_some_and(|time| time > cutoff);
        // The guard rounds these times by up to a minute.
        let maybe = |times: Times| times.maybe.is_some_and(|time| time + MINUTE_MS > cutoff);
        let mut calls = Calls::default();
        for UsedTool { tool, started, finished, .. } in &self.tools {
            let (has_started, has_finished) = if strictest {
                (maybe(*started), surely(*started) && surely(*finished))
            } else {
                (surely(*started), maybe(*started) && (maybe(*finished) || !is_current))
            };
            calls.started.extend(has_started.then(|| tool.clone()));
            calls.finished.extend(has_finished.then(|| tool.clone()));
        }
        calls
    }

    /// `tested` is the call's tool, if it has a label that the draft tests.
    pub fn note_call(&mut self, call: &RecordedCall, tested: Option<ToolRef>, starts: Starts) {
        self.has_diverged |= starts != Starts::as_recorded(call);
        if call.ran() {
            self.last_start = call.at;
        }
        let Some(tool) = tested.filter(|_| call.ran() || starts != Starts::No) else { return };
        if !self.tools.iter().any(|used| used.tool == tool) {
            let (started, finished) = Default::default();
            self.tools.reserve_exact(1);
            self.tools.push(UsedTool { tool: tool.clone(), started, finished, lost_a_call: false });
        }
        let Some(used) = self.tools.iter_mut().find(|used| used.tool == tool) else { return };
        used.lost_a_call |= call.ran() && starts != Starts::Yes;
        if starts == Starts::Yes {
            used.started.surely = Some(call.at);
        }
        if starts != Starts::No {
            used.started.maybe = Some(call.at);
            if used.lost_a_call || !call.ran() {
                used.finished.maybe = Some(f64::INFINITY);
            }
        }
    }

    fn note_finished(&mut self, finished: &[ToolRef], now: f64) {
        for used in self.tools.iter_mut().filter(|used| finished.contains(&used.tool)) {
            if used.started.maybe.is_some() {
                used.finished.maybe = Some(used.finished.maybe.map_or(now, |time| time.max(now)));
            }
            if !used.lost_a_call {
                used.finished.surely = Some(self.last_start);
            }
        }
    }
}

/// One budget's usage by one person, conversation or installation.
#[derive(Debug, Default)]
pub struct Account {
    pub least: Usage,
    pub most: Usage,
    /// Why those two last came to differ.
    pub gap: Option<Gap>,
    /// Whether the draft has charged it otherwise than the guard did.
    pub has_diverged: bool,
    kept_until: f64,
}

impl Account {
    /// `cost` is `None` if the arguments that hold it were not recorded.
    pub fn charge(&mut self, budget: &Budget, cost: Option<Amount>, starts: Starts, now: f64) {
        self.kept_until = now + window_ms(budget);
        if starts == Starts::No {
            return;
        }
        self.most.charge(now, budget.seconds, cost.unwrap_or_else(|| Amount::limit(f64::MAX)));
        match (cost, starts) {
            (Some(cost), Starts::Yes) => self.least.charge(now, budget.seconds, cost),
            (Some(_), _) => self.gap = Some(Gap::EarlierCall),
            (None, _) => self.gap = Some(Gap::Arguments),
        }
    }
}

/// For how long a charge can count, since a window may round by a sixtieth.
pub fn window_ms(budget: &Budget) -> f64 {
    f64::from(budget.seconds) * 1000.0 * 61.0 / 60.0
}

/// A person, and the name of a conversation of theirs.
type Holder = (String, Option<String>);

/// A budget, as whether it is the floor's and its index, and whose usage of it is meant.
pub type AccountKey = (bool, usize, Holder);

/// `None` for a budget of each conversation, when the call named none.
pub fn account_key(budget: &Budget, floor: bool, index: usize, call: &RecordedCall) -> Option<AccountKey> {
    let holder = match budget.per {
        Per::Conversation => conversation_key(call)?,
        Per::Person => (call.person.clone(), None),
        Per::Installation => Holder::default(),
    };
    Some((floor, index, holder))
}

fn conversation_key(call: &RecordedCall) -> Option<Holder> {
    Some((call.person.clone(), call.conversation.as_ref()?.name.clone()))
}

#[derive(Debug, Default)]
pub struct Conversations(FxHashMap<Holder, Conversation>);

impl Conversations {
    /// The call's conversation, with what its event says of the calls before it.
    pub fn of(&mut self, call: &RecordedCall) -> Option<&mut Conversation> {
        let recorded = call.conversation.as_ref()?;
        let conversation = self.0.entry(conversation_key(call)?).or_insert_with(|| Conversation {
            is_rolling: recorded.name.is_none(),
            was_known: recorded.name.is_none(),
            first_seen_at: call.at,
            ..Conversation::default()
        });
        conversation.active_at = call.at;
        conversation.was_known = recorded.known.unwrap_or(conversation.was_known);
        conversation.note_finished(&recorded.finished, call.at);
        Some(conversation)
    }
}

#[derive(Debug, Default)]
pub struct Past {
    pub conversations: Conversations,
    pub accounts: FxHashMap<AccountKey, Account>,
}

impl Past {
    /// Drops what can no longer count, and says how much is left.
    pub fn forget(&mut self, now: f64) -> usize {
        self.conversations.0.retain(|_, conversation| {
            now < conversation.active_at + if conversation.is_rolling { 2.0 * DAY_MS } else { KEPT_MS }
        });
        self.accounts.retain(|_, account| now < account.kept_until);
        self.conversations.0.len() + self.accounts.len()
    }
}
