import * as engine from "../../generated/engine.js";
import { switchTo } from "./instance.js";
import { wholeModule } from "./module.js";

/**
 * The engine's exports, with those that a browser's lean module lacks. A bundle that never calls
 * this leaves the whole module out. Call it inside `withEngine`, before loading any policy.
 */
export function administration(): typeof engine {
  switchTo(wholeModule());
  return engine;
}
