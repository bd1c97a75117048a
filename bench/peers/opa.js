// Runs tools.rego, compiled to wasm. A batch sends only the tools' names.
import { loadPolicy } from "@open-policy-agent/opa-wasm";
import { digest } from "./digest.js";

/** @import { Decision, Document, McpTool, Person } from "../workload.js" */
/** @import { Engine } from "./digest.js" */

/** @type {(names: Iterable<string>) => Record<string, true>} */
const keyed = (names) => Object.fromEntries([...names].map((name) => [name, true]));

/** @param {Person} person */
function inputOf({ roles, grants }) {
  /** @type {Record<string, Record<string, true>>} */
  const granted = {};
  for (const { connector, tool } of grants) (granted[connector] ??= {})[tool] = true;
  return { roles, grants: granted };
}

/**
 * @param {Document} policy
 * @param {Uint8Array<ArrayBuffer>} wasm
 * @returns {Promise<{ single: Engine, batch: Required<Engine> }>}
 */
export async function opa(policy, wasm) {
  const loaded = await loadPolicy(wasm, { initial: 256 });
  const connectors = [...digest(policy)].map(([id, { otherwise, tools, openTo, blockedFor, baseline }]) => [
    id,
    {
      otherwise,
      tools: Object.fromEntries(tools),
      openTo: keyed(openTo),
      blockedFor: keyed(blockedFor),
      baseline: keyed(baseline),
    },
  ]);
  loaded.setData({ connectors: Object.fromEntries(connectors) });

  /** @type {(person: Person, tools: McpTool[]) => (tool: McpTool) => Decision} */
  const ask = (person, tools) => {
    /** @type {Record<string, string[]>} */
    const names = {};
    for (const { connector, name } of tools) (names[connector] ??= []).push(name);
    const [{ result }] = loaded.evaluate({ ...inputOf(person), tools: names }, "tools/batch");
    return ({ connector, name }) => result[connector]?.[name] ?? "block";
  };

  return {
    single: {
      decideEach(person, tools, answers) {
        const { roles, grants } = inputOf(person);
        tools.forEach(({ connector, name }, index) => {
          answers[index] = loaded.evaluate({ roles, grants, connector, name }, "tools/one")[0].result;
        });
      },
    },
    batch: {
      decideEach(person, tools, answers) {
        const decisionOn = ask(person, tools);
        tools.forEach((tool, index) => (answers[index] = decisionOn(tool)));
      },
      request(person, tools) {
        const decisionOn = ask(person, tools);
        return tools.filter((tool) => decisionOn(tool) !== "block");
      },
    },
  };
}
