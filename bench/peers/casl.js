// The subject is the connector and the action is the tool, so a decision is one indexed lookup.
// An ability gets only the ready-made rules of the connectors that are open to its person.
import { createMongoAbility } from "@casl/ability";
import { digest } from "./digest.js";

/** @import { Decision, Document, Person } from "../workload.js" */
/** @import { Engine } from "./digest.js" */
/** @typedef {{ action: string | string[], subject: string, inverted: boolean, reason: Decision }} CaslRule */

/** @type {(action: string | string[], subject: string, reason: Decision) => CaslRule} */
const rule = (action, subject, reason) => ({ action, subject, inverted: reason === "block", reason });

/**
 * @param {Document} policy
 * @returns {(person: Person) => import("@casl/ability").MongoAbility}
 */
function abilities(policy) {
  const connectors = digest(policy);
  const roles = new Map(
    policy.roles.map(({ id }) => [
      id,
      { opens: /** @type {CaslRule[][]} */ ([]), blocks: /** @type {string[]} */ ([]) },
    ]),
  );
  for (const [id, { otherwise, tools, openTo, blockedFor }] of connectors) {
    const rules = [rule("manage", id, otherwise)];
    for (const decision of new Set(tools.values())) {
      const names = [...tools.keys()].filter((name) => tools.get(name) === decision);
      rules.push(rule(names, id, decision));
    }
    for (const role of openTo) roles.get(role)?.opens.push(rules);
    for (const role of blockedFor) roles.get(role)?.blocks.push(id);
  }

  // In CASL the later rule wins, so blocks come last.
  return (person) => {
    const rules = [];
    const opened = new Set();
    const held = person.roles.map((role) => roles.get(role)).filter((role) => role !== undefined);
    for (const { opens } of held) {
      for (const connectorRules of opens) {
        if (!opened.has(connectorRules)) rules.push(...connectorRules);
        opened.add(connectorRules);
      }
    }
    for (const { connector, tool } of policy.baseline.concat(person.grants)) {
      const known = connectors.get(connector);
      if (known) rules.push(rule(tool, connector, known.tools.get(tool) ?? known.otherwise));
    }
    for (const { blocks } of held) {
      if (blocks.length > 0) rules.push({ ...rule("manage", "", "block"), subject: blocks });
    }
    return createMongoAbility(rules);
  };
}

/**
 * @param {Document} policy
 * @returns {Record<"cached" | "built", Required<Engine>>}
 */
export function casl(policy) {
  const build = abilities(policy);
  const kept = new Map();
  /** @type {typeof build} */
  const cached = (person) => kept.get(person.id) ?? kept.set(person.id, build(person)).get(person.id);

  /** @type {(abilityOf: typeof build) => Required<Engine>} */
  const engine = (abilityOf) => ({
    decideEach(person, tools, answers) {
      const ability = abilityOf(person);
      for (let index = 0; index < tools.length; index++) {
        const { name, connector } = tools[index];
        answers[index] = /** @type {Decision} */ (
          ability.relevantRuleFor(name, connector)?.reason ?? "block"
        );
      }
    },
    request(person, tools) {
      const ability = abilityOf(person);
      return tools.filter((tool) => ability.can(tool.name, tool.connector));
    },
  });
  return { cached: engine(cached), built: engine(build) };
}
