// Cedar evaluates every policy in a set, so each connector gets its own preparsed slice.
import { decisionOf, policySet, question } from "./cedar-policies.js";
import { preparse, statefulIsAuthorized } from "./cedar-wasm.js";
import { rulesByConnector } from "./digest.js";

/** @import { Document } from "../workload.js" */

/**
 * @param {Document} policy
 * @returns {import("./digest.js").Engine}
 */
export function cedar(policy) {
  const rules = rulesByConnector(policy);
  const slices = Object.fromEntries(
    policy.connectors.map((connector) => {
      const { text, marks } = policySet({
        ...policy,
        connectors: [connector],
        baseline: policy.baseline.filter((ref) => ref.connector === connector.id),
        rules: rules.get(connector.id) ?? [],
      });
      preparse(connector.id, text);
      return [connector.id, { marks, categories: connector.categories ?? [] }];
    }),
  );
  return {
    decideEach(person, tools, answers) {
      tools.forEach((tool, index) => {
        const { marks, categories } = slices[tool.connector];
        const call = { ...question(person, tool, categories), preparsedPolicySetId: tool.connector };
        answers[index] = decisionOf(statefulIsAuthorized(call), marks);
      });
    },
  };
}
