import type { Explanation, Rule } from "../../generated/types.js";
import { whoCanUse } from "../manage/analysis/table.js";
import type { Tool } from "../core/tool.js";
import { type CallFlags, readCall } from "./call-options.js";
import { type Flags, placeOf, readSubject, type Subject } from "./subject.js";
import { columns } from "./columns.js";
import { paint, paintDecision, print, printJson, shown, warn } from "./terminal.js";
import { printable } from "../core/printable.js";

export interface ExplainFlags extends Flags, CallFlags {
  readonly user: string;
  readonly role?: readonly string[];
  readonly grant?: boolean;
}

function ruleText({ scope, target, decision }: Rule): string {
  const who = scope === "global" ? "global" : `role ${shown(scope.role)}`;
  if ("category" in target) return `${who}: ${decision} category ${shown(target.category)}`;
  return `${who}: ${decision} ${shown(target.connector)}${"tool" in target ? ` ${shown(target.tool)}` : ""}`;
}

function rulePlace(subject: Subject, index: number | null): string {
  return index === null ? "" : placeOf(subject, `/rules/${index}`);
}

/** Each condition and budget on the tool, with how the call fared in each test. */
function conditionLines(subject: Subject, { conditions = [] }: Explanation): string[] {
  return conditions.flatMap(({ id, kind, floor, index, decision, approvers, applies, why, tests }) => {
    const place = placeOf(subject, `${floor ? "/floor" : ""}/${kind}s/${index}`);
    const by = approvers
      ? ` by ${approvers === "others" ? "someone else" : approvers.map(shown).join(" or ")}`
      : "";
    const effect = applies ? paintDecision(decision, `applies: ${decision}${by}`) : "does not apply";
    const details = tests.map((test) => `${test.passed ? "Passed" : "Failed"}: ${printable(test.why)}`);
    return [
      `  ${place}  ${kind} ${shown(id)} ${effect}`,
      ...(details.length > 0 ? details : [printable(why)]).map((line) => `    ${line}`),
    ];
  });
}

/** The verdict, then each rule, condition and budget that matched, with its place in the file. */
export function explanationLines(subject: Subject, explanation: Explanation): string[] {
  const { decision, reason, summary, matches, ignoredRoles } = explanation;
  const lines = [`${paintDecision(decision, printable(summary))} ${paint("dim", `[${reason}]`)}`];
  for (const { index, rule, why } of matches) {
    lines.push(`  ${rulePlace(subject, index)}  ${ruleText(rule)}`, `    ${why}`);
    if (rule.note !== undefined) lines.push(`    Note: ${printable(rule.note)}`);
  }
  lines.push(...conditionLines(subject, explanation));
  if (ignoredRoles.length > 0)
    lines.push(`  Roles that the policy does not declare: ${ignoredRoles.map(shown).join(", ")}`);
  return lines;
}

/** The catalog's own tool if it has one, since a pin is checked against the definition. */
function toolIn({ catalog }: Subject, connector: string, name: string): Tool {
  const real = catalog?.tools.find((tool) => tool.connector === connector && tool.name === name);
  if (catalog !== undefined && real === undefined && connector !== "builtin") {
    warn(`The catalog has no tool ${shown(name)} of ${shown(connector)}. This is what it would get.`);
  }
  return real ?? { connector, name };
}

const NAMES_SHOWN = 20;

function declared(kind: string, entries: readonly { id: string }[] = []): string {
  const names = entries.slice(0, NAMES_SHOWN).map(({ id }) => shown(id));
  const more = entries.length > NAMES_SHOWN ? `, and ${entries.length - NAMES_SHOWN} more` : "";
  return `The policy's ${kind}: ${names.join(", ") || "none"}${more}.`;
}

/** For a block that says more about the question than about the policy. */
function printHint({ policy, catalog }: Subject, reason: Explanation["reason"]): void {
  if (reason === "unknown_connector") print(paint("dim", declared("connectors", policy.document.connectors)));
  if (reason === "unknown_builtin" && policy.builtins.length === 0)
    print(paint("dim", "Add --builtins to give the host's own tools."));
  if (reason === "definition_changed" && catalog === undefined)
    print(paint("dim", "Add --catalog to decide on the tool's real definition."));
}

/** For an answer that is strict only because the question left something out. */
function printCallHints({ conditions = [] }: Explanation, flags: CallFlags): void {
  const applying = conditions.filter(({ applies }) => applies);
  const tests = applying.flatMap((condition) => condition.tests.map(({ test }) => test));
  const hasBudget = applying.some(({ kind }) => kind === "budget");
  if (flags.args === undefined && (hasBudget || tests.some((test) => "arg" in test)))
    print(paint("dim", "Add --args to judge one call by its arguments."));
  const readsHistory = tests.some((test) => "after" in test || "notAfter" in test || "from" in test);
  if (flags.history === undefined && (hasBudget || readsHistory))
    print(paint("dim", "Add --history to say what came before, or --history [] for a new conversation."));
}

export async function explain(connector: string, name: string, flags: ExplainFlags): Promise<void> {
  const subject = await readSubject(flags);
  const identity = {
    id: flags.user,
    roles: flags.role,
    grants: flags.grant ? [{ connector, tool: name }] : [],
  };
  const explanation = subject.policy
    .for(identity)
    .explain(toolIn(subject, connector, name), await readCall(flags));
  if (flags.json) return printJson(explanation);
  for (const line of explanationLines(subject, explanation)) print(line);
  printHint(subject, explanation.reason);
  printCallHints(explanation, flags);
  if (
    explanation.reason === "connector_closed" &&
    explanation.ignoredRoles.length === (flags.role ?? []).length
  ) {
    print(
      paint("dim", `Give each role with its own --role. ${declared("roles", subject.policy.document.roles)}`),
    );
  }
}

export async function who(connector: string, name: string, flags: Flags): Promise<void> {
  const subject = await readSubject(flags);
  const users = whoCanUse(subject.policy, toolIn(subject, connector, name));
  if (flags.json) return printJson(users);
  const verdicts = [
    ["(no role)", users.everyone] as const,
    ["(a grant)", users.withGrant] as const,
    ...users.roles.map(({ role, verdict }) => [shown(role), verdict] as const),
    ...users.blockedRoles.map(
      ({ role, rule }) => [shown(role), { decision: "block", reason: "role_block", rule }] as const,
    ),
  ];
  const rows = verdicts.map(([people, { decision, reason, rule }]) => [
    people,
    paintDecision(decision),
    reason,
    rulePlace(subject, rule),
  ]);
  print(printable(users.summary));
  for (const line of columns(rows)) print(`  ${line}`);
  printHint(subject, users.everyone.reason);
}
