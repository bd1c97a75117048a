// workerd refuses to compile bytes, so it imports the modules.
import core from "../../../generated/core.wasm";
import extension from "../../../generated/extension.wasm";

export const loadCore = (): WebAssembly.Module => core;
export const loadExtension = (): WebAssembly.Module => extension;
