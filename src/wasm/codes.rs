//! Integer forms of the values that cross the boundary on the hot path.
//!
//! A code that means nothing reads as the value that gives least access.

use crate::decide::{Grant, Standing};
use crate::policy::{Place, Section};
use crate::verdict::{Decision, Reason, Verdict};

/// Places form a table, with a row for each section. Cell 0 of every row is for what is no name.
pub fn from_section(section: Section) -> usize {
    match section {
        Section::Invalid => 0,
        Section::Unknown => 1,
        Section::Builtin => 2,
        Section::Declared(connector) => connector + 3,
    }
}

pub fn to_section(row: usize) -> Section {
    match row {
        0 => Section::Invalid,
        1 => Section::Unknown,
        2 => Section::Builtin,
        _ => Section::Declared(row - 3),
    }
}

pub fn cell_of(place: Place) -> usize {
    match place {
        Place::Invalid => 0,
        Place::UnknownBuiltin | Place::UnknownConnector => 1,
        Place::Builtin(index) => index + 2,
        Place::External { tool, .. } => tool + 1,
    }
}

pub fn to_place(row: usize, cell: usize) -> Place {
    match (to_section(row), cell) {
        (Section::Invalid, _) | (_, 0) => Place::Invalid,
        (Section::Unknown, _) => Place::UnknownConnector,
        (Section::Builtin, 1) => Place::UnknownBuiltin,
        (Section::Builtin, _) => Place::Builtin(cell - 2),
        (Section::Declared(connector), _) => Place::External { connector, tool: cell - 1 },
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
