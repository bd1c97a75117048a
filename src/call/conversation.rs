//! What is stored about a conversation. None of it is text that anyone wrote.
//!
//! | Key | Holds |
//! |---|---|
//! | `conversation/DIGEST` | Which tools started and finished. It lapses with the conversation |
//! | `started/DIGEST` | That the host started it, so that a lapsed one cannot start again with a clean record |
//! | `word/DIGEST/DIGEST` | Who gave one word, or when the model wrote one stem, as a list of marks |
//!
//! A word's record is only ever appended to, so storing a result needs no read, and looking a word
//! up reads the same few records however long the conversation is. A mark tells its time by how many
//! stems the model had written by then.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::records::{Records, key_part};
use super::{DAY_MS, HOUR_MS, MINUTE_MS};
use crate::history::{Calls, Source, stem, text_words};
use crate::json;
use crate::policy::document::ToolRef;

pub(crate) const IDLE_MS: f64 = 30.0 * DAY_MS;
const STARTED_MS: f64 = 400.0 * DAY_MS;
/// For how long after its first use a conversation's results can vouch for words.
const WORDS_MS: f64 = 90.0 * DAY_MS;
/// Different tools in one conversation. Past it the conversation is unknown.
const TOOLS: usize = 5_000;
/// Different words of one message, result or set of arguments.
const WORDS_AT_ONCE: usize = 50_000;
/// Words of each [`Pool`] in one conversation, or in one day of a rolling one.
const WORDS_IN_POOL: usize = 200_000;

#[derive(Clone, Debug, Deserialize)]
pub struct ConversationId {
    pub person: String,
    /// The host's name for it. Without one, it is the person's last 24 hours.
    pub name: Option<String>,
}

/// Words are counted apart, so that a flood from an untrusted tool cannot crowd out trusted ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pool {
    Arguments,
    /// The person's messages, and the results of tools that vouch for words now.
    Trusted,
    /// Other results, which count if their tool gets such a label later.
    Other,
}

/// The different words of some text, as far as the limit.
#[derive(Debug, Default)]
pub struct Words {
    distinct: FxHashSet<String>,
    overflowed: bool,
}

impl Words {
    pub fn add(&mut self, word: &str) {
        if self.distinct.contains(word) {
            return;
        }
        if self.distinct.len() < WORDS_AT_ONCE {
            self.distinct.insert(word.to_owned());
        } else {
            self.overflowed = true;
        }
    }

    pub fn in_text(text: &str) -> Self {
        let mut found = Self::default();
        text_words(text, &mut |word| found.add(word));
        found
    }

    /// Stands for words that were not looked at.
    pub fn unread() -> Self {
        Self { overflowed: true, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct UsedTool {
    tool: ToolRef,
    /// Stands for the tool in a word's marks.
    number: usize,
    started_at: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    finished_at: Option<f64>,
    /// Whether it has finished since the conversation's last call started.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    just_finished: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct State {
    /// Calls are recorded before that too, so that starting late hides none.
    started: bool,
    created_at: f64,
    active_at: f64,
    tools: Vec<UsedTool>,
    tools_numbered: usize,
    /// The last time that a tool could not be recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    overflowed_at: Option<f64>,
    /// The last time that the model wrote words which were not recorded. A later result may echo them.
    #[serde(skip_serializing_if = "Option::is_none")]
    unrecorded_at: Option<f64>,
    /// By [`Pool`].
    word_counts: Vec<usize>,
    /// For a rolling conversation: the day that those counts are of.
    day: f64,
}

/// One conversation, for the length of one step.
pub struct Conversation<'a> {
    records: &'a Records<'a>,
    pub id: &'a ConversationId,
    pub key: String,
    now: f64,
    stored: State,
    state: State,
}

impl<'a> Conversation<'a> {
    pub fn read(id: &'a ConversationId, records: &'a Records<'a>, now: f64) -> Self {
        let parts: Vec<&str> = [id.person.as_str()].into_iter().chain(id.name.as_deref()).collect();
        let key = key_part(&parts);
        let stored: Option<State> = records.get(&["conversation/", &key].concat());
        let stored = stored.filter(|state| now < state.active_at + IDLE_MS).unwrap_or_default();
        let mut conversation = Self { records, id, key, now, state: stored.clone(), stored };
        if conversation.stored == State::default() {
            conversation.state.created_at = now;
        }
        if conversation.is_rolling() {
            conversation.roll();
        }
        conversation
    }

    fn is_rolling(&self) -> bool {
        self.id.name.is_none()
    }

    /// Whether its results can vouch. Later the model's first stems expire, and their echoes would pass.
    fn is_young(&self) -> bool {
        self.is_rolling() || self.now < self.state.created_at + WORDS_MS
    }

    /// Drops what is older than a day. Times are rounded, each in the direction that passes fewer tests.
    fn roll(&mut self) {
        let (state, cutoff) = (&mut self.state, self.now - DAY_MS);
        let still_counts = |time: &f64| *time + MINUTE_MS > cutoff;
        state.started = true;
        state.tools.retain(|used| still_counts(&used.started_at));
        for used in &mut state.tools {
            used.finished_at = used.finished_at.filter(|&time| time > cutoff);
        }
        state.overflowed_at = state.overflowed_at.filter(still_counts);
        state.unrecorded_at = state.unrecorded_at.filter(still_counts);
        let day = (self.now / DAY_MS).floor();
        if day > state.day {
            (state.day, state.word_counts) = (day, Vec::new());
        }
    }

    /// The time to note for something that happens again. It seldom moves, so most calls write nothing.
    fn renewed(&self, noted: Option<f64>) -> f64 {
        noted.filter(|&time| !self.is_rolling() || self.now < time + MINUTE_MS).unwrap_or(self.now)
    }

    /// `None` while the conversation is unknown.
    pub fn calls(&self) -> Option<Calls> {
        let tools = |wanted: fn(&&UsedTool) -> bool| {
            self.state.tools.iter().filter(wanted).map(|used| used.tool.clone()).collect()
        };
        (self.state.started && self.state.overflowed_at.is_none())
            .then(|| Calls { started: tools(|_| true), finished: tools(|used| used.finished_at.is_some()) })
    }

    /// A call's one event is stored before it runs, so the next call's event tells that it finished.
    pub fn just_finished(&self) -> Vec<ToolRef> {
        self.state.tools.iter().filter(|used| used.just_finished).map(|used| used.tool.clone()).collect()
    }

    /// Who vouches for a word.
    pub fn sources(&self, word: &str) -> Vec<Source> {
        let today = (self.now / DAY_MS).floor();
        let days = if self.is_rolling() { vec![today - 1.0, today] } else { vec![0.0] };
        let (mut sources, stem) = (Vec::new(), stem(word));
        // The time from which results may echo the model. Times start anew with each day's records.
        let mut echoes_from = usize::MAX;
        for day in days {
            if let Some((_, time)) = self.marks(day, true, &stem).next() {
                echoes_from = echoes_from.min(time);
            }
            for (author, time) in self.marks(day, false, word) {
                let source = match author {
                    "p" => Some(Source::Person),
                    _ => self.tool_of_mark(author).filter(|_| time < echoes_from),
                };
                sources.extend(source.filter(|source| !sources.contains(source)));
            }
            if echoes_from != usize::MAX {
                echoes_from = 0;
            }
        }
        sources
    }

    /// The author and the time of each mark, oldest first.
    fn marks(&self, day: f64, is_stem: bool, word: &str) -> impl Iterator<Item = (&'a str, usize)> {
        self.records.text(&self.word_key(day, is_stem, word)).split(['<', '>']).filter_map(|mark| {
            let (author, time) = mark.split_once('@')?;
            Some((author, time.parse().ok()?))
        })
    }

    fn tool_of_mark(&self, author: &str) -> Option<Source> {
        let (number, hour) = author.split_once(':')?;
        let (number, hour) = (number.parse::<usize>().ok()?, hour.parse::<usize>().ok()?);
        let used = self.state.tools.iter().find(|used| used.number == number)?;
        let is_recent =
            if self.is_rolling() { hour as f64 * HOUR_MS > self.now - DAY_MS } else { self.is_young() };
        is_recent.then(|| Source::Tool(used.tool.clone()))
    }

    /// One that has lapsed stays unknown.
    pub fn start(&mut self) {
        let key = ["started/", &self.key].concat();
        let noted: Option<f64> = self.records.get(&key);
        self.state.started |= noted.is_none();
        if noted.is_none_or(|time| self.now > time + DAY_MS) {
            self.records.put(key, &self.now, Some(self.now + STARTED_MS));
        }
    }

    /// The person wrote these words.
    pub fn hear(&mut self, words: &Words) {
        if !self.is_rolling() {
            self.mark(words, Pool::Trusted, "p");
        }
    }

    /// A call is about to run, with these stems in its arguments.
    pub fn begin(&mut self, tool: &ToolRef, words: &Words) {
        self.state.tools.iter_mut().for_each(|used| used.just_finished = false);
        let position = self.position_of(tool);
        let started_at =
            self.renewed(position.and_then(|index| Some(self.state.tools.get(index)?.started_at)));
        if let Some(used) = position.and_then(|index| self.state.tools.get_mut(index)) {
            used.started_at = started_at;
        } else if self.state.tools.len() < TOOLS {
            let number = self.state.tools_numbered;
            self.state.tools.push(UsedTool {
                tool: tool.clone(),
                number,
                started_at,
                finished_at: None,
                just_finished: false,
            });
            self.state.tools_numbered += 1;
        } else {
            self.state.overflowed_at = Some(self.renewed(self.state.overflowed_at));
        }
        if !self.mark(words, Pool::Arguments, "m") {
            self.state.unrecorded_at = Some(self.renewed(self.state.unrecorded_at));
        }
    }

    /// A call has finished well, with these words in its result.
    pub fn finish(&mut self, tool: &ToolRef, words: &Words, pool: Pool) {
        let Some(index) = self.position_of(tool) else { return };
        let finished_at = self.renewed(self.state.tools.get(index).and_then(|used| used.finished_at));
        let Some(used) = self.state.tools.get_mut(index) else { return };
        used.just_finished |= used.finished_at != Some(finished_at);
        used.finished_at = Some(finished_at);
        let number = used.number;
        if self.is_young() && self.state.unrecorded_at.is_none() {
            let hour = if self.is_rolling() { (self.now / HOUR_MS) as usize } else { 0 };
            self.mark(words, pool, &format!("{number}:{hour}"));
        }
    }

    /// Writes the conversation if anything about it has changed.
    pub fn save(mut self) {
        let has_changed = self.state != self.stored;
        if has_changed || self.now > self.state.active_at + MINUTE_MS {
            self.state.active_at = self.state.active_at.max(self.now);
            let kept_ms = if self.is_rolling() { 3.0 * DAY_MS } else { IDLE_MS };
            let key = ["conversation/", &self.key].concat();
            self.records.put(key, &self.state, Some(self.state.active_at + kept_ms));
        }
    }

    fn position_of(&self, tool: &ToolRef) -> Option<usize> {
        self.state.tools.iter().position(|used| used.tool == *tool)
    }

    /// Says whether every word was recorded.
    fn mark(&mut self, words: &Words, pool: Pool, author: &str) -> bool {
        self.state.word_counts.resize(3, 0);
        let Some(count) = self.state.word_counts.get_mut(pool as usize) else { return false };
        let taken = words.distinct.len().min(WORDS_IN_POOL.saturating_sub(*count));
        *count += taken;
        // A dry run's writes are dropped, and hashing many words takes time.
        if !self.records.is_incomplete() {
            let (day, expires_at) = if self.is_rolling() {
                (self.state.day, (self.state.day + 2.0) * DAY_MS)
            } else {
                (0.0, self.now + WORDS_MS)
            };
            let is_stem = pool == Pool::Arguments;
            let keys = words.distinct.iter().take(taken).map(|word| self.word_key(day, is_stem, word));
            let time = self.state.word_counts.get(Pool::Arguments as usize).unwrap_or(&0);
            // Only an author's first mark matters, so a word that is used again makes no record longer.
            let (mark, earlier_mark) = (format!("<{author}@{time}>"), format!("<{author}@"));
            self.records.append(keys.collect(), mark, earlier_mark, expires_at);
        }
        !words.overflowed && taken == words.distinct.len()
    }

    fn word_key(&self, day: f64, is_stem: bool, word: &str) -> String {
        let kind = if is_stem { "stem" } else { "word" };
        let mut digest = json::digest(&format!("{} {} {kind} {word}", self.key, day as usize));
        digest.truncate(32);
        ["word/", self.key.get(..12).unwrap_or_default(), "/", &digest].concat()
    }
}
