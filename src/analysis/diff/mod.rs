//! The exact difference between two policies.
//!
//! A decision depends on a person only through their standing on the connector and their grant for
//! the tool, and several roles stand as the strongest of them does. So on one connector everyone
//! decides as one of these people does, and no set of roles is ever enumerated:
//!
//! - someone with no role, with or without a grant, which opens a tool just as a role does;
//! - someone with one role whose standing changes;
//! - someone whose role gains or loses a block, and who has the tool from elsewhere.
//!
//! Malformed grants only turn an open standing into a closed one, and so add no one.

pub(super) mod cases;
mod cause;
mod change;
mod connector;
mod sentence;

use self::cases::cases;
pub use self::change::{
    Audience, Cause, Change, Diff, Shift, Side, ToolChange, ToolName, Witness, WitnessTool,
};
use self::connector::Comparison;
use super::impact::impact;
use super::inventory::Inventory;
use super::opening::Opening::{Blocked, Closed, Open};
use super::playbook::Playbook;
use super::sweep::{Class, Classes, sweep};
use crate::decide::{Grant, Standing};
use crate::name::BUILTIN;
use crate::policy::Policy;

const CHANGED_CLASSES: [Class; 6] =
    [[Closed, Open], [Blocked, Open], [Blocked, Closed], [Open, Closed], [Open, Blocked], [Closed, Blocked]];

pub fn diff<'a>(
    before: &'a Policy,
    after: &'a Policy,
    inventory: &'a Inventory,
    playbooks: Option<&'a [Playbook]>,
) -> Diff<'a> {
    let policies = [before, after];
    let ids = |policy: &'a Policy| policy.document.connectors.iter().map(|connector| connector.id.as_str());
    let removed = ids(before).filter(|id| after.connector_index(id).is_none());
    let connectors: Vec<_> = ids(after).chain(removed).chain([BUILTIN]).collect();

    let mut parts: Vec<Option<Diff>> = connectors.iter().map(|_| None).collect();
    sweep(policies, &connectors, &mut |index, classes| {
        if let (Some(connector), Some(part)) = (connectors.get(index), parts.get_mut(index))
            && may_differ(policies, connector, classes)
        {
            *part = Some(Comparison::new(policies, connector, inventory).run(classes));
        }
    });

    let mut whole = Diff::default();
    for mut part in parts.into_iter().flatten() {
        whole.widenings.append(&mut part.widenings);
        whole.narrowings.append(&mut part.narrowings);
        whole.blocked_tools.append(&mut part.blocked_tools);
        whole.approval_tools.append(&mut part.approval_tools);
    }
    whole.widens = !whole.widenings.is_empty();
    whole.narrows = !whole.narrowings.is_empty();
    whole.summary = sentence::of_diff(&whole);
    whole.impact = playbooks.map(|playbooks| impact(policies, inventory, playbooks));
    whole
}

/// Passes over an untouched connector without reading the catalog.
fn may_differ(policies: [&Policy; 2], connector: &str, classes: &Classes) -> bool {
    CHANGED_CLASSES.into_iter().any(|class| classes.count(class) > 0)
        || cases(policies, connector, None).iter().any(|case| {
            [Grant::Absent, Grant::Held].into_iter().any(|grant| {
                let [before, after] = case.judge(policies, [Standing::Closed; 2], grant);
                before.decision != after.decision
            })
        })
}
