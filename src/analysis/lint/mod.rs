//! Finds what is valid in a policy and yet probably not meant.

mod access;
mod cover;
mod dead;
mod finding;
mod ids;
mod tools;
mod wording;

pub use self::finding::{Finding, FindingCode, Severity};
use super::inventory::Inventory;
use crate::policy::Policy;

/// Errors, then warnings, then notes.
pub fn lint(policy: &Policy, inventory: &Inventory) -> Vec<Finding> {
    let deaths = dead::dead_rules(policy);
    let mut findings = Vec::new();
    ids::check(policy, &mut findings);
    access::check(policy, &mut findings);
    tools::check(policy, inventory, &mut findings);
    for finding in &mut findings {
        finding.dead = finding.rule.is_some_and(|rule| matches!(deaths.get(rule), Some(Some(_))));
    }
    for (index, (rule, death)) in policy.document.rules.iter().zip(deaths).enumerate() {
        findings.extend(death.and_then(|death| wording::of_death(policy, index, rule, death)));
    }
    let mut ordered = Vec::with_capacity(findings.len());
    for severity in [Severity::Error, Severity::Warning] {
        ordered.extend(findings.extract_if(.., |finding| finding.severity == severity));
    }
    ordered.append(&mut findings);
    ordered
}
