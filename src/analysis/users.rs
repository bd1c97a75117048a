//! Who can use one tool.

use serde::Serialize;

use super::inventory::Inventory;
use super::words::listed;
use crate::decide::{Grant, Standing};
use crate::policy::{Place, Policy};
use crate::verdict::{Decision, RuleIndex, Verdict};

/// Who can use a tool: anyone whom one of these opens it to, and who has none of `blockedRoles`.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ToolUsers<'a> {
    /// The answer in one sentence.
    pub summary: String,
    /// The verdict for a person with no role and no grant.
    pub everyone: Verdict,
    /// The verdict for a person with a grant for the tool and no role.
    pub with_grant: Verdict,
    /// The roles that are enough by themselves, with or without approval.
    pub roles: Vec<RoleVerdict<'a>>,
    /// The roles that block the tool, whatever else a person has.
    pub blocked_roles: Vec<BlockedRole<'a>>,
}

/// The verdict for a person with one role and no grant.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct RoleVerdict<'a> {
    pub role: &'a str,
    pub verdict: Verdict,
}

/// A role that a rule blocks.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct BlockedRole<'a> {
    pub role: &'a str,
    /// The rule's index in `rules`.
    pub rule: RuleIndex,
}

pub fn who_can_use<'a>(
    policy: &'a Policy,
    inventory: &Inventory,
    connector: &str,
    tool: &str,
) -> ToolUsers<'a> {
    let place = policy.locate(connector, tool);
    let fingerprint = inventory.fingerprint(connector, tool, policy.pins(place));
    let judge = |standing, grant| policy.judge(place, standing, grant, fingerprint);
    let mut users = ToolUsers {
        summary: String::new(),
        everyone: judge(Standing::Closed, Grant::Absent),
        with_grant: judge(Standing::Closed, Grant::Held),
        roles: Vec::new(),
        blocked_roles: Vec::new(),
    };
    for (index, role) in (0..).zip(&policy.document.roles) {
        let standing = match place {
            Place::External { connector, .. } => policy.standing(connector, &[index]),
            _ => Standing::Closed,
        };
        let verdict = judge(standing, Grant::Absent);
        if let Standing::Blocked(rule) = standing {
            users.blocked_roles.push(BlockedRole { role: &role.id, rule });
        } else if verdict.decision != Decision::Block {
            users.roles.push(RoleVerdict { role: &role.id, verdict });
        }
    }
    ToolUsers { summary: summary(policy, &users), ..users }
}

fn summary(policy: &Policy, users: &ToolUsers) -> String {
    let approval = match users.with_grant.decision {
        Decision::Block => return format!("Nobody can use it. {}", policy.summary(users.with_grant)),
        Decision::Approval => ", with approval",
        Decision::Allow => "",
    };
    let roles: Vec<_> = users.roles.iter().map(|entry| entry.role).collect();
    let who = match (users.everyone.decision, roles.len()) {
        (Decision::Block, 0) => "Only people with a grant".to_owned(),
        (Decision::Block, count) => format!("{}, and anyone with a grant,", listed(&roles, count)),
        _ => "Everyone".to_owned(),
    };
    let blocked: Vec<_> = users.blocked_roles.iter().map(|entry| entry.role).collect();
    match blocked.len() {
        0 => format!("{who} can use it{approval}."),
        count => format!("{who} can use it{approval}. It is blocked for {}.", listed(&blocked, count)),
    }
}
