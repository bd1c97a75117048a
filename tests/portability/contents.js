import assert from "node:assert/strict";
import { isAscii } from "node:buffer";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { build } from "esbuild";
import { browserBundle, BUDGETED, BUNDLE_BUDGET, gzipped } from "../../bench/support/bundle.js";
import { root } from "../../scripts/shell.js";
import { here, manifest, succeed } from "./project.js";

/** The subpaths that are code, by the name that users import. */
export const subpaths = Object.entries(manifest.exports)
  .filter(([, entry]) => typeof entry !== "string")
  .map(([path]) => `toolrank${path.slice(1)}`);
export const NEED_PEERS = [
  "toolrank/postgres",
  "toolrank/langchain",
  "toolrank/ai",
  "toolrank/openai-agents",
  "toolrank/mastra",
  "toolrank/claude-agent-sdk",
  "toolrank/mcp-server",
];

/** Gives the project packages that the checkout has installed. */
export function lend(folder, packages) {
  for (const name of packages) {
    const link = join(folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(root, "node_modules", name), link, "junction");
  }
}

const pathsIn = (entry) => (typeof entry === "string" ? [entry] : Object.values(entry).flatMap(pathsIn));

export function contents(folder, tarball, files) {
  const installed = join(folder, "node_modules/toolrank");
  const tool = (script, ...args) => succeed(process.execPath, [join(here, "node_modules", script), ...args]);

  /** The package's files that some entry points reach, and what those import from outside. */
  async function reach(entryPoints) {
    const { metafile } = await build({
      absWorkingDir: installed,
      entryPoints,
      bundle: true,
      format: "esm",
      platform: "node",
      packages: "external",
      loader: { ".wasm": "empty" },
      metafile: true,
      outdir: "unwritten",
      outExtension: { ".js": ".out" },
      entryNames: "[dir]/[name]-[hash]",
      logLevel: "error",
      ignoreAnnotations: true,
      write: false,
    });
    const imports = Object.values(metafile.inputs).flatMap((input) => input.imports);
    const outside = imports
      .filter(({ external, path }) => external && path !== "<runtime>")
      .map(({ path }) => path);
    return { reached: Object.keys(metafile.inputs), outside: [...new Set(outside)] };
  }
  const scripts = pathsIn([manifest.exports, manifest.bin]).filter((path) => /\.c?js$/.test(path));

  async function assertLoadsBothWays(names) {
    const script = `
      const assert = require("node:assert/strict");
      (async () => {
        for (const name of ${JSON.stringify(names)}) {
          const [required, imported] = [require(name), await import(name)];
          assert.ok(Object.keys(imported).length > 0, name + " exports nothing");
          for (const key of Object.keys(imported)) assert.equal(required[key], imported[key], name + " " + key);
        }
      })();`;
    await succeed(process.execPath, ["--input-type=commonjs", "--eval", script], { cwd: folder });
  }

  test("import and require give the very same values, with no optional peer installed", () =>
    assertLoadsBothWays(subpaths.filter((name) => !NEED_PEERS.includes(name))));

  test("the command starts with no optional peer installed", async () => {
    const { stdout } = await succeed("npm", ["exec", "--offline", "--", "toolrank", "--version"], {
      cwd: folder,
    });
    assert.equal(stdout.trim(), manifest.version);
  });

  test("the other subpaths load both ways once their peers are there", () => {
    lend(folder, Object.keys(manifest.peerDependencies));
    return assertLoadsBothWays(NEED_PEERS);
  });

  for (const subpath of [".", "./admin", "./mcp", "./adapter"]) {
    test(`toolrank${subpath.slice(1)} imports no package and nothing from Node`, async () => {
      const entries = pathsIn(manifest.exports[subpath]).filter((path) => scripts.includes(path));
      assert.deepEqual((await reach(entries)).outside, []);
    });
  }

  test("the main entry loads two files, which are ASCII and so decode quickly", async () => {
    const { reached } = await reach([manifest.exports["."].import.default]);
    assert.equal(reached.length, 2, reached.join(" "));
    for (const file of reached) assert.ok(isAscii(readFileSync(join(installed, file))), file);
  });

  test("it declares every package that it imports, and imports every dependency", async () => {
    const imported = (await reach(scripts)).outside
      .filter((path) => !isBuiltin(path))
      .map((path) => /^(@[^/]+\/)?[^/]+/.exec(path)[0]);
    const declared = { ...manifest.dependencies, ...manifest.peerDependencies };
    assert.deepEqual(
      imported.filter((name) => !(name in declared)),
      [],
    );
    assert.deepEqual(
      Object.keys(manifest.dependencies).filter((name) => !imported.includes(name)),
      [],
    );
  });

  test("the tarball holds only what users need", async () => {
    const { reached } = await reach(scripts);
    const wanted = [
      /^(README\.md|CHANGELOG\.md|LICENSE-(MIT|APACHE)|package\.json)$/,
      /^(docs\/([\w-]+\.md|console\.png)|examples\/(policy\.json|chat-webhook\.js|mcp-server\.js))$/,
      /^pkg\/dist\/(policy\.schema\.json|licenses\.md)$/,
      /^pkg\/dist\/types(-cjs)?\/(package\.json|.*\.d\.ts)$/,
      /^pkg\/dist\/console\/.*\.(html|js|css|svg|woff2)$/,
      /^pkg\/dist\/console\/(licenses\.md|font-license\.txt)$/,
    ];
    const extra = files.filter((file) => !reached.includes(file) && !wanted.some((kind) => kind.test(file)));
    assert.deepEqual(extra, []);
    for (const file of ["README.md", "LICENSE-MIT", "LICENSE-APACHE", "pkg/dist/console/index.html"]) {
      assert.ok(files.includes(file), `${file} is missing`);
    }
  });

  test("no file names the folder that it was built in", () => {
    assert.deepEqual(
      files.filter((file) => readFileSync(join(installed, file)).includes(root)),
      [],
    );
  });

  test("a bundle that uses only the error classes leaves the engine out", async () => {
    const { length } = await browserBundle(`export { PolicyError } from "toolrank";`, folder);
    // Some glue and tables stay. The engine's core alone is ten times this.
    assert.ok(length < 15_000, `${length} bytes`);
  });

  test("compile, createGuard and diff fit the size budget in a browser bundle", async () => {
    const size = gzipped(await browserBundle(BUDGETED, folder));
    assert.ok(size <= BUNDLE_BUDGET, `${size} bytes`);
  });

  test("publint finds nothing", () => tool("publint/src/cli.js", "--strict", tarball));

  test("arethetypeswrong finds nothing under node16 and bundler resolution", () =>
    tool("@arethetypeswrong/cli/dist/index.js", "--profile=node16", "--no-definitely-typed", tarball));
}
