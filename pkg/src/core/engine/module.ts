// The build swaps this file for `module.browser.ts` or `module.workerd.ts` where those apply.
import { whole } from "../../../generated/inline.js";
import { bytesOf } from "./base64.js";

let compiled: WebAssembly.Module | undefined;

/** Inline bytes need no bundler set-up and no file beside the script. */
export function wholeModule(): WebAssembly.Module {
  // Node's decoder takes a fifth of the time. A page that loads this build as a plain script has none.
  return (compiled ??= new WebAssembly.Module(globalThis.Buffer?.from(whole, "base64") ?? bytesOf(whole)));
}

export { wholeModule as firstModule };
