//! Names for made-up tools and values.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use super::{Category, Searcher};
use crate::condition::document::Test;
use crate::condition::scalar::Scalar;
use crate::policy::Policy;
use crate::policy::document::{Target, ToolRef};

impl Searcher<'_> {
    /// One tool for each part of a target that other targets can leave out.
    pub(super) fn tools_in(&self, policy: &Policy, target: &Target) -> Rc<[ToolRef]> {
        let word = self.new_word();
        match target {
            Target::Tool { connector, tool } => Rc::from(tool_ref(connector, tool).as_slice()),
            Target::Connector { connector } => Rc::from(tool_ref(connector, word).as_slice()),
            Target::Category { category } => {
                let mut known = self.category_tools.borrow_mut();
                let key: Category = (policy, category.clone());
                if let Some(tools) = known.get(&key) {
                    return Rc::clone(tools);
                }
                let connectors = &policy.document.connectors;
                if self.spend(connectors.len() / 2).is_none() {
                    return Rc::from(&[][..]);
                }
                // A connector that is no longer declared is still in `external`.
                let ids = connectors.iter().map(|connector| connector.id.as_str()).chain([word]);
                let tools: Vec<_> = ids
                    .filter_map(|id| tool_ref(id, word))
                    .filter(|tool| policy.covers(target, tool))
                    .collect();
                let tools = Rc::from(tools.as_slice());
                known.insert(key, Rc::clone(&tools));
                tools
            }
        }
    }

    /// A word that is part of nothing which a condition, a budget or a label names.
    pub(super) fn new_word(&self) -> &str {
        self.new_word.get_or_init(|| {
            let mut word = "other".to_owned();
            loop {
                let (mut is_taken, mut hash) = (false, FxBuildHasher.hash_one(word.as_str()) as u32);
                for policy in self.policies {
                    visit_names(policy, &mut |text| {
                        if text
                            .as_bytes()
                            .windows(word.len())
                            .any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
                        {
                            is_taken = true;
                        }
                        hash = hash.wrapping_mul(31).wrapping_add(FxBuildHasher.hash_one(text) as u32);
                    });
                }
                if !is_taken {
                    return word;
                }
                // Counting upwards would let a policy that lists each number make this slow.
                word = format!("other{hash}");
            }
        })
    }
}

pub fn tool_ref(connector: &str, tool: &str) -> Option<ToolRef> {
    Some(ToolRef { connector: connector.to_owned().try_into().ok()?, tool: tool.to_owned().try_into().ok()? })
}

fn visit_names(policy: &Policy, visit: &mut dyn FnMut(&str)) {
    policy.document.connectors.iter().for_each(|connector| visit(&connector.id));
    for floor in [false, true] {
        let (conditions, budgets) = policy.clause_lists(floor);
        for label in policy.label_list(floor) {
            label.targets.iter().for_each(|target| visit_target(target, visit));
        }
        budgets.iter().for_each(|budget| visit_target(&budget.target, visit));
        for condition in conditions {
            for test in &condition.unless {
                let Test::Arg(test) = test else { continue };
                for listed in &test.one_of {
                    if let Scalar::Text(text) = listed {
                        visit(text);
                    }
                }
                test.under.iter().for_each(|folder| visit(folder.as_str()));
                test.hosts.iter().for_each(|host| visit(host.as_str()));
                test.email_domains.iter().for_each(|domain| visit(domain.as_str()));
            }
        }
    }
}

fn visit_target(target: &Target, visit: &mut dyn FnMut(&str)) {
    if let Target::Tool { connector, .. } | Target::Connector { connector } = target {
        visit(connector);
    }
    if let Target::Tool { tool, .. } = target {
        visit(tool);
    }
}
