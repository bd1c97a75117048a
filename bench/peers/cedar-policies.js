// Each rule becomes one Cedar policy. Cedar has two answers, so the third is read from which `permit`
// policies matched, and one call is enough.

/** @import { AuthorizationAnswer } from "@cedar-policy/cedar-wasm/nodejs" */
/** @import { Decision, Document, McpTool, Person } from "../workload.js" */
/** @typedef {{ text: string, marks: string[] }} PolicySet */

/** @type {(type: string, id: string) => string} */
const entity = (type, id) => `${type}::${JSON.stringify(id)}`;

/** @type {(connector: string, tool: string) => string} */
const toolId = (connector, tool) => `${connector}*${tool}`;

/** @type {(target: Document["rules"][number]["target"]) => string} */
function resourceIn(target) {
  if ("category" in target) return `resource in ${entity("Category", target.category)}`;
  if ("tool" in target) return `resource == ${entity("Tool", toolId(target.connector, target.tool))}`;
  return `resource in ${entity("Connector", target.connector)}`;
}

/**
 * @param {Document} policy
 * @returns {PolicySet}
 */
export function policySet({ connectors, roles, baseline, rules }) {
  /** @type {string[]} */
  const marks = [];
  let text = "";
  /** @type {(mark: string, principal: string, resource: string, condition?: string) => void} */
  const add = (mark, principal, resource, condition = "") => {
    marks.push(mark);
    text += `${mark === "block" ? "forbid" : "permit"} (${principal}, action, ${resource})${condition};\n`;
  };
  for (const { scope, target, decision } of rules) {
    if (scope !== "global") {
      add(
        decision === "allow" ? "open" : "block",
        `principal in ${entity("Role", scope.role)}`,
        resourceIn(target),
      );
    } else add(decision, "principal", resourceIn(target));
  }
  for (const { id, unreviewed = "allow" } of connectors) {
    if (unreviewed === "allow") continue;
    const named = rules.flatMap(({ target }) =>
      "tool" in target && target.connector === id ? entity("Tool", toolId(id, target.tool)) : [],
    );
    add(unreviewed, "principal", resourceIn({ connector: id }), ` unless { [${named}].contains(resource) }`);
  }
  for (const ref of baseline) add("open", "principal", resourceIn(ref));
  for (const { id, system } of roles)
    if (system) add("open", `principal in ${entity("Role", id)}`, "resource");
  add("open", "principal", "resource", " when { context.granted }");
  return { text, marks };
}

/**
 * A request that holds only the three entities that it needs.
 * @param {Person} person
 * @param {McpTool} tool
 * @param {string[]} categories
 */
export function question(person, { connector, name }, categories) {
  const principal = { type: "Person", id: person.id };
  const resource = { type: "Tool", id: toolId(connector, name) };
  const server = { type: "Connector", id: connector };
  return {
    principal,
    action: { type: "Action", id: "call" },
    resource,
    context: { granted: person.grants.some((ref) => ref.connector === connector && ref.tool === name) },
    entities: [
      { uid: principal, attrs: {}, parents: person.roles.map((id) => ({ type: "Role", id })) },
      { uid: resource, attrs: {}, parents: [server] },
      {
        uid: server,
        attrs: {},
        parents: ["external", ...categories].map((id) => ({ type: "Category", id })),
      },
    ],
  };
}

/**
 * @param {AuthorizationAnswer} answer
 * @param {string[]} marks
 * @returns {Decision}
 */
export function decisionOf(answer, marks) {
  if (answer.type !== "success") throw new Error(`Cedar failed: ${JSON.stringify(answer.errors)}`);
  const matched = answer.response.diagnostics.reason.map((id) => marks[Number(id.slice("policy".length))]);
  if (!matched.includes("open")) return "block";
  return matched.includes("approval") ? "approval" : "allow";
}
