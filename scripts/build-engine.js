// Rust to pkg/generated: the wasm module, its glue, and the types and schemas.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { output, root, runAside, whenChanged } from "./shell.js";
import { ensureWasmToolchain, WASM_TARGET } from "./toolchain.js";

const INPUTS = ["src", "Cargo.toml", "Cargo.lock", "scripts/generate", "scripts/build-engine.js"];

/** @returns {Promise<void>} */
export function buildEngine() {
  return whenChanged("pkg/generated/.stamp", INPUTS, () => {
    ensureWasmToolchain();
    console.error("Building the engine");
    const generated = join(root, "pkg/generated");
    rmSync(generated, { recursive: true, force: true });
    mkdirSync(generated);
    runAside("cargo", ["run", "--quiet", "--locked", "--features", "schema", "--bin", "generate", generated]);
    runAside("cargo", ["build", "--quiet", "--locked", "--release", "--target", WASM_TARGET]);

    const target = JSON.parse(
      output("cargo", ["metadata", "--no-deps", "--format-version=1"]),
    ).target_directory;
    runAside("wasm-bindgen", [
      join(target, WASM_TARGET, "release/toolrank.wasm"),
      "--target=web",
      "--out-name=engine",
      `--out-dir=${generated}`,
      "--omit-default-module-path",
      "--experimental-reset-state-function",
    ]);
    const wasm = join(generated, "engine_bg.wasm");
    rmSync(`${wasm}.d.ts`);
    const wasmOpt = join(root, "node_modules/binaryen/bin/wasm-opt");
    runAside(process.execPath, [wasmOpt, wasm, "-Os", "--strip-debug", "--strip-producers", "-o", wasm]);
    writeFileSync(
      join(generated, "engine-base64.ts"),
      `const base64: string = "${readFileSync(wasm).toString("base64")}";\nexport default base64;\n`,
    );
  });
}
