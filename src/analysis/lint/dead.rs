//! Finds the rules that can go without changing any decision.
//!
//! A grant can open any tool, so a global rule lives if it changes what a tool gets once it is open:
//! the strictest of the global rules on it and, until a rule names it, `unreviewed`. A role rule
//! lives if it changes the role's standing on a connector where that matters.
//!
//! Where rules cover for each other, the narrower and the later is the dead one. A rule is called
//! dead only on grounds that hold whichever other dead rules are removed, so any of them can go.

use rustc_hash::FxHashMap;

use super::cover::{LARGE, Reach, groups};
use crate::decide::{Grant, Standing};
use crate::name::BUILTIN;
use crate::policy::document::{Rule, Scope};
use crate::policy::{Place, Policy, ToolFacts};
use crate::verdict::{Decision, RuleIndex};

/// Why a rule is dead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Death {
    /// A rule with the same scope and target is at least as strict.
    Twin(RuleIndex),
    /// Wherever it applies, so does a rule that is at least as strict, such as this one.
    Covered(RuleIndex),
    /// `unreviewed`, or a built-in's constant, gives the same.
    Default,
    GlobalAllow,
    SystemRole,
    /// No tool that it covers could be opened or closed by a role.
    NothingAtStake,
    UndeclaredBuiltin,
}

/// For each rule, why it is dead, or `None` if it is not.
pub fn dead_rules(policy: &Policy) -> Vec<Option<Death>> {
    let mut search =
        Search { policy, deaths: vec![None; policy.document.rules.len()], strictest: FxHashMap::default() };
    for (group, rules) in policy.groups.iter().map(|group| &group.rules).enumerate() {
        search.keep_strictest(group, rules);
    }
    let stakes: Vec<_> =
        (0..policy.connectors.len()).map(|connector| search.check_tools(connector)).collect();
    search.check_builtins();

    let mut members = vec![Vec::new(); policy.groups.len()];
    for (connector, facts) in policy.connectors.iter().enumerate() {
        for &group in &facts.groups {
            members.get_mut(group).into_iter().for_each(|members| members.push(connector));
        }
    }
    let large: Vec<_> =
        (0..).zip(&members).filter(|(_, members)| members.len() > LARGE).map(|(group, _)| group).collect();
    // The connectors' own groups come first, then `external`, then the other categories.
    let external = policy.connectors.len();
    for group in (0..policy.groups.len()).filter(|&group| group != external).chain([external]) {
        search.check_group(group, members.get(group).map_or(&[], Vec::as_slice), &stakes, &large);
    }
    search.deaths
}

/// What the rules on a connector's tools leave for broader rules to decide.
#[derive(Clone, Copy)]
struct Stake {
    /// The loosest decision that any of its tools would get with no broad global rule.
    loosest: Decision,
    /// Whether any tool can be used, and so a role block matters.
    has_usable: bool,
    /// Whether any such tool is outside the baseline, and so a role allow matters.
    has_closed: bool,
}

/// Stands for everyone where a role's index is expected.
const GLOBAL: usize = usize::MAX;

struct Search<'a> {
    policy: &'a Policy,
    deaths: Vec<Option<Death>>,
    /// The strictest living rule for each group and role.
    strictest: FxHashMap<(usize, usize), RuleIndex>,
}

impl<'a> Search<'a> {
    fn rule(&self, index: RuleIndex) -> Option<&'a Rule> {
        self.policy.document.rules.get(index)
    }

    fn decision(&self, index: RuleIndex) -> Decision {
        self.rule(index).map_or(Decision::Allow, |rule| rule.decision)
    }

    fn role(&self, index: RuleIndex) -> usize {
        match self.rule(index).map(|rule| &rule.scope) {
            Some(Scope::Role(role)) => self.policy.role_index(role).map_or(GLOBAL, |role| role as usize),
            _ => GLOBAL,
        }
    }

    fn bury(&mut self, index: RuleIndex, death: Death) {
        if let Some(slot) = self.deaths.get_mut(index) {
            *slot = Some(death);
        }
    }

    fn keep_strictest(&mut self, group: usize, rules: &[RuleIndex]) {
        for &index in rules {
            let key = (group, self.role(index));
            if self.strictest.get(&key).is_none_or(|&kept| self.decision(index) > self.decision(kept)) {
                self.strictest.insert(key, index);
            }
        }
        for &index in rules {
            if let Some(&kept) = self.strictest.get(&(group, self.role(index))).filter(|&&kept| kept != index)
            {
                self.bury(index, Death::Twin(kept));
            }
        }
    }

    /// Buries the twins among a tool's rules, and all of them if the tool fares the same whichever
    /// remain. Returns the loosest that the tool's own rules can then come to.
    fn check_tool(&mut self, tool: &ToolFacts, broad: Option<RuleIndex>, unnamed: Decision) -> Decision {
        let Some(&kept) = tool.rules.iter().rev().max_by_key(|&&index| self.decision(index)) else {
            return unnamed;
        };
        tool.rules
            .iter()
            .filter(|&&index| index != kept)
            .for_each(|&index| self.bury(index, Death::Twin(kept)));
        let floor = broad.map_or(Decision::Allow, |index| self.decision(index));
        let own = self.decision(kept);
        let loosest = tool.rules.iter().map(|&index| self.decision(index)).fold(unnamed, Decision::min);
        if floor.max(loosest) != floor.max(own).max(unnamed) {
            return own;
        }
        self.bury(
            kept,
            broad.filter(|_| floor >= own && floor > Decision::Allow).map_or(Death::Default, Death::Covered),
        );
        loosest
    }

    fn check_tools(&mut self, connector: usize) -> Stake {
        let policy = self.policy;
        let unreviewed =
            policy.document.connectors.get(connector).map_or(Decision::Allow, |entry| entry.unreviewed);
        let broad =
            policy.groups_of(connector).filter_map(|group| group.best_global).min().map(|best| best.rule);
        let mut stake = Stake { loosest: unreviewed, has_usable: false, has_closed: false };
        for (index, tool) in
            policy.connectors.get(connector).iter().flat_map(|facts| &facts.tools).enumerate()
        {
            stake.loosest = stake.loosest.min(self.check_tool(tool, broad, unreviewed));
            let place = Place::External { connector, tool: index };
            let is_usable = |grant| {
                policy.judge(place, Standing::Closed, grant, tool.pins.first()).decision != Decision::Block
            };
            if is_usable(Grant::Held) {
                stake.has_usable = true;
                stake.has_closed |= !is_usable(Grant::Absent);
            }
        }
        stake
    }

    fn check_builtins(&mut self) {
        let policy = self.policy;
        for (builtin, tool) in policy.builtins.list().iter().zip(&policy.builtin_facts) {
            self.check_tool(tool, None, builtin.decision);
        }
        for (index, rule) in policy.document.rules.iter().enumerate() {
            if super::tools::named_tool(rule)
                .is_some_and(|(connector, tool)| connector == BUILTIN && policy.builtins.get(tool).is_none())
            {
                self.bury(index, Death::UndeclaredBuiltin);
            }
        }
    }

    fn check_group(&mut self, group: usize, members: &[usize], stakes: &[Stake], large: &[usize]) {
        let policy = self.policy;
        let Some(rules) =
            policy.groups.get(group).map(|group| &group.rules).filter(|rules| !rules.is_empty())
        else {
            return;
        };
        let reach = |matters: &dyn Fn(&Stake) -> bool| {
            let connectors =
                members.iter().copied().filter(|&connector| stakes.get(connector).is_some_and(matters));
            Reach::new(policy, large, connectors.collect())
        };
        let (mut usable, mut closed) = (reach(&|stake| stake.has_usable), reach(&|stake| stake.has_closed));
        for &index in rules {
            let (role, decision) = (self.role(index), self.decision(index));
            if self.strictest.get(&(group, role)) != Some(&index) {
                continue;
            }
            // Out of the table, so that it does not cover for itself.
            self.strictest.remove(&(group, role));
            let is_system = policy.document.roles.get(role).is_some_and(|role| role.system);
            let cover = |reach: &mut Reach, if_empty| self.cover(reach, role, decision, if_empty);
            let death = match (role, decision) {
                (GLOBAL, Decision::Allow) => Some(Death::GlobalAllow),
                (GLOBAL, _) => cover(&mut reach(&|stake| stake.loosest < decision), Death::Default),
                (_, Decision::Allow) => {
                    cover(&mut closed, Death::NothingAtStake).or(is_system.then_some(Death::SystemRole))
                }
                _ => cover(&mut usable, Death::NothingAtStake),
            };
            match death {
                Some(death) => self.bury(index, death),
                None => drop(self.strictest.insert((group, role), index)),
            }
        }
    }

    /// `Some` if on each connector in reach the role has a living rule as strict as `decision`.
    fn cover(&self, reach: &mut Reach, role: usize, decision: Decision, if_empty: Death) -> Option<Death> {
        let in_group = |group: usize| {
            self.strictest.get(&(group, role)).copied().filter(|&rule| self.decision(rule) >= decision)
        };
        let Some(&first) = reach.connectors.first() else { return Some(if_empty) };
        let on_first = groups(self.policy, first).iter().filter_map(|&group| in_group(group));
        let example = on_first.max_by_key(|&rule| self.decision(rule))?;
        if !reach.is_covered(&|group| in_group(group).is_some()) {
            return None;
        }
        Some(Death::Covered(example))
    }
}
