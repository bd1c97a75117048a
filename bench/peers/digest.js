// Does ahead of time, and untimed, all that a careful user of CASL or OPA could do once per policy.

/** @import { Decision, Document, McpTool, Person } from "../workload.js" */

/**
 * One engine, loaded with one policy. Each has its own loops, so that no call site serves two engines.
 * @typedef {object} Engine
 * @property {(person: Person, tools: McpTool[], answers: Decision[]) => void} decideEach
 *   One call for each tool, keeping whatever can be kept for the person.
 * @property {(person: Person, tools: McpTool[]) => McpTool[]} [request]
 *   The tools that are not blocked, from an identity that has just arrived.
 */

/**
 * @typedef {object} ConnectorDigest
 * @property {Decision} otherwise What an open tool gets if it is not in `tools`.
 * @property {Map<string, Decision>} tools
 * @property {Set<string>} openTo
 * @property {Set<string>} blockedFor
 * @property {Set<string>} baseline
 */

/** @type {Decision[]} */
const STRICTEST_FIRST = ["block", "approval"];

/** @type {(...decisions: (Decision | undefined)[]) => Decision} */
const strictest = (...decisions) => STRICTEST_FIRST.find((one) => decisions.includes(one)) ?? "allow";

/**
 * The rules whose target is each connector, one of its categories or one of its tools.
 * @param {Document} policy
 * @returns {Map<string, Document["rules"]>}
 */
export function rulesByConnector({ connectors, rules }) {
  /** @type {Map<string, Document["rules"]>} */
  const found = new Map(connectors.map(({ id }) => [id, []]));
  for (const rule of rules) {
    const { target } = rule;
    const covered =
      "category" in target
        ? connectors.filter(({ categories = [] }) => ["external", ...categories].includes(target.category))
        : [{ id: target.connector }];
    for (const { id } of covered) found.get(id)?.push(rule);
  }
  return found;
}

/**
 * @param {Document} policy
 * @returns {Map<string, ConnectorDigest>}
 */
export function digest(policy) {
  const rules = rulesByConnector(policy);
  const system = policy.roles.filter((role) => role.system).map(({ id }) => id);
  return new Map(
    policy.connectors.map(({ id, unreviewed }) => {
      const [openTo, blockedFor] = [new Set(system), new Set()];
      /** @type {Map<string, Decision>} */
      const tools = new Map();
      /** @type {Decision} */
      let floor = "allow";
      for (const { scope, target, decision } of rules.get(id) ?? []) {
        if (scope !== "global") (decision === "allow" ? openTo : blockedFor).add(scope.role);
        else if ("tool" in target) tools.set(target.tool, strictest(decision, tools.get(target.tool)));
        else floor = strictest(floor, decision);
      }
      const otherwise = strictest(floor, unreviewed);
      for (const [name, named] of tools) {
        if (strictest(floor, named) === otherwise) tools.delete(name);
        else tools.set(name, strictest(floor, named));
      }
      const baseline = new Set(policy.baseline.filter((ref) => ref.connector === id).map((ref) => ref.tool));
      return [id, { otherwise, tools, openTo, blockedFor, baseline }];
    }),
  );
}
