//! Integer forms of the values that cross the boundary on the hot path.
//!
//! A code that means nothing reads as the value that gives least access.

use crate::decide::{Grant, Standing};
use crate::policy::Place;
use crate::verdict::{Decision, Reason, Verdict};

/// A place is a cell in a table with one row for each connector, after row 0 for all else.
pub fn from_place(place: Place) -> (usize, usize) {
    match place {
        Place::Invalid => (0, 0),
        Place::UnknownBuiltin => (0, 1),
        Place::UnknownConnector => (0, 2),
        Place::Builtin(index) => (0, index + 3),
        Place::External { connector, tool } => (connector + 1, tool),
    }
}

pub fn to_place(row: usize, cell: usize) -> Place {
    match (row, cell) {
        (0, 0) => Place::Invalid,
        (0, 1) => Place::UnknownBuiltin,
        (0, 2) => Place::UnknownConnector,
        (0, _) => Place::Builtin(cell - 3),
        _ => Place::External { connector: row - 1, tool: cell },
    }
}

pub fn from_standing(standing: Standing) -> usize {
    match standing {
        Standing::Unidentified => 0,
        Standing::Closed => 1,
        Standing::System => 2,
        Standing::Allowed(rule) => rule << 3 | 3,
        Standing::Blocked(rule) => rule << 3 | 4,
    }
}

pub fn to_standing(code: usize) -> Standing {
    match code & 7 {
        1 => Standing::Closed,
        2 => Standing::System,
        3 => Standing::Allowed(code >> 3),
        4 => Standing::Blocked(code >> 3),
        _ => Standing::Unidentified,
    }
}

pub fn to_grant(code: u8) -> Grant {
    match code {
        0 => Grant::Absent,
        1 => Grant::Held,
        _ => Grant::Malformed,
    }
}

pub fn from_verdict(verdict: Verdict) -> usize {
    verdict.rule.map_or(0, |rule| rule + 1) << 8 | (verdict.reason as usize) << 2 | verdict.decision as usize
}

pub fn to_verdict(code: usize) -> Verdict {
    match (Decision::ALL.get(code & 3), Reason::ALL.get(code >> 2 & 63)) {
        (Some(&decision), Some(&reason)) => Verdict { decision, reason, rule: (code >> 8).checked_sub(1) },
        _ => Verdict::block(Reason::PolicyUnavailable),
    }
}
