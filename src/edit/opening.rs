//! Opening and closing a connector for a role.

use super::draft::{Draft, declared};
use crate::issue::{Issue, quote};
use crate::name::{EXTERNAL, Name};
use crate::policy::document::{Connector, Role, Rule, Scope, Target};
use crate::verdict::Decision;

impl Draft<'_> {
    fn pair(&mut self, role: &Name, connector: &Name, at: &str) -> Result<(Role, Connector), Issue> {
        let (_, role) = declared(&mut self.roles, "role", role, &format!("{at}/role"))?;
        let (_, connector) =
            declared(&mut self.connectors, "connector", connector, &format!("{at}/connector"))?;
        Ok((role, connector))
    }

    fn has_role_rule(&mut self, role: &Name, target: &Target, decision: Decision) -> bool {
        !self.same_as(&role_rule(role, target, decision)).is_empty()
    }

    pub fn open(&mut self, role: &Name, connector: &Name, at: &str) -> Result<(), Issue> {
        self.pair(role, connector, at)?;
        let target = Target::Connector { connector: connector.clone() };
        if self.has_role_rule(role, &target, Decision::Block) {
            return Err(Issue::invalid(
                at,
                "A rule blocks this connector for this role. Remove that rule first.",
            ));
        }
        self.add_rule(&role_rule(role, &target, Decision::Allow), at)
    }

    pub fn close(&mut self, id: &Name, connector: &Name, discard_notes: bool, at: &str) -> Result<(), Issue> {
        let (role, Connector { mut categories, .. }) = self.pair(id, connector, at)?;
        let own = Target::Connector { connector: connector.clone() };
        let allows = self.same_as(&role_rule(id, &own, Decision::Allow));
        self.drop_rules(&allows, discard_notes, at)?;

        // Success must mean that the role no longer opens the connector.
        categories.extend(Name::try_from(EXTERNAL.to_owned()));
        let mut blocked = self.has_role_rule(id, &own, Decision::Block);
        let mut opener = role.system.then(|| "it is a system role".to_owned());
        for category in categories {
            let cause = format!("it is allowed the category {}", quote(&category));
            let target = Target::Category { category };
            blocked |= self.has_role_rule(id, &target, Decision::Block);
            opener = self.has_role_rule(id, &target, Decision::Allow).then_some(cause).or(opener);
        }
        opener.filter(|_| !blocked).map_or(Ok(()), |cause| {
            let advice = "Change that first, or add a rule that blocks the role";
            Err(Issue::invalid(
                at,
                format!("The connector would stay open to this role, since {cause}. {advice}."),
            ))
        })
    }
}

fn role_rule(role: &Name, target: &Target, decision: Decision) -> Rule {
    Rule { scope: Scope::Role(role.clone()), target: target.clone(), decision, note: None }
}
