//! The five ranks, and the order among rules that match one tool.

use crate::policy::document::{Rule, Scope, Target};
use crate::verdict::{Decision, RuleIndex};

/// A rule's strength, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    GlobalBlock = 1,
    RoleBlock,
    GlobalApproval,
    RoleAllow,
    GlobalAllow,
}

impl Rank {
    pub fn of(rule: &Rule) -> Self {
        match (&rule.scope, rule.decision) {
            (Scope::Global, Decision::Block) => Self::GlobalBlock,
            // Validation refuses a role approval. Were one to get here, it would give least access.
            (Scope::Role(_), Decision::Block | Decision::Approval) => Self::RoleBlock,
            (Scope::Global, Decision::Approval) => Self::GlobalApproval,
            (Scope::Role(_), Decision::Allow) => Self::RoleAllow,
            (Scope::Global, Decision::Allow) => Self::GlobalAllow,
        }
    }
}

/// How much a target covers, narrowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breadth {
    Tool,
    Connector,
    Category,
}

/// A rule's place in line. The least one wins: by rank, then by breadth, then by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precedence {
    pub rank: Rank,
    pub breadth: Breadth,
    pub rule: RuleIndex,
}

impl Precedence {
    pub fn of(rule: &Rule, index: RuleIndex) -> Self {
        let breadth = match rule.target {
            Target::Tool { .. } => Breadth::Tool,
            Target::Connector { .. } => Breadth::Connector,
            Target::Category { .. } => Breadth::Category,
        };
        Self { rank: Rank::of(rule), breadth, rule: index }
    }
}

/// The winner of two rules, either of which may be absent.
pub fn best(one: Option<Precedence>, other: Option<Precedence>) -> Option<Precedence> {
    one.into_iter().chain(other).min()
}
