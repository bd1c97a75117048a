// Installs the parts of the wasm toolchain that are missing, without needing root.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fail, onPath, output, root, runAside } from "./shell.js";

export const WASM_TARGET = "wasm32-unknown-unknown";

/** Shared by all checkouts, since building a tool takes minutes. */
export const toolsFolder = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "toolrank");

/** @param {string} folder */
export function addToPath(folder) {
  process.env.PATH = `${folder}${delimiter}${process.env.PATH}`;
}

/** Leaves `wasm-bindgen` and its test runner on this process's PATH. */
export function ensureWasmToolchain() {
  if (!onPath("cargo")) fail("Building toolrank needs Rust. Install it with rustup, then run this again.");
  if (!existsSync(output("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]))) {
    runAside("rustup", ["target", "add", WASM_TARGET]);
  }
  // The command reads a private format, so its version must equal the crate's.
  const version = /name = "wasm-bindgen"\s+version = "(.+)"/.exec(
    readFileSync(join(root, "Cargo.lock"), "utf8"),
  )?.[1];
  const folder = join(toolsFolder, `wasm-bindgen-${version}`);
  addToPath(join(folder, "bin"));
  if (output("wasm-bindgen", ["--version"]).split(" ")[1] !== version) {
    console.error(`Building wasm-bindgen ${version}. This happens once, and takes about three minutes.`);
    runAside("cargo", [
      "install",
      "--quiet",
      "--locked",
      "wasm-bindgen-cli",
      "--version",
      `${version}`,
      "--root",
      folder,
    ]);
  }
}
