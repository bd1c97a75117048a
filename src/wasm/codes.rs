//! Integer forms of the values that cross the boundary on the hot path.
//!
//! A code that means nothing reads as the value that gives least access.

use crate::condition::{Clause, ClauseKind, ClauseRef};
use crate::decide::{Grant, Standing};
use crate::definition::Fingerprint;
use crate::json::Json;
use crate::policy::{Place, Section};
use crate::question::Question;
use crate::verdict::{Decision, Reason, Verdict};

/// A connector's code.
pub fn from_section(section: Section) -> usize {
    match section {
        Section::Invalid => 0,
        Section::Unknown => 1,
        Section::Builtin => 2,
        Section::Declared(connector) => connector + 3,
    }
}

pub fn to_section(connector: usize) -> Section {
    match connector {
        0 => Section::Invalid,
        1 => Section::Unknown,
        2 => Section::Builtin,
        _ => Section::Declared(connector - 3),
    }
}

/// A tool's code within its connector. It is 0 for what is no name.
pub fn tool_code(place: Place) -> usize {
    match place {
        Place::Invalid => 0,
        Place::UnknownBuiltin | Place::UnknownConnector => 1,
        Place::Builtin(index) => index + 2,
        Place::External { tool, .. } => tool + 1,
    }
}

pub fn to_place(connector: usize, tool: usize) -> Place {
    match (to_section(connector), tool) {
        (Section::Invalid, _) | (_, 0) => Place::Invalid,
        (Section::Unknown, _) => Place::UnknownConnector,
        (Section::Builtin, 1) => Place::UnknownBuiltin,
        (Section::Builtin, _) => Place::Builtin(tool - 2),
        (Section::Declared(connector), _) => Place::External { connector, tool: tool - 1 },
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

/// What a list does with a tool. `None` is for one whose pin or conditions must be asked each time.
pub fn listing_mark(decision: Option<Decision>) -> u8 {
    match decision {
        Some(Decision::Block) => 0,
        Some(Decision::Allow) => 1,
        None => 2,
        Some(Decision::Approval) => 3,
    }
}

/// It is 0 for no clause.
pub fn from_clause(clause: Option<Clause>) -> usize {
    clause.map_or(0, |clause| {
        (clause.index + 1) << 2 | (clause.kind() as usize) << 1 | usize::from(clause.floor)
    })
}

pub fn to_clause(code: usize) -> Option<ClauseRef> {
    let kind = if code & 2 == 0 { ClauseKind::Condition } else { ClauseKind::Budget };
    Some(ClauseRef { floor: code & 1 == 1, kind, index: (code >> 2).checked_sub(1)? })
}

pub fn to_fingerprint(text: Option<String>) -> Option<Fingerprint> {
    text?.try_into().ok()
}

/// Takes a list of names, or `null` for an identity that is not valid.
pub fn to_roles<'a>(roles: &'a Json) -> Option<Vec<&'a str>> {
    roles.as_list()?.iter().map(Json::as_str).collect()
}

/// Takes an `EngineQuestion` of `access.ts`, with its roles parsed.
pub fn to_question<'a>(
    connector: usize,
    tool: usize,
    roles: &'a Json,
    grant: u8,
    fingerprint: Option<String>,
) -> Question<'a> {
    Question {
        roles: to_roles(roles),
        grant: to_grant(grant),
        place: to_place(connector, tool),
        fingerprint: to_fingerprint(fingerprint),
    }
}
