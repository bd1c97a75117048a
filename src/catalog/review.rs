//! What administrators do with the catalog: clear marks, and remove what nobody receives.

use super::{KnownTool, Mark, REFRESH_MS, Sighting, positions};

const DAY_MS: f64 = 24.0 * 3_600_000.0;

/// An administrator has opened these tools. Where the definition that they saw is given, a mark
/// stays if another has arrived since.
pub fn review(tools: &mut [KnownTool], opened: &[Sighting]) {
    clear(tools, opened, &|tool, seen| {
        seen.fingerprint.is_none() || seen.fingerprint.as_ref() == tool.current()
    });
}

/// An administrator has changed these tools' permissions, which says nothing of a changed definition.
pub fn acknowledge(tools: &mut [KnownTool], decided: &[Sighting]) {
    clear(tools, decided, &|tool, _| tool.mark == Some(Mark::New));
}

fn clear(tools: &mut [KnownTool], named: &[Sighting], clears: &dyn Fn(&KnownTool, &Sighting) -> bool) {
    let positions = positions(tools);
    for sighting in named {
        let tool = positions.get(sighting.name.as_str()).and_then(|&position| tools.get_mut(position));
        if let Some(tool) = tool.filter(|tool| clears(tool, sighting)) {
            (tool.mark, tool.previous) = (None, None);
        }
    }
}

/// Removes the tools that nobody has received for `unseen_days`, and likewise old definitions.
pub fn clean_up(tools: &mut Vec<KnownTool>, unseen_days: f64, now: f64) {
    // A stored time trails the last sighting: neither a guard nor `observe` passes each one on.
    let cutoff = now - unseen_days * DAY_MS - 2.0 * REFRESH_MS;
    tools.retain(|tool| tool.last_seen_at > cutoff);
    for tool in tools {
        let current = tool.current().cloned();
        tool.variants.retain(|variant| {
            variant.last_seen_at > cutoff || Some(&variant.fingerprint) == current.as_ref()
        });
    }
}
