// TypeScript to pkg/dist. The `exports` and `bin` of package.json say what to build.
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { root, runAside, whenChanged } from "./shell.js";

const INPUTS = [
  "pkg/src",
  "pkg/generated/.stamp",
  "pkg/tsconfig.json",
  "package.json",
  "scripts/build-package.js",
];
const dist = join(root, "pkg/dist");

/**
 * The source of a built file: pkg/dist/NAME.js comes from pkg/src/NAME.ts.
 * @param {string} built
 * @returns {string}
 */
function sourceOf(built) {
  return join(root, "pkg/src", `${basename(built, ".js")}.ts`);
}

/** @typedef {{ default: string }} Target */

/** @type {import("esbuild").Plugin} */
const importedModule = {
  name: "imported-module",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/module\.js$/ }, () => ({
      path: join(root, "pkg/src/engine/module.workerd.ts"),
    }));
  },
};

/**
 * @param {string[]} built
 * @param {import("esbuild").BuildOptions} options
 * @returns {Promise<void>}
 */
async function bundle(built, options) {
  await build({
    entryPoints: built.map(sourceOf),
    bundle: true,
    format: "esm",
    target: "es2022",
    platform: "neutral",
    packages: "external",
    // Splitting gives all entries one engine and one of each error class.
    splitting: true,
    chunkNames: "chunks/[name]-[hash]",
    logLevel: "warning",
    ...options,
  });
}

/** @returns {Promise<void>} */
export function buildPackage() {
  return whenChanged("pkg/dist/.stamp", INPUTS, async () => {
    console.error("Building the package");
    /** @type {{ exports: Record<string, string | { import: Target, workerd?: Target }>, bin: Record<string, string> }} */
    const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
    const exported = Object.values(manifest.exports).filter((entry) => typeof entry !== "string");
    const entries = exported.map((entry) => entry.import.default);
    const commands = Object.values(manifest.bin);
    rmSync(dist, { recursive: true, force: true });

    await bundle([...entries, ...commands], { outdir: dist });
    await bundle(
      exported.flatMap((entry) => entry.workerd?.default ?? []),
      {
        outdir: join(dist, "workerd"),
        plugins: [importedModule],
        loader: { ".wasm": "copy" },
      },
    );
    for (const command of commands) chmodSync(join(root, command), 0o755);

    // CommonJS loads the same modules, and needs its own copy of their types only.
    for (const entry of entries) {
      writeFileSync(
        join(root, entry.replace(/js$/, "cjs")),
        `module.exports = require("./${basename(entry)}");\n`,
      );
    }
    runAside(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), "--project", "pkg"]);
    cpSync(join(dist, "types"), join(dist, "types-cjs"), { recursive: true });
    writeFileSync(join(dist, "types-cjs/package.json"), '{ "type": "commonjs" }\n');
    rmSync(join(dist, "types/generated/engine-base64.d.ts"));
    rmSync(join(dist, "types-cjs/generated/engine-base64.d.ts"));
    cpSync(join(root, "pkg/generated/policy.schema.json"), join(dist, "policy.schema.json"));
  });
}
