import base64 from "../../generated/engine-base64.js";

/** Inline bytes need no bundler set-up and no file beside the script. */
export function loadModule(): WebAssembly.Module {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new WebAssembly.Module(bytes);
}
