// The build reads this list, and moves what only these exports reach from the core to the extension.
import {
  checkArguments,
  checkCatalog,
  checkHistory,
  checkPlaybooks,
  cleanUpTools,
  clearMarks,
  currentDefinitions,
  definitionsToLint,
  editIssues,
  editPolicy,
  entryChanges,
  lintPolicy,
  mergePolicies,
  policyChanges,
  readablePolicy,
  Replayer,
  runPolicyTests,
  tableStandings,
  tableTools,
  toolUsers,
  upgradeLedger,
} from "../../../generated/engine.js";
import { coreExports } from "./instance.js";
import { loadExtension } from "./module.js";

// Named one by one, since a namespace that is used as a value stays in every bundle.
const EXPORTS = {
  checkArguments,
  checkCatalog,
  checkHistory,
  checkPlaybooks,
  cleanUpTools,
  clearMarks,
  currentDefinitions,
  definitionsToLint,
  editIssues,
  editPolicy,
  entryChanges,
  lintPolicy,
  mergePolicies,
  policyChanges,
  readablePolicy,
  Replayer,
  runPolicyTests,
  tableStandings,
  tableTools,
  toolUsers,
  upgradeLedger,
};

let extension: WebAssembly.Module | undefined;
let extended: object | undefined;

/**
 * The exports whose code is in the extension, which this attaches to the running core. A bundle that
 * never calls this leaves the extension out. Call it inside `withEngine`.
 */
export function administration(): typeof EXPORTS {
  const core = coreExports();
  if (core !== extended) {
    // Starting it writes its functions into the core's tables, and its data into the core's memory.
    void new WebAssembly.Instance((extension ??= loadExtension()), { core: { ...core } });
    extended = core;
  }
  return EXPORTS;
}
