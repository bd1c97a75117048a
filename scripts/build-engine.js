// Rust to pkg/generated: the wasm module in its two pieces, their glue, and the types and schemas.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { compress } from "lzma1";
import { mapFlags, unreachedFrom } from "./linker-map.js";
import { fail, output, root, runAside, whenChanged } from "./shell.js";
import { ensureWasmToolchain, WASM_TARGET } from "./toolchain.js";

/** The exports that this file imports from the glue go in the extension. */
const ADMINISTRATION = "pkg/src/core/engine/administration.ts";
const INPUTS = [
  "src",
  "Cargo.toml",
  "Cargo.lock",
  ADMINISTRATION,
  "scripts/generate",
  "scripts/build-engine.js",
  "scripts/linker-map.js",
  "scripts/split-engine.js",
];
const generated = join(root, "pkg/generated");

/** @typedef {{ profile: string, cargo: string[], rustc: string[], wasmOpt: string[] }} Build */

/** @type {Build} */
const FAST = { profile: "release", cargo: [], rustc: [], wasmOpt: ["-Os"] };

/** @type {Build} */
const SMALL = {
  profile: "lean",
  cargo: ["--no-default-features"],
  rustc: ['--cfg=sha2_backend_soft="compact"'],
  wasmOpt: [
    "--low-memory-unused",
    // Rebuilding the control flow, and leaving repeated code alike, gives the least after compression.
    "--flatten",
    "--rereloop",
    "-Os",
    "-Os",
    ...["inlining-optimizing", "local-cse", "code-folding"].map((pass) => `--skip-pass=${pass}`),
  ],
};

/** @returns {(name: string) => boolean} Whether an export of the module is an administrator's. */
function administrationExports() {
  const source = readFileSync(join(root, ADMINISTRATION), "utf8");
  const [, imports = ""] = /import \{([^}]+)\} from "[./]+generated\/engine\.js"/.exec(source) ?? [];
  const names = new Set(imports.toLowerCase().match(/\w+/g));
  // A class's exports are `replayer_add` and `__wbg_replayer_free`, and the linker's names end in a hash.
  return (name) => names.has(name.replace(/^(?:__wbg_)?([^_]*).*/, "$1").toLowerCase());
}

/**
 * @param {Build} build
 * @returns {{ wasm: string, object: string, map: string }} The paths of the module, and of what it was linked from.
 */
function compile({ profile, cargo, rustc }) {
  // A panic's message names its source file, and the package should not tell where it was built.
  const flags = [...rustc, `--remap-path-prefix=${process.env.CARGO_HOME ?? join(homedir(), ".cargo")}=`];
  const { target_directory } = JSON.parse(output("cargo", ["metadata", "--no-deps", "--format-version=1"]));
  const stem = join(target_directory, WASM_TARGET, profile, "toolrank");
  const [wasm, object, map] = [`${stem}.wasm`, `${stem}.o`, `${stem}.map`];
  runAside("cargo", [
    "rustc",
    "--lib",
    // Cargo skips link-time optimisation when it also makes the rlib, and the module is then a sixth larger.
    "--crate-type=cdylib",
    "--quiet",
    "--locked",
    `--profile=${profile}`,
    `--target=${WASM_TARGET}`,
    ...cargo,
    `--config=build.rustflags=${JSON.stringify(flags)}`,
    "--",
    `--emit=obj=${object}`,
    ...mapFlags(map),
  ]);
  return { wasm, object, map };
}

/**
 * Leaves the glue in pkg/generated.
 * @param {string} wasm
 * @returns {{ whole: Buffer, glue: string }}
 */
function bind(wasm) {
  runAside("wasm-bindgen", [
    wasm,
    "--target=web",
    "--out-name=engine",
    `--out-dir=${generated}`,
    "--no-demangle",
    "--omit-default-module-path",
    "--experimental-reset-state-function",
  ]);
  const bound = join(generated, "engine_bg.wasm");
  const whole = readFileSync(bound);
  for (const file of [bound, `${bound}.d.ts`]) rmSync(file);
  return { whole, glue: readFileSync(join(generated, "engine.js"), "utf8") };
}

/**
 * Leaves the piece in pkg/generated.
 * @param {string} name
 * @param {Uint8Array} piece
 * @param {Build} build
 * @returns {Buffer}
 */
function optimise(name, piece, { wasmOpt }) {
  const file = join(generated, `${name}.wasm`);
  writeFileSync(file, piece);
  const strip = ["--strip-debug", "--strip-producers", "--strip-target-features"];
  const program = join(root, "node_modules/binaryen/bin/wasm-opt");
  runAside(process.execPath, [program, file, ...wasmOpt, ...strip, "-o", file]);
  return readFileSync(file);
}

/**
 * @param {Build} build
 * @returns {Promise<{ core: Buffer, extension: Buffer, glue: string }>}
 */
async function buildPieces(build) {
  const linked = compile(build);
  const hasExport = administrationExports();
  const coreExports = WebAssembly.Module.exports(new WebAssembly.Module(readFileSync(linked.wasm)))
    .map(({ name }) => name)
    // wasm-bindgen reads the descriptions and then removes them.
    .filter((name) => name !== "memory" && !name.startsWith("__wbindgen_describe") && !hasExport(name));
  const { whole, glue } = bind(linked.wasm);
  // Binaryen takes a second to load, which a build with nothing to do should not pay.
  const { split } = await import("./split-engine.js");
  const { core, extension } = split(whole, { hasExport, sections: unreachedFrom(coreExports, linked) });
  return { core: optimise("core", core, build), extension: optimise("extension", extension, build), glue };
}

/** @type {(bytes: Uint8Array) => string} */
const base64 = (bytes) => Buffer.from(bytes).toString("base64");

/** @returns {Promise<void>} */
export function buildEngine() {
  return whenChanged("pkg/generated/.stamp", INPUTS, async () => {
    ensureWasmToolchain();
    console.error("Building the engine");
    rmSync(generated, { recursive: true, force: true });
    mkdirSync(generated);
    runAside("cargo", ["run", "--quiet", "--locked", "--features", "schema", "--bin", "generate", generated]);

    // The fast build comes second, since workerd imports the files that it leaves.
    const small = await buildPieces(SMALL);
    const fast = await buildPieces(FAST);
    if (small.glue !== fast.glue) fail("The two builds of the engine share their glue, and it differs.");

    const inline = [
      `export const core: string = "${base64(fast.core)}";`,
      // V8 only skims a function until it is called, which saves 2 ms of every start.
      `export function extension(): string { return "${base64(fast.extension)}"; }`,
      `export const smallCore: string = "${base64(compress(small.core))}";`,
      `export const smallExtension: string = "${base64(compress(small.extension))}";`,
    ];
    writeFileSync(join(generated, "inline.ts"), inline.join("\n"));
  });
}
