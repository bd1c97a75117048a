import { Agent, attachClientToolSearchExecutor, getClientToolSearchExecutor } from "@openai/agents-core";
import { getFunctionToolDisplayName } from "@openai/agents-core/utils";
import { prepareFunctionToolInput, setFunctionToolPreparedInput } from "@openai/agents-core/utils/internal";

const imported = {
  attachClientToolSearchExecutor,
  getClientToolSearchExecutor,
  getFunctionToolDisplayName,
  prepareFunctionToolInput,
  setFunctionToolPreparedInput,
};

/** What the SDK offers to runners other than its own. */
export type Sdk = typeof imported;

/**
 * The SDK keeps each tool's parser in a private table, and its CommonJS build has a table of its
 * own. An agent that the ES module did not make comes from there.
 */
export function sdkOf(agent: object): Sdk {
  if (agent instanceof Agent) return imported;
  const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);
  return {
    ...require("@openai/agents-core"),
    ...require("@openai/agents-core/utils"),
    ...require("@openai/agents-core/utils/internal"),
  } as Sdk;
}
