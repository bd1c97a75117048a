import { gzipSync } from "node:zlib";
import { build } from "esbuild";

/** The most that the browser bundle may weigh, gzipped. */
export const BUNDLE_BUDGET = 200_000;

/** esbuild gives this warning about the package's chunks only outside node_modules. */
export const logOverride = /** @type {const} */ ({ "ignored-bare-import": "silent" });

/** @type {(data: Uint8Array) => number} */
export const gzipped = (data) => gzipSync(data, { level: 9 }).length;

/**
 * A minified browser bundle of one module's text.
 * @param {string} contents
 * @param {string} resolveDir The project that it imports from.
 * @returns {Promise<Uint8Array>}
 */
export async function browserBundle(contents, resolveDir) {
  const options = { bundle: true, minify: true, logOverride, format: /** @type {const} */ ("esm") };
  const { outputFiles } = await build({ stdin: { contents, resolveDir }, ...options, write: false });
  return outputFiles[0].contents;
}

/** What a running agent and its editor need. The wasm is inside it. */
export const BUDGETED = `export { compile, createGuard, diff } from "toolrank";`;
