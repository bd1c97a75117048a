//! The decision. Read [`Policy::judge`] top to bottom beside the table in `docs/decision.md`.

use crate::definition::Fingerprint;
use crate::policy::{Group, Place, Policy, RoleIndex, ToolFacts};
use crate::rank::{Precedence, Rank};
use crate::verdict::{Decision, Reason, RuleIndex, Verdict};

/// What a person's roles come to on one connector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Standing {
    /// The identity is not valid, so it has no roles to read.
    Unidentified,
    Closed,
    System,
    Allowed(RuleIndex),
    Blocked(RuleIndex),
}

/// What a person's grants say of one tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grant {
    Absent,
    Held,
    Malformed,
}

impl Policy {
    /// `fingerprint` is that of the tool's present definition. Only a pinned tool needs one.
    pub fn judge(
        &self,
        place: Place,
        standing: Standing,
        grant: Grant,
        fingerprint: Option<&Fingerprint>,
    ) -> Verdict {
        if standing == Standing::Unidentified {
            return Verdict::block(Reason::IdentityInvalid);
        }
        match (place, self.facts(place)) {
            (Place::Invalid, _) => Verdict::block(Reason::ToolInvalid),
            (Place::UnknownBuiltin, _) => Verdict::block(Reason::UnknownBuiltin),
            (Place::Builtin(index), Some(tool)) => self.judge_builtin(index, tool),
            _ if !self.available => Verdict::block(Reason::PolicyUnavailable),
            (_, None) => Verdict::block(Reason::UnknownConnector),
            (_, Some(tool)) => judge_external(tool, standing, grant, fingerprint),
        }
    }

    fn judge_builtin(&self, index: usize, tool: &ToolFacts) -> Verdict {
        let builtin = self.builtins.list().get(index);
        let Some(builtin) = builtin.filter(|builtin| self.available || !builtin.tightenable) else {
            return Verdict::block(Reason::PolicyUnavailable);
        };
        // Validation lets no rule name a fixed built-in.
        restriction(tool)
            .filter(|verdict| verdict.decision > builtin.decision)
            .unwrap_or(Verdict::new(builtin.decision, Reason::Builtin))
    }

    /// Whether every tool of a connector is blocked for this standing, short of a grant.
    pub fn blocks_all(&self, connector: usize, standing: Standing) -> bool {
        let mut tools = self.connectors.get(connector).into_iter().flat_map(|facts| &facts.tools);
        tools.all(|tool| {
            judge_external(tool, standing, Grant::Absent, tool.pins.first()).decision == Decision::Block
        })
    }

    /// `roles` must be sorted.
    pub fn standing(&self, connector: usize, roles: &[RoleIndex]) -> Standing {
        let is_system =
            |&role: &RoleIndex| self.document.roles.get(role as usize).is_some_and(|role| role.system);
        match self.groups_of(connector).filter_map(|group| best_for(group, roles)).min() {
            Some(Precedence { rank: Rank::RoleAllow, rule, .. }) => Standing::Allowed(rule),
            Some(Precedence { rule, .. }) => Standing::Blocked(rule),
            None if roles.iter().any(is_system) => Standing::System,
            None => Standing::Closed,
        }
    }
}

fn judge_external(
    tool: &ToolFacts,
    standing: Standing,
    grant: Grant,
    fingerprint: Option<&Fingerprint>,
) -> Verdict {
    let restriction = restriction(tool);
    if let Some(verdict @ Verdict { decision: Decision::Block, .. }) = restriction {
        return verdict;
    }
    if let Standing::Blocked(rule) = standing {
        return Verdict::block(Reason::RoleBlock).by(rule);
    }
    let Some(opened) = opener(tool, standing, grant) else {
        return Verdict::block(if grant == Grant::Malformed {
            Reason::GrantsInvalid
        } else {
            Reason::ConnectorClosed
        });
    };
    if !tool.pins.is_empty() && !fingerprint.is_some_and(|present| tool.pins.contains(present)) {
        return Verdict::block(Reason::DefinitionChanged);
    }
    match (tool.unreviewed, restriction) {
        (Decision::Block, _) => Verdict::block(Reason::Unreviewed),
        (_, Some(approval)) => approval,
        (Decision::Approval, None) => Verdict::new(Decision::Approval, Reason::Unreviewed),
        (Decision::Allow, None) => opened,
    }
}

/// The global block or approval on a tool. A global allow never beats anything.
fn restriction(tool: &ToolFacts) -> Option<Verdict> {
    let Precedence { rank, rule, .. } = tool.best_global?;
    match rank {
        Rank::GlobalBlock => Some(Verdict::block(Reason::GlobalBlock).by(rule)),
        Rank::GlobalApproval => Some(Verdict::new(Decision::Approval, Reason::GlobalApproval).by(rule)),
        _ => None,
    }
}

fn opener(tool: &ToolFacts, standing: Standing, grant: Grant) -> Option<Verdict> {
    match (grant, standing) {
        (Grant::Held, _) => Some(Verdict::allow(Reason::Grant)),
        _ if tool.in_baseline => Some(Verdict::allow(Reason::Baseline)),
        (Grant::Absent, Standing::Allowed(rule)) => Some(Verdict::allow(Reason::RoleAllow).by(rule)),
        (Grant::Absent, Standing::System) => Some(Verdict::allow(Reason::SystemRole)),
        _ => None,
    }
}

/// Walks the shorter of the two sorted lists, so neither many roles nor many rules is slow.
fn best_for(group: &Group, roles: &[RoleIndex]) -> Option<Precedence> {
    let rules = &group.best_by_role;
    if rules.len() <= roles.len() {
        rules.iter().filter(|(role, _)| roles.binary_search(role).is_ok()).map(|&(_, rule)| rule).min()
    } else {
        let rule_of = |role| rules.get(rules.binary_search_by_key(role, |&(role, _)| role).ok()?);
        roles.iter().filter_map(rule_of).map(|&(_, rule)| rule).min()
    }
}
