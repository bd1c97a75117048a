//! The changes on one connector.

use super::cases::{Case, cases, unused_name};
use super::cause::Grounds;
use super::{
    Audience, CHANGED_CLASSES, Change, Diff, Shift, ToolChange, ToolName, Witness, WitnessTool, sentence,
};
use crate::analysis::inventory::Inventory;
use crate::analysis::opening::Opening::{Blocked, Closed, Open};
use crate::analysis::person::Person;
use crate::analysis::sweep::{Class, Classes};
use crate::decide::{Grant, Standing};
use crate::policy::Policy;
use crate::verdict::{Decision, Reason, Verdict};

/// Up to this many roles with the same change are reported one by one, each with its own rule.
const ROLES_APART: usize = 8;
/// Naming every role on every connector would make the result as large as their product.
const ROLES_NAMED: usize = 100;

/// Some people who all get the same decisions, and the one who stands for them.
struct People<'a, 'b> {
    audience: Audience,
    roles: &'b [&'a str],
    role_count: usize,
    witness_roles: &'b [&'a str],
    grant: Grant,
}

/// A case whose decision changes for some people.
type Changed = (usize, [Verdict; 2]);

pub struct Comparison<'a> {
    policies: [&'a Policy; 2],
    connector: &'a str,
    is_catalogued: bool,
    cases: Vec<Case<'a>>,
    /// For each case, whether it becomes blocked for someone, and whether it comes to need approval.
    tightened: Vec<[bool; 2]>,
    found: Diff<'a>,
}

impl<'a> Comparison<'a> {
    pub fn new(policies: [&'a Policy; 2], connector: &'a str, inventory: &'a Inventory) -> Self {
        let cases = cases(policies, connector, Some(inventory));
        let is_catalogued = inventory.shelf(connector).is_some();
        let tightened = vec![[false; 2]; cases.len()];
        Self { policies, connector, is_catalogued, cases, tightened, found: Diff::default() }
    }

    pub fn run(mut self, classes: &Classes<'a>) -> Diff<'a> {
        let nobody = People {
            audience: Audience::Everyone,
            roles: &[],
            role_count: 0,
            witness_roles: &[],
            grant: Grant::Absent,
        };
        let general = self.report(&nobody, &[]);

        for class in CHANGED_CLASSES {
            let (roles, count) = (classes.roles(class, ROLES_NAMED), classes.count(class));
            for roles in roles.chunks(if count > ROLES_APART { ROLES_NAMED } else { 1 }) {
                self.report_roles(
                    classes,
                    class,
                    roles,
                    if count > ROLES_APART { count } else { 1 },
                    &general,
                );
            }
        }

        let roles = classes.roles([Open, Open], ROLES_NAMED);
        let holders = People {
            audience: Audience::Access,
            roles: &roles,
            role_count: classes.count([Open, Open]),
            witness_roles: roles.get(..1).unwrap_or_default(),
            grant: if roles.is_empty() { Grant::Held } else { Grant::Absent },
        };
        self.report(&holders, &general);

        for (case, &[blocked, gated]) in self.cases.iter().zip(&self.tightened) {
            let Some(tool) = case.name.map(|name| ToolName { connector: self.connector, name }) else {
                continue;
            };
            for (applies, list) in
                [(blocked, &mut self.found.blocked_tools), (gated, &mut self.found.approval_tools)]
            {
                if applies && list.last() != Some(&tool) {
                    list.push(tool.clone());
                }
            }
        }
        self.found
    }

    fn report_roles(
        &mut self,
        classes: &Classes<'a>,
        class: Class,
        roles: &[&'a str],
        role_count: usize,
        general: &[Shift],
    ) {
        let first = roles.get(..1).unwrap_or_default();
        let people = People {
            audience: Audience::Role,
            roles,
            role_count,
            witness_roles: first,
            grant: Grant::Absent,
        };
        let alone = self.report(&people, general);
        let opens_when_unblocked = match class {
            [Closed, Blocked] => [Open, Closed],
            [Blocked, Closed] => [Closed, Open],
            _ => return,
        };
        let partner =
            classes.roles([Open, Open], 1).pop().or_else(|| classes.roles(opens_when_unblocked, 1).pop());
        let pair: Vec<_> = first.iter().copied().chain(partner).collect();
        let grant = if partner.is_some() { Grant::Absent } else { Grant::Held };
        self.report(
            &People { audience: Audience::RoleWithAccess, witness_roles: &pair, grant, ..people },
            &alone,
        );
    }

    /// Reports what changes for `people`, unless `told` says the same of a wider audience, and
    /// returns their shift on each case.
    fn report(&mut self, people: &People<'a, '_>, told: &[Shift]) -> Vec<Shift> {
        let standings = self.policies.map(|policy| policy.standing_of(self.connector, people.witness_roles));
        let mut shifts = Vec::with_capacity(self.cases.len());
        // Widenings, then narrowings; of each, those that pins cause come second.
        let mut kinds: [Vec<Changed>; 4] = Default::default();
        for (index, (case, tightened)) in self.cases.iter().zip(&mut self.tightened).enumerate() {
            let verdicts @ [before, after] = case.judge(self.policies, standings, people.grant);
            let shift = Shift { before: before.decision, after: after.decision };
            shifts.push(shift);
            if shift.before == shift.after {
                continue;
            }
            let narrows = shift.after > shift.before;
            let by_pin = verdicts.iter().any(|verdict| verdict.reason == Reason::DefinitionChanged);
            let is_real = if self.is_catalogued { case.in_catalog } else { !by_pin };
            tightened[0] |= is_real && shift.after == Decision::Block;
            tightened[1] |= is_real && shift.before == Decision::Allow && shift.after == Decision::Approval;
            if told.get(index) != Some(&shift)
                && let Some(kind) = kinds.get_mut(usize::from(narrows) * 2 + usize::from(by_pin))
            {
                kind.push((index, verdicts));
            }
        }
        for (kind, changed) in kinds.iter().enumerate() {
            let change = self.change(people, standings, changed, kind % 2 == 1);
            if kind < 2 { &mut self.found.widenings } else { &mut self.found.narrowings }.extend(change);
        }
        shifts
    }

    fn change(
        &self,
        people: &People<'a, '_>,
        standings: [Standing; 2],
        changed: &[Changed],
        by_pin: bool,
    ) -> Option<Change<'a>> {
        let changed =
            || changed.iter().filter_map(|&(index, verdicts)| Some((self.cases.get(index)?, verdicts)));
        let (example, verdicts) = changed().min_by_key(|(case, [before, after])| {
            let is_slight = before.decision == Decision::Approval || after.decision == Decision::Approval;
            (!case.is_replayable, !case.in_catalog, is_slight)
        })?;
        let mut grounds = Grounds::new(self.policies, standings);
        grounds.add(example, verdicts);

        let (mut tools, mut other_tools) = (Vec::<ToolChange>::new(), None);
        for (case, verdicts) in changed() {
            let [before, after] = verdicts.map(|verdict| verdict.decision);
            let Some(name) = case.name else {
                other_tools = Some(Shift { before, after });
                grounds.add(case, verdicts);
                continue;
            };
            if tools.last().is_some_and(|last| last.name == name) {
                continue;
            }
            tools.push(ToolChange {
                name,
                before,
                after,
                in_catalog: case.in_catalog,
                fingerprint: case.fingerprint,
            });
            if case.name != example.name {
                grounds.add(case, verdicts);
            }
        }

        let name = example.name.map_or_else(|| unused_name(&self.cases), str::to_owned);
        let grant = (people.grant == Grant::Held).then_some((self.connector, name.as_str()));
        let mut change = Change {
            summary: String::new(),
            audience: people.audience,
            roles: people.roles.to_vec(),
            role_count: people.role_count,
            connector: self.connector,
            tools,
            other_tools,
            by_pin,
            causes: grounds.causes,
            witness: Witness {
                identity: Person::example(people.witness_roles, grant),
                tool: WitnessTool { connector: self.connector, name },
                fingerprint: example.fingerprint,
                before: verdicts[0],
                after: verdicts[1],
            },
        };
        change.summary = sentence::of_change(&change, self.is_catalogued);
        Some(change)
    }
}
