//! Every role against every tool.
//!
//! A role's decision on a tool depends only on how the role stands on the connector. So the table is
//! kept as two factors: three decisions for each tool, and a standing for each role and connector.
//! The few roles that a condition names are listed beside them as exceptions.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::clause_summary::{ClauseSummary, first_clauses, summaries};
use super::inventory::Inventory;
use super::opening::Opening;
use super::room::Room;
use crate::condition::Clause;
use crate::condition::document::Test;
use crate::decide::{Grant, Standing};
use crate::definition::Fingerprint;
use crate::issue::{Issue, IssueCode};
use crate::limits::JSON_BYTES;
use crate::name::BUILTIN;
use crate::policy::document::{Share, Target, is_default};
use crate::policy::{Place, Policy};
use crate::verdict::{Decision, Reason, RuleIndex};

/// The JSON around a role's name in one exception.
const EXCEPTION_BYTES: usize = 32;

/// A tool's decision for a person with one role and no grant, by the role's standing. It is what
/// their list of tools shows: a condition counts only if it applies whatever the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct ByStanding {
    /// Also what a person with no role gets.
    pub closed: Decision,
    /// Also what a person with a grant gets.
    pub open: Decision,
    pub blocked: Decision,
}

/// One tool in the access table.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ToolAccess<'a> {
    pub name: &'a str,
    /// False for a tool that only the policy or the host names.
    pub in_catalog: bool,
    pub decisions: ByStanding,
    /// The roles that escape a condition, and so get another decision than their standing gives.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", ts(as = "Option<Vec<RoleDecision>>", optional))]
    pub exceptions: Vec<RoleDecision<'a>>,
    /// Present if some calls can get a stricter decision, by their arguments or by what came before.
    #[serde(default, skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "schema", ts(as = "Option<bool>", optional))]
    pub conditional: bool,
    /// The conditions and budgets that name the tool, up to 100. Its connector's reach it too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", ts(as = "Option<Vec<ClauseSummary>>", optional))]
    pub conditions: Vec<ClauseSummary<'a>>,
}

/// What a person with one role and no grant gets.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct RoleDecision<'a> {
    pub role: &'a str,
    pub decision: Decision,
}

/// The counts of a connector's tools for a role that is among their `exceptions`.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct RoleCounts<'a> {
    pub role: &'a str,
    pub counts: DecisionCounts,
}

/// How many of a connector's tools get each decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct DecisionCounts {
    pub allow: usize,
    pub approval: usize,
    pub block: usize,
}

/// The counts of a connector's tools, by a role's standing.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct CountsByStanding {
    pub closed: DecisionCounts,
    pub open: DecisionCounts,
    pub blocked: DecisionCounts,
}

/// One connector's tools in the access table.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ConnectorTools<'a> {
    /// A connector's id, or `builtin`.
    pub id: &'a str,
    pub label: Option<&'a str>,
    /// False for a connector that only the catalog has. Its tools are blocked.
    pub declared: bool,
    /// The index of a global rule that blocks the whole connector, or `null`.
    pub global_block: Option<RuleIndex>,
    /// The catalog's tools, then any others that the policy names.
    pub tools: Vec<ToolAccess<'a>>,
    /// What every other tool gets, such as one added later.
    pub other_tools: ByStanding,
    /// As a tool's `exceptions`, for every other tool.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", ts(as = "Option<Vec<RoleDecision>>", optional))]
    pub other_exceptions: Vec<RoleDecision<'a>>,
    /// As a tool's `conditional`, for every other tool.
    #[serde(default, skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "schema", ts(as = "Option<bool>", optional))]
    pub other_conditional: bool,
    /// Of the catalog's tools or, if it has none of this connector, of those that the policy names.
    pub counts: CountsByStanding,
    /// In place of `counts`, for the roles that some tool has as an exception.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", ts(as = "Option<Vec<RoleCounts>>", optional))]
    pub role_counts: Vec<RoleCounts<'a>>,
    /// The conditions and budgets that reach all its tools: up to 100, and fewer in a very large table.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", ts(as = "Option<Vec<ClauseSummary>>", optional))]
    pub conditions: Vec<ClauseSummary<'a>>,
    /// What it offers besides tools, to people whose roles have it open.
    #[serde(default, skip_serializing_if = "<[Share]>::is_empty")]
    #[cfg_attr(feature = "schema", ts(as = "Option<Vec<Share>>", optional))]
    pub shares: &'a [Share],
}

/// The declared connectors, then those that only the catalog has, then any built-ins.
pub fn table<'a>(policy: &'a Policy, inventory: &'a Inventory) -> Result<Vec<ConnectorTools<'a>>, Issue> {
    let declared = policy
        .document
        .connectors
        .iter()
        .map(|connector| (connector.id.as_str(), connector.label.as_deref()));
    let seen = inventory.connectors.iter().map(|tools| tools.connector);
    let undeclared = seen.filter(|&id| id != BUILTIN && policy.connector_index(id).is_none());
    let has_builtins = !policy.builtins.list().is_empty() || inventory.tools_of(BUILTIN).is_some();
    let others = undeclared.chain(has_builtins.then_some(BUILTIN)).map(|id| (id, None));
    let (mut room, mut exception_bytes) = (Room::default(), 0);
    declared
        .chain(others)
        .map(|(id, label)| connector_tools(policy, inventory, id, label, &mut room, &mut exception_bytes))
        .collect()
}

fn connector_tools<'a>(
    policy: &'a Policy,
    inventory: &'a Inventory,
    id: &'a str,
    label: Option<&'a str>,
    room: &mut Room,
    exception_bytes: &mut usize,
) -> Result<ConnectorTools<'a>, Issue> {
    let seen = inventory.tools_of(id);
    let mut names = seen.map(|seen| seen.names.clone()).unwrap_or_default();
    let (catalogued, is_catalogued) = (names.len(), seen.is_some());
    names.extend(policy.listed_tools(id).into_iter().filter(|name| !seen.is_some_and(|seen| seen.has(name))));

    let tool_of = |(index, name)| {
        let place = policy.locate(id, name);
        let fingerprint = inventory.fingerprint(id, name, policy.pins(place));
        let access = tool_access(policy, id, place, fingerprint);
        count_exceptions(&access, exception_bytes)?;
        Ok(ToolAccess { name, in_catalog: index < catalogued, ..access })
    };
    let tools: Vec<_> = names.into_iter().enumerate().map(tool_of).collect::<Result<_, Issue>>()?;
    let (counts, role_counts) = count(
        policy,
        id,
        tools.get(..if is_catalogued { catalogued } else { tools.len() }).unwrap_or_default(),
    );
    let unlisted = policy.unlisted_place(id);
    let verdict = policy.judge(unlisted, Standing::System, Grant::Absent, None);
    // One clause on a category is repeated for each connector, so later connectors may list only one.
    let mut conditions = Vec::new();
    for clause in first_clauses(&mut policy.clauses(unlisted)) {
        if conditions.is_empty() {
            conditions.push(ClauseSummary::of(clause));
        } else {
            room.add(&mut conditions, || ClauseSummary::of(clause));
        }
    }
    let other = tool_access(policy, id, unlisted, None);
    count_exceptions(&other, exception_bytes)?;
    Ok(ConnectorTools {
        id,
        label,
        declared: unlisted != Place::UnknownConnector,
        global_block: verdict.rule.filter(|_| verdict.reason == Reason::GlobalBlock),
        tools,
        other_tools: other.decisions,
        other_exceptions: other.exceptions,
        other_conditional: other.conditional,
        counts,
        role_counts,
        conditions,
        shares: policy.connector(id).map_or(&[], |connector| &connector.shares),
    })
}

/// One condition can name 100 roles for every tool there is. A table without them all would be wrong, so it is refused.
fn count_exceptions(tool: &ToolAccess, bytes: &mut usize) -> Result<(), Issue> {
    *bytes += tool.exceptions.iter().map(|exception| exception.role.len() + EXCEPTION_BYTES).sum::<usize>();
    if *bytes <= JSON_BYTES {
        return Ok(());
    }
    let message = format!(
        "The table is past the limit of {} MiB of roles that escape conditions. Give a smaller catalog, or ask who can use one tool.",
        JSON_BYTES >> 20
    );
    Err(Issue::new(IssueCode::TooLarge, "", message))
}

/// All but the tool's name.
fn tool_access<'a>(
    policy: &'a Policy,
    connector: &str,
    place: Place,
    fingerprint: Option<&Fingerprint>,
) -> ToolAccess<'a> {
    let decision = |standing, roles: &[&str]| {
        policy
            .listed_verdict(place, policy.judge(place, standing, Grant::Absent, fingerprint), roles)
            .decision
    };
    let decisions = ByStanding {
        closed: decision(Standing::Closed, &[]),
        open: decision(Standing::System, &[]),
        blocked: decision(Standing::Blocked(0), &[]),
    };
    // A role gets less than others only if it escapes the strictest condition, so that one names it.
    let strictest = policy.listing_clause(place, Decision::Allow, &[]);
    let mut exceptions = Vec::<RoleDecision>::new();
    for test in strictest.map(Clause::tests).unwrap_or_default() {
        let Test::Role { role } = test else { continue };
        let standing = policy.standing_of(connector, &[role]);
        let own = decision(standing, &[role]);
        if own != decisions.of(Opening::of(standing))
            && policy.role_index(role).is_some()
            && exceptions.iter().all(|earlier| earlier.role != role.as_str())
        {
            exceptions.push(RoleDecision { role, decision: own });
        }
    }
    ToolAccess {
        name: "",
        in_catalog: false,
        decisions,
        exceptions,
        conditional: policy.clauses(place).any(|clause| !clause.ignores_call()),
        conditions: summaries(
            &mut policy.clauses(place).filter(|clause| matches!(clause.target(), Target::Tool { .. })),
        ),
    }
}

fn count<'a>(
    policy: &Policy,
    connector: &str,
    tools: &[ToolAccess<'a>],
) -> (CountsByStanding, Vec<RoleCounts<'a>>) {
    let mut counts = CountsByStanding::default();
    for ToolAccess { decisions, .. } in tools {
        *counts.closed.of(decisions.closed) += 1;
        *counts.open.of(decisions.open) += 1;
        *counts.blocked.of(decisions.blocked) += 1;
    }
    let (mut by_role, mut positions) = (Vec::new(), FxHashMap::<&str, usize>::default());
    for tool in tools {
        for &RoleDecision { role, decision } in &tool.exceptions {
            let opening = Opening::of(policy.standing_of(connector, &[role]));
            let position = *positions.entry(role).or_insert(by_role.len());
            if position == by_role.len() {
                by_role.push(RoleCounts {
                    role,
                    counts: if opening == Opening::Open { counts.open } else { counts.closed },
                });
            }
            if let Some(RoleCounts { counts, .. }) = by_role.get_mut(position) {
                *counts.of(tool.decisions.of(opening)) -= 1;
                *counts.of(decision) += 1;
            }
        }
    }
    (counts, by_role)
}

impl ByStanding {
    fn of(self, opening: Opening) -> Decision {
        match opening {
            Opening::Closed => self.closed,
            Opening::Open => self.open,
            Opening::Blocked => self.blocked,
        }
    }
}

impl DecisionCounts {
    fn of(&mut self, decision: Decision) -> &mut usize {
        match decision {
            Decision::Allow => &mut self.allow,
            Decision::Approval => &mut self.approval,
            Decision::Block => &mut self.block,
        }
    }
}

/// How each role stands on a connector, in the order of the roles, with the rule behind it.
pub fn standings(policy: &Policy, connector: &str) -> Vec<(Opening, Option<RuleIndex>)> {
    let index = policy.connector_index(connector);
    let of_role = |role| match index.map_or(Standing::Closed, |index| policy.standing(index, &[role])) {
        standing @ (Standing::Allowed(rule) | Standing::Blocked(rule)) => (Opening::of(standing), Some(rule)),
        standing => (Opening::of(standing), None),
    };
    (0..).take(policy.document.roles.len()).map(of_role).collect()
}
