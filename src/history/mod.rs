//! What came before a call: the evidence that `notAfter`, `after`, `from` and budgets read.
//!
//! The guard keeps it in a store, and [`History`] keeps it in memory. The rules that both follow are here.

mod echo;
mod plain;
mod usage;
mod word;

use serde::{Deserialize, Serialize};

pub use echo::{argument_stems, stem};
pub use plain::{History, HistoryEntry};
pub use usage::{Amount, Usage};
pub use word::{Source, is_word, result_words, text_words, words};

use crate::condition::document::Budget;
use crate::policy::document::ToolRef;

/// Answers an evaluation's questions about the past. What it does not know passes no test.
pub trait Evidence {
    /// `None` if the conversation is unknown.
    fn conversation(&self) -> Option<&Calls>;

    /// Who vouches for this word in the conversation. No result does once the model has written its [`stem`].
    fn sources(&self, word: &str) -> Vec<Source>;

    /// What has been charged to this budget of the policy or the floor. `None` if that is unknown.
    fn usage(&self, budget: &Budget, floor: bool) -> Option<Usage>;
}

/// The tools that a conversation has called, each once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Calls {
    pub started: Vec<ToolRef>,
    /// Those that have finished at least once without failing.
    pub finished: Vec<ToolRef>,
}

/// Knows nothing, so it gives the strictest answers.
pub struct Unknown;

impl Evidence for Unknown {
    fn conversation(&self) -> Option<&Calls> {
        None
    }

    fn sources(&self, _: &str) -> Vec<Source> {
        Vec::new()
    }

    fn usage(&self, _: &Budget, _: bool) -> Option<Usage> {
        None
    }
}
