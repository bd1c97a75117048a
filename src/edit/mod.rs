//! Changes to a policy: validated as a whole, and applied fully or not at all.

mod changes;
mod draft;
mod layout;
mod list;
mod opening;
mod request;

pub use changes::{PolicyChanges, PolicyEntries, changes};
pub use layout::readable;
pub use request::Edit;

use self::draft::Draft;
use self::list::Fate;
use crate::issue::Issue;
use crate::json;
use crate::policy::Policy;

/// The text of the edited policy. `text` is what `policy` was compiled from, and `edits` is JSON.
pub fn edit(policy: &Policy, text: &str, edits: &str) -> Result<String, Vec<Issue>> {
    let edited = edit_unvalidated(policy, text, edits).map_err(|issue| vec![issue])?;
    let issues = issues(policy, edits, &edited);
    if issues.is_empty() { Ok(edited) } else { Err(issues) }
}

/// As [`edit`], for a caller that compiles the result anyway, and asks for [`issues`] if that fails.
pub fn edit_unvalidated(policy: &Policy, text: &str, edits: &str) -> Result<String, Issue> {
    let lists = apply(policy, edits)?;
    let unchanged = lists.iter().flat_map(|(_, fates)| fates).all(|fate| matches!(fate, Fate::Kept));
    Ok(if unchanged { text.to_owned() } else { layout::rewrite(text, &lists) })
}

/// What is wrong with `edited`, which [`edit_unvalidated`] gave. A path leads into `edits` if an edit brought the
/// fault in, and else into `policy`.
pub fn issues(policy: &Policy, edits: &str, edited: &str) -> Vec<Issue> {
    let mut issues = Policy::compile(edited, policy.builtins.clone()).err().unwrap_or_default();
    for (name, fates) in apply(policy, edits).iter().flatten() {
        trace(&mut issues, name, fates);
    }
    issues
}

fn apply(policy: &Policy, edits: &str) -> Result<[(&'static str, Vec<Fate>); 5], Issue> {
    let mut draft = Draft::of(policy);
    for (index, edit) in Edit::read_list(&json::parse(edits)?)?.iter().enumerate() {
        draft.apply(edit, &format!("/{index}"))?;
    }
    Ok([
        ("connectors", draft.connectors.fates()?),
        ("roles", draft.roles.fates()?),
        ("baseline", draft.baseline.fates()?),
        ("rules", draft.rules.fates()?),
        ("pins", draft.pins.fates()?),
    ])
}

/// Points the issues of one list of the edited policy at what the caller has: the edit that wrote
/// the entry, or the entry in the policy as it was.
fn trace(issues: &mut [Issue], list: &str, fates: &[Fate]) {
    let remaining: Vec<_> =
        fates.iter().enumerate().filter(|(_, fate)| !matches!(fate, Fate::Removed)).collect();
    let prefix = format!("/{list}/");
    for issue in issues {
        let Some(path) = issue.path.strip_prefix(&prefix) else { continue };
        let index = path.split('/').next().unwrap_or_default();
        let rest = path.get(index.len()..).unwrap_or_default();
        issue.path = match index.parse().ok().and_then(|index: usize| remaining.get(index)) {
            // A rule made from a tool has no fields of its own in the request.
            Some((_, Fate::Written { source, .. })) if list == "rules" && !source.ends_with("/rule") => {
                source.clone()
            }
            Some((_, Fate::Written { source, .. })) => format!("{source}{rest}"),
            Some((position, _)) => format!("{prefix}{position}{rest}"),
            None => continue,
        };
    }
}
