//! What a change does to playbooks.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::diff::ToolName;
use super::diff::cases::distinct_pins;
use super::inventory::Inventory;
use super::person::Person;
use super::playbook::Playbook;
use super::words::counted;
use crate::decide::{Grant, Standing};
use crate::policy::document::ToolRef;
use crate::policy::{Policy, RoleIndex};
use crate::verdict::{Decision, Verdict};

/// What a change does to playbooks. A task is in at most one of the four lists.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Impact<'a> {
    /// The whole in one sentence.
    pub summary: String,
    /// The tools that become blocked for a task that uses them.
    pub blocked_tools: Vec<ToolName<'a>>,
    /// The tools that a task could use freely and that now need approval.
    pub approval_tools: Vec<ToolName<'a>>,
    /// Tasks that worked, and will fail because a tool is blocked.
    pub blocked_tasks: Vec<TaskImpact<'a>>,
    /// Tasks that worked, and will fail only because nobody can answer an approval.
    pub approval_tasks: Vec<TaskImpact<'a>>,
    /// Tasks that failed already, and have a tool that becomes stricter.
    pub already_failing_tasks: Vec<TaskImpact<'a>>,
    /// Tasks that failed, and will work.
    pub restored_tasks: Vec<TaskImpact<'a>>,
}

/// A task that a change affects.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct TaskImpact<'a> {
    pub playbook: &'a str,
    pub playbook_label: Option<&'a str>,
    pub task: &'a str,
    pub task_label: Option<&'a str>,
    /// The id of the identity that it runs as, if it has one.
    pub run_as: Option<&'a str>,
    /// Its tools whose decision changes.
    pub tools: Vec<TaskTool<'a>>,
}

/// A task's tool whose decision changes.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
pub struct TaskTool<'a> {
    pub connector: &'a str,
    pub name: &'a str,
    pub before: Verdict,
    pub after: Verdict,
    /// The new verdict in one sentence.
    pub summary: String,
}

/// An identity, read once for all the tools that it runs.
struct Runner<'a> {
    /// In each policy.
    roles: [Vec<RoleIndex>; 2],
    grants: FxHashSet<(&'a str, &'a str)>,
}

impl<'a> Runner<'a> {
    fn new(policies: [&Policy; 2], person: &'a Person) -> Self {
        Self {
            roles: policies.map(|policy| policy.declared_roles(&person.role_names())),
            grants: person
                .grants
                .iter()
                .map(|grant| (grant.connector.as_str(), grant.tool.as_str()))
                .collect(),
        }
    }
}

pub fn impact<'a>(policies: [&Policy; 2], inventory: &Inventory, playbooks: &'a [Playbook]) -> Impact<'a> {
    let mut impact = Impact::default();
    let mut counted_tools: [FxHashSet<(&str, &str)>; 2] = Default::default();
    for playbook in playbooks {
        let shared = playbook.run_as.as_ref().map(|person| Runner::new(policies, person));
        for task in &playbook.tasks {
            let own = task.run_as.as_ref().map(|person| Runner::new(policies, person));
            let person = task.run_as.as_ref().or(playbook.run_as.as_ref());
            let (mut tools, mut worst, mut tightens) = (Vec::new(), [Decision::Allow; 2], false);
            for tool in &task.tools {
                let [before, after] = verdicts(policies, inventory, own.as_ref().or(shared.as_ref()), tool);
                worst = [worst[0].max(before.decision), worst[1].max(after.decision)];
                let (connector, name) = (tool.connector.as_str(), tool.tool.as_str());
                if after.decision != before.decision {
                    tools.push(TaskTool {
                        connector,
                        name,
                        before,
                        after,
                        summary: policies[1].summary(after),
                    });
                }
                if after.decision > before.decision {
                    tightens = true;
                    let (seen, list) = match after.decision {
                        Decision::Block => (&mut counted_tools[0], &mut impact.blocked_tools),
                        _ => (&mut counted_tools[1], &mut impact.approval_tools),
                    };
                    if seen.insert((connector, name)) {
                        list.push(ToolName { connector, name });
                    }
                }
            }
            let list = match worst {
                [Decision::Allow, Decision::Allow] => continue,
                [Decision::Allow, Decision::Block] => &mut impact.blocked_tasks,
                [Decision::Allow, Decision::Approval] => &mut impact.approval_tasks,
                [_, Decision::Allow] => &mut impact.restored_tasks,
                _ if tightens => &mut impact.already_failing_tasks,
                _ => continue,
            };
            list.push(TaskImpact {
                playbook: &playbook.id,
                playbook_label: playbook.label.as_deref(),
                task: &task.id,
                task_label: task.label.as_deref(),
                run_as: person.map(|person| person.id.as_str()),
                tools,
            });
        }
    }
    Impact { summary: summary(&impact), ..impact }
}

fn verdicts(
    policies: [&Policy; 2],
    inventory: &Inventory,
    runner: Option<&Runner>,
    tool: &ToolRef,
) -> [Verdict; 2] {
    let ([before, after], ToolRef { connector, tool }) = (policies, tool);
    let places = [before.locate(connector, tool), after.locate(connector, tool)];
    // Without its definition, the tool is taken to be one that was accepted and, if any is, no longer is.
    let [kept, dropped, added] = distinct_pins([before.pins(places[0]), after.pins(places[1])]);
    let assumed = dropped.or(kept).or(added);
    let fingerprint = assumed.and_then(|_| inventory.definition(connector, tool).unwrap_or(assumed));
    let has_grant = runner.is_none_or(|runner| runner.grants.contains(&(connector, tool)));
    let judge = |policy: &Policy, place, roles: &[RoleIndex]| {
        let standing =
            policy.connector_index(connector).map_or(Standing::Closed, |index| policy.standing(index, roles));
        policy.judge(place, standing, if has_grant { Grant::Held } else { Grant::Absent }, fingerprint)
    };
    let [earlier, later] =
        runner.map(|runner| runner.roles.each_ref().map(Vec::as_slice)).unwrap_or_default();
    [judge(before, places[0], earlier), judge(after, places[1], later)]
}

fn summary(impact: &Impact) -> String {
    let mut parts = Vec::new();
    let mut add = |tasks: &[TaskImpact], fate: &str| {
        if !tasks.is_empty() {
            parts.push(format!("{} {fate}.", counted(tasks.len(), "playbook task")));
        }
    };
    add(
        &impact.blocked_tasks,
        &format!("will fail, with {} blocked", counted(impact.blocked_tools.len(), "tool")),
    );
    add(&impact.approval_tasks, "will fail on an approval that nobody can answer");
    add(&impact.already_failing_tasks, "that already failed will lose more");
    add(&impact.restored_tasks, "will work again");
    if parts.is_empty() { "No playbook task breaks.".to_owned() } else { parts.join(" ") }
}
