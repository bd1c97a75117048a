//! What a diff reports.

use serde::Serialize;

use crate::analysis::impact::Impact;
use crate::analysis::person::Person;
use crate::definition::Fingerprint;
use crate::verdict::{Decision, Reason, RuleIndex, Verdict};

/// Everything that differs between two policies, for any person and any tool.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Diff<'a> {
    /// Whether some valid identity gets a less strict decision on some tool.
    pub widens: bool,
    /// Whether some valid identity gets a stricter decision on some tool.
    pub narrows: bool,
    /// The whole in one sentence.
    pub summary: String,
    pub widenings: Vec<Change<'a>>,
    pub narrowings: Vec<Change<'a>>,
    /// The real tools that become blocked for someone. Without a catalog, those that a policy names.
    pub blocked_tools: Vec<ToolName<'a>>,
    /// Likewise, those that someone could use freely and that now need approval.
    pub approval_tools: Vec<ToolName<'a>>,
    /// Present if playbooks were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", ts(optional))]
    pub impact: Option<Impact<'a>>,
}

/// A tool by its two names, as `decide` takes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct ToolName<'a> {
    pub connector: &'a str,
    pub name: &'a str,
}

/// What one audience gains or loses on one connector.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Change<'a> {
    /// In plain words: "finance gains approvals: 11 tools, 1 needs approval".
    pub summary: String,
    pub audience: Audience,
    /// The audience's roles, or the first 100 of them. Having any one is enough.
    pub roles: Vec<&'a str>,
    pub role_count: usize,
    /// A connector's id, or `builtin`.
    pub connector: &'a str,
    /// The tools that change, of those that the catalog or either policy names.
    pub tools: Vec<ToolChange<'a>>,
    /// What happens to every other tool, such as one added later. `null` if nothing.
    pub other_tools: Option<Shift>,
    /// Whether pins cause the change, which then concerns only some definitions of its tools.
    pub by_pin: bool,
    /// What is responsible. The first cause is the witness's.
    pub causes: Vec<Cause>,
    pub witness: Witness<'a>,
}

/// Whom a change concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    /// People with no role and no grant, and so everyone whom no role blocks.
    Everyone,
    /// People who have the connector open both before and after: through `roles`, or a grant.
    Access,
    /// People with one of `roles`.
    Role,
    /// People with one of `roles` whose other role or grant opens the tool: a role block binds them too.
    RoleWithAccess,
}

/// A decision before and after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Shift {
    pub before: Decision,
    pub after: Decision,
}

/// One tool within a change.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ToolChange<'a> {
    pub name: &'a str,
    pub before: Decision,
    pub after: Decision,
    /// Whether the catalog has the tool, and if it is pinned, in the definition that changes.
    pub in_catalog: bool,
    /// For a pinned tool, a definition that changes. Absent if any that is not pinned does.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", ts(optional))]
    pub fingerprint: Option<&'a Fingerprint>,
}

/// One of the two policies in a diff.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Before,
    After,
}

/// A rule or a setting that applies in one policy and not in the other.
#[derive(Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Cause {
    /// The policy in which it applies.
    pub side: Side,
    /// The rule's index in that policy's `rules`, or `null` if the cause is no rule.
    pub rule: Option<RuleIndex>,
    /// The reason of the stricter verdict, which this cause brings or lifts.
    pub reason: Reason,
    /// The cause in one sentence.
    pub summary: String,
}

/// One person and one tool that show a change. `decide` gives these verdicts for them.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct Witness<'a> {
    /// At most two roles and one grant.
    pub identity: Person,
    pub tool: WitnessTool<'a>,
    /// The definition that a pinned tool must have, or `null` if the tool needs none.
    pub fingerprint: Option<&'a Fingerprint>,
    pub before: Verdict,
    pub after: Verdict,
}

/// A witness's tool. Its definition comes with it if the witness needs one that the catalog has.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct WitnessTool<'a> {
    pub connector: &'a str,
    /// Invented if the change concerns only tools that nobody has named.
    pub name: String,
}
