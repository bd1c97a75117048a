//! The steps of a call, and the names and digests that they need.
//!
//! A step takes its request as JSON, and the fetched records as a JSON object of texts and nulls. It
//! gives `[outcome, effects]` as JSON.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use super::policy::Compiled;
use super::{Refusal, codes};
use crate::call::conversation::{Conversation, ConversationId, Pool, Words};
use crate::call::ledger::{self, Entry, Ledger};
use crate::call::records::{Records, decode};
use crate::call::request::Request;
use crate::call::usage::{self, Account};
use crate::call::{answer, judge};
use crate::condition::document::Budget;
use crate::json::{self, Json};
use crate::policy::document::ToolRef;

#[wasm_bindgen]
pub fn alias(connector: &str, tool: &str) -> String {
    crate::alias::alias(connector, tool)
}

/// A JSON text's canonical form.
#[wasm_bindgen]
pub fn canonical(text: &str) -> Result<String, Refusal> {
    Ok(json::canonical(&json::parse(text)?)?)
}

/// SHA-256 of any text.
#[wasm_bindgen(js_name = textDigest)]
pub fn text_digest(text: &str) -> String {
    json::digest(text)
}

fn step<Given: DeserializeOwned, Outcome: Serialize>(
    request: &str,
    fetched: &str,
    work: impl FnOnce(Given, &Records) -> Outcome,
) -> Result<String, Refusal> {
    let fetched = json::parse(fetched)?;
    let Json::Object(fields) = &fetched else { return Err(fetched.mismatch("an object").into()) };
    let records = Records::new(fields.iter().map(|(key, text)| (key.as_ref(), text.as_str())));
    let outcome = json::write(&work(json::read(request)?, &records))?;
    Ok(["[", &outcome, ",", &json::write(&records.into_effects())?, "]"].concat())
}

#[derive(Serialize)]
struct AccountReport<'a> {
    holder: &'a usage::Holder,
    used: String,
    max: f64,
    seconds: u32,
}

#[wasm_bindgen]
impl Compiled {
    /// The first four are as `explain` takes them. The fingerprint is in the request.
    #[wasm_bindgen(js_name = judgeCall)]
    #[expect(
        clippy::too_many_arguments,
        reason = "integers cross into the engine faster than fields of JSON"
    )]
    pub fn judge_call(
        &self,
        connector: usize,
        tool: usize,
        roles: &str,
        grant: u8,
        request: &str,
        args: Option<String>,
        fetched: &str,
        now: f64,
    ) -> Result<String, Refusal> {
        let (roles, args) = (json::parse(roles)?, args.as_deref().map(json::parse).transpose()?);
        step(request, fetched, |request: Request, records| {
            let question =
                codes::to_question(connector, tool, &roles, grant, request.call.fingerprint.clone());
            judge::judge(&self.0, &question, &request, args.as_ref(), records, now)
        })
    }

    #[wasm_bindgen(js_name = readsWords)]
    pub fn reads_words(&self) -> bool {
        self.0.reads_words()
    }

    /// A usage record as administrators see it, or `null` if it is empty or its budget is gone. `None` if it is damaged.
    #[wasm_bindgen(js_name = readUsage)]
    pub fn read_usage(&self, text: &str, now: f64) -> Option<String> {
        let Account { holder, usage } = decode(text)?;
        let is_its = |budget: &&Budget| budget.id == holder.id && budget.per == holder.per;
        let report = self.0.clause_lists(holder.floor).1.iter().find(is_its).map(|budget| AccountReport {
            holder: &holder,
            used: usage.total(now, budget.seconds).to_string(),
            max: budget.max.get(),
            seconds: budget.seconds,
        });
        json::write(&report.filter(|report| report.used != "0")).ok()
    }
}

#[wasm_bindgen(js_name = usageFolder)]
pub fn usage_folder(id: &str, floor: bool) -> String {
    usage::folder(id, floor)
}

#[wasm_bindgen(js_name = answerApproval)]
pub fn answer_approval(request: &str, fetched: &str, now: f64) -> Result<String, Refusal> {
    step(request, fetched, |given, records| answer::answer(&given, records, now))
}

#[wasm_bindgen(js_name = findApproval)]
pub fn find_approval(request: &str, fetched: &str, now: f64) -> Result<String, Refusal> {
    step(request, fetched, |call, records| answer::find(&call, records, now))
}

/// The request is the approval's id.
#[wasm_bindgen(js_name = restoreApproval)]
pub fn restore_approval(request: &str, fetched: &str, now: f64) -> Result<String, Refusal> {
    step(request, fetched, |id: String, records| {
        Ledger { records, installation: "", owner: ledger::owner_in(&id).unwrap_or_default(), now }
            .restore(&id);
    })
}

/// The request is the digest that stands for the person, and the built-in.
#[wasm_bindgen(js_name = forgetChoice)]
pub fn forget_choice(request: &str, fetched: &str, now: f64) -> Result<String, Refusal> {
    step(request, fetched, |(owner, builtin): (String, String), records| {
        answer::forget(&Ledger { records, installation: "", owner: &owner, now }, &builtin)
    })
}

/// `[entry, position, mayApprove]`, or `null` if it is no longer kept. `None` if the record is damaged.
/// `approver` is an id and then roles, as JSON.
#[wasm_bindgen(js_name = readApproval)]
pub fn read_approval(text: &str, approver: &str, now: f64) -> Option<String> {
    let approver: Vec<String> = json::read(approver).ok()?;
    let report = decode::<Entry>(text)?.at(now).map(|entry| {
        let may_approve =
            approver.split_first().is_some_and(|(id, roles)| entry.approval.may_be_approved_by(id, roles));
        let position = entry.position();
        (entry, position, may_approve)
    });
    json::write(&report).ok()
}

#[wasm_bindgen(js_name = listFilter)]
pub fn list_filter(person: Option<String>, connector: Option<String>, tool: Option<String>) -> String {
    ledger::list_filter(person.as_deref(), connector.as_deref(), tool.as_deref())
}

/// One thing that happens in a conversation, other than the start of a judged call.
#[derive(Deserialize)]
struct Happening {
    conversation: ConversationId,
    #[serde(default)]
    starts: bool,
    /// A tool that a provider may run unseen, which counts as started.
    offered: Option<ToolRef>,
    finished: Option<ToolRef>,
    pool: Option<Pool>,
}

/// `text` is the person's message, or the strings of the finished call's result. The outcome is
/// whether the conversation is known.
#[wasm_bindgen(js_name = noteInConversation)]
pub fn note_in_conversation(request: &str, text: &str, fetched: &str, now: f64) -> Result<String, Refusal> {
    step(request, fetched, |Happening { conversation: id, starts, offered, finished, pool }, records| {
        let mut conversation = Conversation::read(&id, records, now);
        let words = if records.is_incomplete() { Words::default() } else { Words::in_text(text) };
        match (offered, finished) {
            _ if starts => conversation.start(),
            (Some(tool), _) => conversation.begin(&tool, &Words::default()),
            (_, Some(tool)) => conversation.finish(&tool, &words, pool.unwrap_or(Pool::Other)),
            _ => conversation.hear(&words),
        }
        let is_known = conversation.calls().is_some();
        conversation.save();
        is_known
    })
}
