// No bundle carries the engine twice: it has one core, and at most the extension to that core.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { build, transformSync } from "esbuild";
import { compress, decompress } from "lzma1";
import { BUDGETED, gzipped, logOverride } from "../../bench/support/bundle.js";
import { root } from "../../scripts/shell.js";

const EVERYTHING = `export * from "toolrank"; export * from "toolrank/admin";`;

/** A module that has a memory of its own is a whole engine. */
function kindOf(bytes) {
  const module = new WebAssembly.Module(bytes[0] === 0 ? bytes : decompress(bytes));
  return WebAssembly.Module.imports(module).some(({ kind }) => kind === "memory") ? "extension" : "core";
}

const inlined = (script) =>
  script
    .split(/["'`]/)
    .filter((text) => text.length > 20_000 && !/[^\w+/=]/.test(text))
    .map((base64) => Buffer.from(base64, "base64"));

async function bundle(contents, condition) {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: root },
    bundle: true,
    minify: true,
    format: "esm",
    platform: "neutral",
    conditions: [condition],
    loader: { ".wasm": "base64" },
    logOverride,
    write: false,
  });
  return outputFiles[0].text;
}

const modulesIn = (script) => inlined(script).map(kindOf).toSorted();

for (const condition of ["browser", "workerd", "node"]) {
  test(`for ${condition}, compile, the guard and diff bring only the core`, async () => {
    assert.deepEqual(modulesIn(await bundle(BUDGETED, condition)), ["core"]);
  });

  test(`for ${condition}, everything else adds only the extension`, async () => {
    assert.deepEqual(modulesIn(await bundle(EVERYTHING, condition)), ["core", "extension"]);
  });
}

test("a browser bundle with lint stays within 320 KB", async () => {
  const size = gzipped(await bundle(`${BUDGETED} export { lint } from "toolrank";`, "browser"));
  assert.ok(size <= 320_000, `${size} bytes`);
});

test("the console has the fast build, once", async () => {
  const assets = join(root, "www/dist/assets");
  const scripts = readdirSync(assets).filter((name) => name.endsWith(".js"));
  const sizesIn = (script) => new Set(inlined(script).map(({ length }) => length));
  const script = scripts.map((name) => readFileSync(join(assets, name), "utf8")).join("");
  assert.deepEqual(modulesIn(script), ["core", "extension"]);
  assert.deepEqual(sizesIn(script), sizesIn(await bundle(EVERYTHING, "node")));
});

test("the browser's decoder unpacks what the build's library packs", async () => {
  const source = readFileSync(join(root, "pkg/src/core/engine/lzma.ts"), "utf8");
  const own = await import(
    `data:text/javascript;base64,${btoa(transformSync(source, { loader: "ts" }).code)}`
  );
  for (const packed of inlined(await bundle(EVERYTHING, "browser"))) {
    assert.ok(Buffer.from(own.decompress(packed)).equals(decompress(packed)));
  }
  for (const plain of [Uint8Array.of(), Uint8Array.of(255), new Uint8Array(5000)]) {
    assert.deepEqual(own.decompress(compress(plain)), plain);
  }
});
