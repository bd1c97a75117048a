//! The only Rust that knows JavaScript.
//!
//! No JavaScript value is ever read from here: a getter that threw through these frames would leak
//! stack. Inputs are integers and text. Results are integers on the hot path, and otherwise
//! JSON, since `JSON.parse` builds objects faster than calls from here could.

mod administration;
mod allocator;
mod analysis;
mod call;
mod catalog;
mod codes;
mod flat_call;
pub(crate) mod host;
mod policy;

use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::issue::Issue;
use crate::json;

/// Thrown to JavaScript as `[kind, issues]`, which tells it from a failure of the engine.
pub enum Refusal {
    /// Becomes a `PolicyError`.
    Policy(Vec<Issue>),
    /// Any other input is at fault. Becomes an `InputError`.
    Input(Issue),
    /// The same, with several faults.
    Inputs(Vec<Issue>),
}

impl From<Vec<Issue>> for Refusal {
    fn from(issues: Vec<Issue>) -> Self {
        Self::Policy(issues)
    }
}

impl From<Issue> for Refusal {
    fn from(issue: Issue) -> Self {
        Self::Input(issue)
    }
}

impl From<Refusal> for JsValue {
    fn from(refusal: Refusal) -> Self {
        let (kind, issues) = match refusal {
            Refusal::Policy(issues) => ("policy", issues),
            Refusal::Input(issue) => ("input", vec![issue]),
            Refusal::Inputs(issues) => ("input", issues),
        };
        host::pair(kind.into(), object(&issues))
    }
}

fn object<T: Serialize>(value: &T) -> JsValue {
    host::parse_json(&json::write(value).unwrap_or_else(|_| std::process::abort()))
}
