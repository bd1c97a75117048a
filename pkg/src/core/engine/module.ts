// The build swaps this file for `module.browser.ts` or `module.workerd.ts` where those apply.
import { core, extension } from "../../../generated/inline.js";
import { bytesOf } from "./base64.js";

/** Inline bytes need no bundler set-up and no file beside the script. */
function unpack(base64: string): WebAssembly.Module {
  // Node's decoder takes a fifth of the time. A page that loads this build as a plain script has none.
  return new WebAssembly.Module(globalThis.Buffer?.from(base64, "base64") ?? bytesOf(base64));
}

export const loadCore = (): WebAssembly.Module => unpack(core);
export const loadExtension = (): WebAssembly.Module => unpack(extension());
