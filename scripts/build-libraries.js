// How the package takes in the libraries that it does not ask npm to install.
import { readFileSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { manifest } from "./manifest.js";
import { root } from "./shell.js";

/** `toolrank/mcp-server` works on the user's own server, so it takes their copy. The proxy carries its own. */
const SERVER_SDK = "@modelcontextprotocol/server";
const SERVER_ADAPTER = join(root, "pkg/src/adapters/mcp-server");

/** @type {import("esbuild").Plugin} */
const usersServerSdk = {
  name: "users-server-sdk",
  setup(bundler) {
    bundler.onResolve({ filter: new RegExp(`^${SERVER_SDK}$`) }, ({ importer }) =>
      importer.startsWith(SERVER_ADAPTER) ? { external: true } : undefined,
    );
  },
};

/**
 * Turns a CommonJS library's `require("fs")` into an import. An ES module has no `require`, and one
 * from `createRequire` would not survive the user's bundler.
 * @type {import("esbuild").Plugin}
 */
const importedBuiltins = {
  name: "imported-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: /^[a-z]/ }, ({ kind, path }) => {
      if (!isBuiltin(path)) return undefined;
      const name = path.replace(/^(node:)?/, "node:");
      return kind === "require-call" ? { path: name, namespace: "required" } : { path: name, external: true };
    });
    bundler.onLoad({ filter: /./, namespace: "required" }, ({ path }) => ({
      contents: `import builtin from "${path}"; module.exports = builtin;`,
    }));
  },
};

/**
 * @param {string} host An export condition.
 * @returns {import("esbuild").BuildOptions & { plugins: import("esbuild").Plugin[] }}
 */
export function libraryOptions(host) {
  const installed = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  return {
    external: ["#console-files", ...installed.filter((name) => name !== SERVER_SDK)],
    conditions: [host, "module"],
    mainFields: ["module", "main"],
    // Its other builds import from Node, which the admin API must not.
    alias: { "lru-cache": "./node_modules/lru-cache/dist/esm/browser/index.js" },
    // write-file-atomic only mixes its own path into the names of temporary files.
    define: { __filename: '"toolrank"', PACKAGE_VERSION: JSON.stringify(manifest.version) },
    plugins: [usersServerSdk, importedBuiltins],
  };
}

const LARGE_BYTES = 100_000;

/**
 * Makes the large scripts quicker to load. Those that hold only libraries are halved, and those with
 * toolrank's own code stay readable.
 * @param {import("esbuild").Metafile} metafile
 */
export function compactLargeScripts({ outputs }) {
  for (const [path, { bytes, inputs }] of Object.entries(outputs)) {
    if (bytes < LARGE_BYTES || !path.endsWith(".js")) continue;
    const file = join(root, path);
    const isOwn = Object.keys(inputs).some((input) => input.startsWith("pkg/"));
    const source = readFileSync(file, "utf8");
    // Names stay, since some errors take theirs from their class. Node prints the whole line of an uncaught error.
    const options = { minifySyntax: true, minifyWhitespace: true, lineLimit: 500 };
    writeFileSync(file, isOwn ? withAsciiComments(source) : transformSync(source, options).code);
  }
}

/**
 * One dash in a library's comment makes V8 hold the whole script, engine included, at two bytes a character.
 * @param {string} source
 * @returns {string}
 */
function withAsciiComments(source) {
  return source.replaceAll(/^ +\* .*/gm, (line) => line.replaceAll(/\P{ASCII}/gu, "-"));
}
