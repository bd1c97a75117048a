// How the builds for browsers and for workerd take in the engine.
import { join } from "node:path";
import { root } from "./shell.js";

/**
 * @param {string} host
 * @returns {import("esbuild").Plugin}
 */
function loaderFor(host) {
  return {
    name: "module-loader",
    setup(bundler) {
      bundler.onResolve({ filter: /^\.\/module\.js$/ }, () => ({
        path: join(root, `pkg/src/core/engine/module.${host}.ts`),
      }));
    },
  };
}

/**
 * @param {string} host
 * @returns {import("esbuild").BuildOptions}
 */
export function optionsFor(host) {
  return {
    plugins: [loaderFor(host)],
    loader: { ".wasm": "copy" },
    // This puts the module's bytes first. Amid the code they cost 2 KB more, since gzip starts afresh after them.
    inject: ["pkg/generated/inline.ts"],
  };
}
