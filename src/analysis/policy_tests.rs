//! Expected decisions, checked against a policy.

use serde::{Deserialize, Serialize};

use super::inventory::Inventory;
use super::listing::{at_entry, entries};
use super::person::Person;
use super::room::Room;
use super::words::{listed, shown};
use crate::condition::document::Test;
use crate::condition::{Call, Entry};
use crate::definition::Fingerprint;
use crate::explain::Explanation;
use crate::history::{History, HistoryEntry};
use crate::issue::{Issue, quote};
use crate::json::{self, Json};
use crate::name::Speller;
use crate::policy::{Place, Policy};
use crate::verdict::{CallVerdict, Decision, Reason};

/// An explanation reads every rule on the connector, so only this many failures get one.
const FAILURES_EXPLAINED: usize = 1_000;

/// The decision that one person must get on one tool, or on one call of it.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct PolicyTest {
    #[cfg_attr(feature = "schema", ts(optional), schemars(default, with = "String"))]
    pub name: Option<String>,
    #[cfg_attr(feature = "schema", ts(type = "import(\"../src/core/identity.js\").Identity"))]
    pub identity: Person,
    pub tool: TestedTool,
    /// The call's arguments. Without them, no test of an argument passes.
    #[cfg_attr(feature = "schema", ts(optional, type = "Record<string, unknown>"))]
    #[cfg_attr(feature = "schema", schemars(default, with = "serde_json::Map<String, serde_json::Value>"))]
    pub args: Option<Json<'static>>,
    /// What came before. Without it, the conversation and the budgets' usage are unknown.
    #[cfg_attr(feature = "schema", ts(optional), schemars(default, with = "Vec<HistoryEntry>"))]
    pub history: Option<Vec<HistoryEntry>>,
    pub expect: Decision,
    /// The reason that the verdict must give, if it matters.
    #[cfg_attr(feature = "schema", ts(optional), schemars(default, with = "Reason"))]
    pub reason: Option<Reason>,
    /// The condition or budget that must decide, if it matters.
    #[cfg_attr(feature = "schema", ts(optional), schemars(default, with = "String"))]
    pub id: Option<String>,
}

/// The tool in a policy test.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct TestedTool {
    pub connector: String,
    pub name: String,
    /// The definition to test a pinned tool with. By default the catalog's, or else an accepted one.
    #[cfg_attr(feature = "schema", ts(optional), schemars(default, with = "Fingerprint"))]
    pub fingerprint: Option<Fingerprint>,
}

/// The results of a list of policy tests.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct TestReport {
    pub passed: usize,
    pub failed: usize,
    /// In the order of the tests.
    pub results: Vec<TestResult>,
}

/// The result of one policy test.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct TestResult {
    /// The test's name, or else its person and tool.
    pub name: String,
    /// Where the test is in its file, as a JSON Pointer.
    pub path: String,
    pub passed: bool,
    pub expected: Decision,
    #[serde(rename = "expectedReason")]
    pub expected_reason: Option<Reason>,
    /// The condition or budget that the test expects to decide, if it names one.
    #[serde(rename = "expectedId", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", ts(optional), schemars(default, with = "String"))]
    pub expected_id: Option<String>,
    pub decision: Decision,
    pub reason: Reason,
    /// Why a failed test got its verdict. `null` for one that passed, and for the later ones of very many failures.
    pub explanation: Option<Explanation>,
    /// Signs that the test does not check what it means to, such as a role that is not declared.
    pub warnings: Vec<String>,
}

/// Runs a list of tests, bare or as `{ "version": 1, "tests": [...] }`.
pub fn run(policy: &Policy, inventory: &Inventory, root: &Json) -> Result<TestReport, Issue> {
    let (items, path) = entries(root, &["$schema", "version", "tests"])?;
    if items.is_empty() {
        return Err(Issue::invalid(&path, "There are no tests, so nothing could fail. Add one."));
    }
    let (mut report, mut speller) = (TestReport::default(), Speller::default());
    let mut explanations = Room::default();
    for (index, item) in items.iter().enumerate() {
        let test: PolicyTest = read_test(item).map_err(|issue| at_entry(issue, &path, index))?;
        let TestedTool { connector, name, fingerprint } = &test.tool;
        let pins = policy.pins(policy.locate(connector, name));
        let fingerprint = fingerprint.as_ref().or_else(|| inventory.fingerprint(connector, name, pins));
        let question = test.identity.question(policy, connector, name, fingerprint);
        let history = test.history.as_ref().map(|entries| History::new(policy, entries));
        let mut call = Call { args: test.args.as_ref(), ..Call::UNKNOWN };
        if let Some(history) = &history {
            call.evidence = history;
        }
        let verdict =
            policy.tighten(question.place, policy.decide(&question), &test.identity.role_names(), &call);
        let passed = verdict.decision == test.expect
            && test.reason.is_none_or(|reason| reason == verdict.reason)
            && test.id.as_deref().is_none_or(|id| verdict.id.as_deref() == Some(id));
        *if passed { &mut report.passed } else { &mut report.failed } += 1;
        let unnamed = || format!("{} on {} of {}", shown(&test.identity.id), shown(name), shown(connector));
        report.results.push(TestResult {
            name: test.name.clone().unwrap_or_else(unnamed),
            path: format!("{path}/{index}"),
            passed,
            expected: test.expect,
            expected_reason: test.reason,
            expected_id: test.id.clone(),
            decision: verdict.decision,
            reason: verdict.reason,
            explanation: (!passed && report.failed <= FAILURES_EXPLAINED)
                .then(|| explanations.admit(|| policy.explain(&question, &call)))
                .flatten(),
            warnings: warnings(policy, inventory, &test, &verdict, &mut speller),
        });
    }
    Ok(report)
}

fn read_test(item: &Json) -> Result<PolicyTest, Issue> {
    let test = item.read()?;
    item.get("args").map_or(Ok(()), check_arguments).map_err(|issue| issue.under("args"))?;
    Ok(test)
}

/// Arguments that a person typed. Any slip in their outline would fail every test, and so go unseen.
pub fn check_arguments(args: &Json) -> Result<(), Issue> {
    match args {
        Json::Object(_) => json::canonical(args).map(drop),
        _ => Err(args.mismatch("an object of arguments")),
    }
}

/// The field that the deciding condition or budget reads, and that the test leaves out.
fn missing_field(policy: &Policy, test: &PolicyTest, verdict: &CallVerdict) -> Option<&'static str> {
    let mut clauses = policy.clauses(policy.locate(&test.tool.connector, &test.tool.name));
    let clause =
        clauses.find(|clause| clause.floor == verdict.floor && Some(clause.id()) == verdict.id.as_ref())?;
    let (mut reads_args, mut reads_history) = match clause.entry {
        Entry::Budget(budget) => (budget.sum.is_some(), true),
        Entry::Condition(_) => (false, false),
    };
    for test in clause.tests() {
        reads_args |= matches!(test, Test::Arg(_));
        reads_history |= match test {
            Test::Arg(test) => !test.from.is_empty(),
            Test::After { .. } | Test::NotAfter { .. } => true,
            Test::Role { .. } => false,
        };
    }
    let args = (reads_args && test.args.is_none()).then_some("args");
    args.or((reads_history && test.history.is_none()).then_some("history"))
}

/// A mistyped name gives a block, so a test that expects one would pass whatever the rules say.
fn warnings(
    policy: &Policy,
    inventory: &Inventory,
    test: &PolicyTest,
    verdict: &CallVerdict,
    speller: &mut Speller,
) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut roles = test.identity.role_names();
    roles.retain(|role| policy.role_index(role).is_none());
    if !roles.is_empty() {
        warnings.push(format!(
            "The policy ignores roles that it does not declare: {}.",
            listed(&roles, roles.len())
        ));
    }
    if let (Some(id), Some(field)) = (&verdict.id, missing_field(policy, test, verdict)) {
        warnings.push(format!(
            r#"{} decides, and reads "{field}", which this test leaves out. Add it."#,
            quote(id)
        ));
    }
    let TestedTool { connector, name, .. } = &test.tool;
    if test.reason.is_none()
        && matches!(verdict.reason, Reason::UnknownConnector | Reason::UnknownBuiltin | Reason::ToolInvalid)
    {
        warnings.push(r#"No rule could open this tool, which the policy does not know. Correct its names, or state the "reason"."#.to_owned());
    } else {
        warnings.extend(near_miss(inventory, connector, name, speller));
    }
    // A mistyped call has no label and counts towards no budget. One warning of these is enough.
    let mut history = test.history.iter().flatten();
    warnings.extend(history.find_map(|entry| {
        let HistoryEntry::Call { tool, .. } = entry else { return None };
        match policy.locate(&tool.connector, &tool.tool) {
            Place::External { .. } | Place::Builtin(_) => {
                near_miss(inventory, &tool.connector, &tool.tool, speller)
            }
            _ => Some(format!(
                "The history has a call of {} of {}, which the policy does not know. Correct its names.",
                quote(&tool.tool),
                quote(&tool.connector)
            )),
        }
    }));
    warnings
}

fn near_miss(inventory: &Inventory, connector: &str, name: &str, speller: &mut Speller) -> Option<String> {
    let seen = inventory.tools_of(connector).filter(|seen| !seen.has(name))?;
    let near = speller.nearest(name, seen.names.iter().copied())?;
    Some(format!("The catalog has no tool {}. Did you mean {}?", quote(name), quote(near)))
}
