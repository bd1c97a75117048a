//! The path of one call: what is judged, and what is stored about it.
//!
//! Each step is a pure function of its request and of some stored [`records`]. It gives an outcome
//! and the writes that go with it, which the host commits only if those records are unchanged.
//! Start at [`judge`].

mod admit;
pub mod answer;
pub mod approval;
pub mod conversation;
pub mod judge;
pub mod ledger;
pub mod records;
pub mod request;
mod stored_history;
pub mod upgrade;
pub mod usage;

pub(crate) const MINUTE_MS: f64 = 60_000.0;
pub(crate) const HOUR_MS: f64 = 60.0 * MINUTE_MS;
pub(crate) const DAY_MS: f64 = 24.0 * HOUR_MS;
