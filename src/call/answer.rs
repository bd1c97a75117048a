//! What people do with approvals: find one, answer it, and revoke "Always allow".

use serde::{Deserialize, Serialize};

use super::approval::{Approval, ApprovalRefusal, ApprovalState};
use super::ledger::{Entry, Ledger, owner_in, owner_of, request_key};
use super::records::Records;
use super::request::CallIdentity;

/// One person's answer to one approval.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub installation: String,
    pub approval_id: String,
    pub by: String,
    pub roles: Vec<String>,
    pub approves: bool,
    /// "Always allow".
    #[serde(default)]
    pub remember: bool,
    pub reason: Option<String>,
    /// Whether the host's own check lets this person answer.
    pub permitted: bool,
    /// For the answer to a prompt: the call that it came with, which is the only one that it counts for.
    pub prompted_call: Option<CallIdentity>,
}

#[derive(Debug, Serialize)]
pub struct Answered {
    /// As it stands afterwards. Absent if there is no such approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<ApprovalRefusal>,
}

pub fn answer(answer: &Answer, records: &Records, now: f64) -> Answered {
    let owner = owner_in(&answer.approval_id).unwrap_or_default();
    let ledger = Ledger { records, installation: &answer.installation, owner, now };
    let Some(entry) = ledger.entry(&answer.approval_id) else {
        return Answered { approval: None, refusal: Some(ApprovalRefusal::ApprovalUnknown) };
    };
    if let Some(refusal) = refusal(&entry.approval, answer) {
        return Answered { approval: Some(entry.approval), refusal: Some(refusal) };
    }
    let before = &entry.approval;
    let approval = Approval {
        state: if answer.approves { ApprovalState::Approved } else { ApprovalState::Rejected },
        answered_by: Some(answer.by.clone()),
        answered_by_roles: answer.roles.clone(),
        rejection_reason: answer.reason.clone(),
        ..before.clone()
    };
    let declined_in_prompt = !answer.approves && answer.prompted_call.is_some();
    let next = Entry { approval, declined_in_prompt, ..entry.clone() };
    ledger.change(&entry, &next);
    if answer.approves && answer.remember {
        let mut remembered = ledger.remembered();
        remembered.person.clone_from(&before.person);
        remembered.builtins.retain(|name| *name != before.tool);
        remembered.builtins.push(before.tool.clone());
        ledger.save_remembered(&remembered);
    } else if before.state == ApprovalState::Approved && before.rememberable {
        // Withdrawing consent also ends "Always allow", or a repeat of the call would run unasked.
        forget(&ledger, &before.tool);
    }
    Answered { approval: Some(next.approval), refusal: None }
}

fn refusal(approval: &Approval, answer: &Answer) -> Option<ApprovalRefusal> {
    if answer.prompted_call.as_ref().is_some_and(|call| call.binding().as_ref() != Some(&approval.binding)) {
        return Some(ApprovalRefusal::ApprovalMismatch);
    }
    // The person who asked may always call it off.
    let calls_off = !answer.approves && answer.by == approval.person;
    if !(answer.permitted && (calls_off || approval.may_be_approved_by(&answer.by, &answer.roles))) {
        return Some(ApprovalRefusal::AnswerForbidden);
    }
    if answer.remember && !approval.rememberable {
        return Some(ApprovalRefusal::NotRememberable);
    }
    match approval.state {
        ApprovalState::Pending => None,
        // Consent can be withdrawn until it is used. A rejection cannot.
        ApprovalState::Approved if !answer.approves => None,
        ApprovalState::Expired => Some(ApprovalRefusal::ApprovalExpired),
        _ => Some(ApprovalRefusal::ApprovalAnswered),
    }
}

/// The newest approval for exactly this call, in any state.
pub fn find(call: &CallIdentity, records: &Records, now: f64) -> Option<Approval> {
    let (owner, binding) = (owner_of(&call.person), call.binding()?);
    let ledger = Ledger { records, installation: &call.installation, owner: &owner, now };
    let key = request_key(&owner, &call.connector, &call.tool, call.call_id.as_deref(), &binding);
    let link = ledger.links(&key, true).into_iter().find(|link| link.binding == binding)?;
    Some(ledger.entry(&link.id)?.approval)
}

/// Revokes "Always allow", and says whether the person had given it.
pub fn forget(ledger: &Ledger, builtin: &str) -> bool {
    let mut remembered = ledger.remembered();
    let Some(index) = remembered.builtins.iter().position(|name| name.as_str() == builtin) else {
        return false;
    };
    remembered.builtins.remove(index);
    ledger.save_remembered(&remembered);
    true
}
