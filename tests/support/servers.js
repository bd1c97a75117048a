// Entries of a servers file, for the local MCP servers that tests start.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, renameSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { root } from "./markdown.js";

/** Some of the SDK's dependencies are CommonJS, and `require` Node's own modules. */
const DEFINE_REQUIRE = 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);';
const bundles = new Map();

/**
 * A script and its packages in one file. Tests start hundreds of servers, and each takes more than
 * twice as long if it loads the SDK file by file. The script may import no file of this project.
 */
function bundle(script) {
  const hash = createHash("sha256");
  for (const input of [script, "package-lock.json"]) hash.update(readFileSync(join(root, input)));
  const path = join(root, "target/test-servers", `${hash.digest("hex").slice(0, 16)}.mjs`);
  if (existsSync(path)) return path;
  // Another test file may be making the same bundle.
  const unfinished = `${path}.${process.pid}`;
  createRequire(import.meta.url)("esbuild").buildSync({
    entryPoints: [join(root, script)],
    outfile: unfinished,
    bundle: true,
    minify: true,
    platform: "node",
    format: "esm",
    banner: { js: DEFINE_REQUIRE },
  });
  renameSync(unfinished, path);
  return path;
}

/** `script` is a path from the project's root. */
export function localServer(script, ...args) {
  if (!bundles.has(script)) bundles.set(script, bundle(script));
  return { command: process.execPath, args: [bundles.get(script), ...args] };
}

/** One of MCP's reference servers: "filesystem", "memory" or "everything". */
export function referenceServer(name, ...args) {
  const script = `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`;
  // This one reads files that lie beside its code, so it cannot be bundled.
  if (name === "everything") return { command: process.execPath, args: [join(root, script), ...args] };
  return localServer(script, ...args);
}

/** A server whose tools have these names. */
export const serverOffering = (...names) => localServer("tests/cli/paged-server.js", ...names);
