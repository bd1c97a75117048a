// TypeScript to pkg/dist. The `exports` and `bin` of package.json say what to build.
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { build } from "esbuild";
import { writeCommonJs } from "./build-commonjs.js";
import { optionsFor } from "./build-hosts.js";
import { compactLargeScripts, libraryOptions } from "./build-libraries.js";
import { licensesOf } from "./build-licenses.js";
import { manifest } from "./manifest.js";
import { root, runAside, whenChanged } from "./shell.js";

const INPUTS = [
  "pkg/src",
  "pkg/generated/.stamp",
  "pkg/tsconfig.json",
  "package.json",
  "package-lock.json",
  "scripts/build-commonjs.js",
  "scripts/build-hosts.js",
  "scripts/build-libraries.js",
  "scripts/build-licenses.js",
  "scripts/build-package.js",
];
const dist = join(root, "pkg/dist");

/**
 * The source of a built file: pkg/dist/NAME.js comes from pkg/src/entries/NAME.ts.
 * @param {string} built
 * @returns {string}
 */
function sourceOf(built) {
  return join(root, "pkg/src/entries", `${basename(built, ".js")}.ts`);
}

/** The export conditions that have a build of their own, which loads wasm in its own way. */
const HOSTS = /** @type {const} */ (["workerd", "browser"]);

/**
 * Makes every entry import the main one. Files are split by the entries that reach them, so all of
 * the main entry's then share one chunk, which loads in half the time that many small ones do.
 * @type {import("esbuild").Plugin}
 */
const oneMainChunk = {
  name: "one-main-chunk",
  setup(bundler) {
    // The import adds no code, as the warning says, and still counts for the split.
    bundler.initialOptions.logOverride = { "ignored-bare-import": "silent" };
    const main = sourceOf("index.js");
    bundler.onResolve({ filter: /^main-entry$/ }, () => ({ path: main }));
    // A file that is loaded late counts as an entry. The suffix sets it apart from a plain import of that file.
    bundler.onResolve({ filter: /^\..*\.js$/ }, ({ kind, resolveDir, path }) =>
      kind === "dynamic-import" && resolveDir.startsWith(join(root, "pkg"))
        ? { path: resolve(resolveDir, path).replace(/js$/, "ts"), suffix: "?late" }
        : undefined,
    );
    bundler.onLoad({ filter: /\.ts$/ }, ({ path, suffix }) => {
      if (!suffix && (dirname(path) !== dirname(main) || path === main)) return undefined;
      const source = suffix ? `export * from "./${basename(path)}";\n` : readFileSync(path, "utf8");
      return { contents: `${source}import "main-entry";\n`, loader: "ts" };
    });
  },
};

/**
 * @param {string} host
 * @param {string[]} built
 * @param {import("esbuild").BuildOptions} options
 * @returns {Promise<string[]>} The files that it took code from.
 */
async function bundle(host, built, options) {
  const libraries = libraryOptions(host);
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: built.map(sourceOf),
    bundle: true,
    format: "esm",
    target: "es2022",
    platform: "neutral",
    // Splitting gives all entries one engine and one of each error class.
    splitting: true,
    chunkNames: "chunks/[name]-[hash]",
    logLevel: "warning",
    ...libraries,
    ...options,
    plugins: [...(options.plugins ?? []), ...libraries.plugins],
    metafile: true,
  });
  compactLargeScripts(metafile);
  return Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
}

/**
 * Writes the declarations that the exports reach, once for each kind of module.
 * @param {string[]} entries
 */
function writeTypes(entries) {
  const tsc = join(root, "node_modules/typescript/bin/tsc");
  runAside(process.execPath, [tsc, "--project", "pkg"]);
  const types = join(dist, "types");
  // The glue's own types need the DOM's. Only internal members mention its classes, so they are opaque.
  const glue = readFileSync(join(root, "pkg/generated/engine.d.ts"), "utf8");
  const classes = [...glue.matchAll(/^export class (\w+)/gm)].map(
    ([, name]) => `export declare class ${name} {}\n`,
  );
  writeFileSync(join(types, "generated/engine.d.ts"), classes.join(""));

  const written = readdirSync(types, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".d.ts"))
    .map((file) => join(types, file));
  const reached = new Set(entries.map((entry) => join(root, entry)));
  for (const file of reached) {
    for (const [, path] of readFileSync(file, "utf8").matchAll(/(?:from |import\(?\s?)"(\.[^"]*)\.js"/g)) {
      const imported = join(dirname(file), `${path}.d.ts`);
      if (written.includes(imported)) reached.add(imported);
    }
  }
  for (const file of written) if (!reached.has(file)) rmSync(file);
  cpSync(types, join(dist, "types-cjs"), { recursive: true });
  writeFileSync(join(dist, "types-cjs/package.json"), '{ "type": "commonjs" }\n');
}

/** @returns {Promise<void>} */
export function buildPackage() {
  return whenChanged("pkg/dist/.stamp", INPUTS, async () => {
    console.error("Building the package");
    const exported = Object.values(manifest.exports).filter((entry) => typeof entry !== "string");
    const entries = exported.map((entry) => entry.import.default);
    const commands = Object.values(manifest.bin);
    rmSync(dist, { recursive: true, force: true });

    const bundled = await bundle("node", [...entries, ...commands], {
      outdir: dist,
      plugins: [oneMainChunk],
    });
    for (const host of HOSTS) {
      const forHost = await bundle(
        host,
        exported.flatMap((entry) => entry[host]?.default ?? []),
        {
          outdir: join(dist, host),
          ...optionsFor(host),
        },
      );
      bundled.push(...forHost);
    }
    writeFileSync(join(dist, "licenses.md"), licensesOf(bundled));
    for (const command of commands) chmodSync(join(root, command), 0o755);

    writeCommonJs(entries.map((entry) => join(root, entry)));
    writeTypes(exported.map((entry) => entry.import.types));
    cpSync(join(root, "pkg/generated/policy.schema.json"), join(dist, "policy.schema.json"));
  });
}
