//! Sorts the roles of two policies into classes, connector by connector, by how each role stands
//! before and after.
//!
//! Connectors share most of their role rules through categories. Visiting them in the order of
//! their largest groups, and undoing only what the next one lacks, applies a shared group once
//! where a loop over roles and connectors would apply it for each.

use super::opening::Opening;
use crate::decide::Standing;
use crate::order::sorted;
use crate::policy::Policy;

/// How a role stands before and after.
pub type Class = [Opening; 2];

/// What one connector, one category or the system flag does to some roles on one side.
struct Layer {
    side: usize,
    openings: Vec<(usize, Opening)>,
}

#[derive(Clone)]
struct RoleSet {
    count: usize,
    bits: Vec<u64>,
}

/// The roles of both policies, by class, on one connector.
pub struct Classes<'a> {
    names: Vec<&'a str>,
    class_of: Vec<Class>,
    sets: Vec<RoleSet>,
}

fn slot([before, after]: Class) -> usize {
    before as usize * 3 + after as usize
}

impl<'a> Classes<'a> {
    fn new(names: Vec<&'a str>) -> Self {
        let mut classes = Self {
            class_of: vec![[Opening::Closed; 2]; names.len()],
            sets: vec![RoleSet { count: 0, bits: vec![0; names.len().div_ceil(64)] }; 9],
            names,
        };
        (0..classes.names.len()).for_each(|role| classes.toggle([Opening::Closed; 2], role));
        classes
    }

    pub fn count(&self, class: Class) -> usize {
        self.sets.get(slot(class)).map_or(0, |set| set.count)
    }

    /// The first roles of a class, in the order declared.
    pub fn roles(&self, class: Class, most: usize) -> Vec<&'a str> {
        let (mut roles, most) = (Vec::new(), most.min(self.count(class)));
        for (position, &word) in self.sets.get(slot(class)).iter().flat_map(|set| &set.bits).enumerate() {
            let mut left = word;
            while left != 0 && roles.len() < most {
                roles.extend(self.names.get(position * 64 + left.trailing_zeros() as usize));
                left &= left - 1;
            }
            if roles.len() == most {
                break;
            }
        }
        roles
    }

    fn toggle(&mut self, class: Class, role: usize) {
        if let Some(set) = self.sets.get_mut(slot(class))
            && let Some(word) = set.bits.get_mut(role / 64)
        {
            *word ^= 1 << (role % 64);
            set.count = if *word >> (role % 64) & 1 == 1 { set.count + 1 } else { set.count - 1 };
        }
    }

    fn assign(&mut self, role: usize, class: Class) {
        if let Some(old) = self.class_of.get_mut(role).map(|old| std::mem::replace(old, class)) {
            self.toggle(old, role);
            self.toggle(class, role);
        }
    }

    fn apply(&mut self, layer: &Layer, undo: &mut Vec<(usize, Class)>) {
        for &(role, opening) in &layer.openings {
            let Some(&old) = self.class_of.get(role) else { continue };
            let mut class = old;
            if let Some(side) = class.get_mut(layer.side).filter(|side| **side < opening) {
                *side = opening;
                undo.push((role, old));
                self.assign(role, class);
            }
        }
    }
}

/// Calls `visit` once for each of `connectors`, in no set order, with its index there. Every role
/// is closed on a side that does not declare the connector.
pub fn sweep<'a>(policies: [&'a Policy; 2], connectors: &[&str], visit: &mut dyn FnMut(usize, &Classes<'a>)) {
    let mut names = Vec::new();
    let mut layers = Vec::new();
    // Each connector's layers, as (how much lighter than the heaviest possible, layer).
    let mut paths: Vec<(Vec<(usize, usize)>, usize)> =
        (0..connectors.len()).map(|index| (Vec::new(), index)).collect();
    for (side, policy) in policies.into_iter().enumerate() {
        let first = layers.len();
        add_layers(&mut layers, side, policy, &number_roles(&mut names, policies[0], policy));
        for ((path, _), connector) in paths.iter_mut().zip(connectors) {
            let Some(facts) =
                policy.connector_index(connector).and_then(|index| policy.connectors.get(index))
            else {
                continue;
            };
            for layer in facts.groups.iter().map(|group| first + 1 + group).chain([first]) {
                let weight = layers.get(layer).map_or(0, |layer| layer.openings.len());
                path.extend((weight > 0).then_some((usize::MAX - weight, layer)));
            }
        }
    }
    paths.iter_mut().for_each(|(path, _)| *path = sorted(std::mem::take(path)));
    let paths = sorted(paths);

    let mut classes = Classes::new(names);
    let (mut undo, mut marks) = (Vec::new(), Vec::new());
    let mut applied: &[(usize, usize)] = &[];
    for (path, index) in &paths {
        let shared = applied.iter().zip(path).take_while(|(one, other)| one == other).count();
        let kept = marks.get(shared).copied().unwrap_or(undo.len());
        for (role, class) in undo.drain(kept..).rev() {
            classes.assign(role, class);
        }
        marks.truncate(shared);
        for layer in path.iter().skip(shared).filter_map(|&(_, layer)| layers.get(layer)) {
            marks.push(undo.len());
            classes.apply(layer, &mut undo);
        }
        applied = path;
        visit(*index, &classes);
    }
}

/// Each of a policy's roles as an index into `names`, which starts with the roles of `first`.
fn number_roles<'a>(names: &mut Vec<&'a str>, first: &Policy, policy: &'a Policy) -> Vec<usize> {
    let mut number = |id: &'a str| {
        first.role_index(id).map(|index| index as usize).filter(|&index| index < names.len()).unwrap_or_else(
            || {
                names.push(id);
                names.len() - 1
            },
        )
    };
    policy.document.roles.iter().map(|role| number(&role.id)).collect()
}

/// The layer of the system roles, then one for each group.
fn add_layers(layers: &mut Vec<Layer>, side: usize, policy: &Policy, numbers: &[usize]) {
    let system = policy.document.roles.iter().zip(numbers).filter(|(role, _)| role.system);
    layers.push(Layer {
        side,
        openings: system.map(|(_, &role)| (role, Opening::of(Standing::System))).collect(),
    });
    for group in &policy.groups {
        let rules = group.best_by_role.iter();
        let openings =
            rules.filter_map(|&(role, rule)| Some((*numbers.get(role as usize)?, Opening::under(rule))));
        layers.push(Layer { side, openings: openings.collect() });
    }
}
