import * as engine from "../../../generated/engine.js";
import type { Issue } from "../../../generated/types.js";
import { InputError, PolicyError } from "../errors.js";
import { loadCore } from "./module.js";

let state: "unstarted" | "running" | "failed" = "unstarted";
let core: WebAssembly.Module | undefined;
let generation = 0;

/** Changes when the instance is replaced, and with it everything in its memory. */
export function currentGeneration(): number {
  return generation;
}

/**
 * The only way into wasm. It starts the engine on first use, and replaces it after a trap, which
 * can leave its memory in any state. `work` must run none of the user's code.
 */
export function withEngine<T>(work: () => T): T {
  try {
    if (state === "unstarted") coreExports();
    else if (state === "failed") engine.__wbg_reset_state();
    state = "running";
    return work();
  } catch (thrown) {
    if (Array.isArray(thrown)) {
      const [kind, issues] = thrown as ["policy" | "input", Issue[]];
      throw kind === "policy" ? new PolicyError(issues) : new InputError(issues);
    }
    if (state === "running") state = "failed";
    generation++;
    throw new Error(`The toolrank engine failed: ${String(thrown).slice(0, 200)}`, { cause: thrown });
  }
}

/** The exports of the running instance. Only the first call starts one. */
export function coreExports(): engine.InitOutput {
  return engine.initSync({ module: (core ??= loadCore()) });
}
