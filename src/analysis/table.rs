//! Every role against every tool.
//!
//! A role's decision on a tool depends only on how the role stands on the connector. So the table is
//! kept as two factors: three decisions for each tool, and a standing for each role and connector.

use serde::Serialize;

use super::inventory::Inventory;
use super::opening::Opening;
use crate::decide::{Grant, Standing};
use crate::definition::Fingerprint;
use crate::name::BUILTIN;
use crate::policy::{Place, Policy};
use crate::verdict::{Decision, Reason, RuleIndex};

/// A tool's decision for a person with one role and no grant, by the role's standing.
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
    /// Of the catalog's tools or, if it has none of this connector, of those that the policy names.
    pub counts: CountsByStanding,
}

/// The declared connectors, then those that only the catalog has, then any built-ins.
pub fn table<'a>(policy: &'a Policy, inventory: &'a Inventory) -> Vec<ConnectorTools<'a>> {
    let declared = policy
        .document
        .connectors
        .iter()
        .map(|connector| (connector.id.as_str(), connector.label.as_deref()));
    let seen = inventory.shelves.iter().map(|shelf| shelf.connector);
    let undeclared = seen.filter(|&id| id != BUILTIN && policy.connector_index(id).is_none());
    let has_builtins = !policy.builtins.list().is_empty() || inventory.shelf(BUILTIN).is_some();
    let others = undeclared.chain(has_builtins.then_some(BUILTIN)).map(|id| (id, None));
    declared.chain(others).map(|(id, label)| connector_tools(policy, inventory, id, label)).collect()
}

fn connector_tools<'a>(
    policy: &'a Policy,
    inventory: &'a Inventory,
    id: &'a str,
    label: Option<&'a str>,
) -> ConnectorTools<'a> {
    let shelf = inventory.shelf(id);
    let mut names = shelf.map(|shelf| shelf.tools.clone()).unwrap_or_default();
    let catalogued = names.len();
    names.extend(
        policy.listed_tools(id).into_iter().filter(|name| !shelf.is_some_and(|shelf| shelf.has(name))),
    );

    let mut counts = CountsByStanding::default();
    let mut tools = Vec::with_capacity(names.len());
    for (index, name) in names.into_iter().enumerate() {
        let place = policy.locate(id, name);
        let decisions = by_standing(policy, place, inventory.fingerprint(id, name, policy.pins(place)));
        if index < catalogued || shelf.is_none() {
            counts.closed.add(decisions.closed);
            counts.open.add(decisions.open);
            counts.blocked.add(decisions.blocked);
        }
        tools.push(ToolAccess { name, in_catalog: index < catalogued, decisions });
    }
    let unlisted = policy.unlisted_place(id);
    let verdict = policy.judge(unlisted, Standing::System, Grant::Absent, None);
    ConnectorTools {
        id,
        label,
        declared: unlisted != Place::UnknownConnector,
        global_block: verdict.rule.filter(|_| verdict.reason == Reason::GlobalBlock),
        tools,
        other_tools: by_standing(policy, unlisted, None),
        counts,
    }
}

fn by_standing(policy: &Policy, place: Place, fingerprint: Option<&Fingerprint>) -> ByStanding {
    let decision = |standing| policy.judge(place, standing, Grant::Absent, fingerprint).decision;
    ByStanding {
        closed: decision(Standing::Closed),
        open: decision(Standing::System),
        blocked: decision(Standing::Blocked(0)),
    }
}

impl DecisionCounts {
    fn add(&mut self, decision: Decision) {
        *match decision {
            Decision::Allow => &mut self.allow,
            Decision::Approval => &mut self.approval,
            Decision::Block => &mut self.block,
        } += 1;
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
