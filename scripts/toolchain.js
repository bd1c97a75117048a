// Installs the Rust tools that are missing, without needing root.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fail, onPath, output, root, runAside } from "./shell.js";

export const WASM_TARGET = "wasm32-unknown-unknown";
const WASM_PACK_VERSION = "0.14.0";
const CARGO_GAMMA_VERSION = "0.4.0";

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
  addToPath(join(toolsFolder, `wasm-bindgen-${version}`, "bin"));
  if (output("wasm-bindgen", ["--version"]).split(" ")[1] !== version) {
    cargoInstall("wasm-bindgen-cli", `${version}`, `wasm-bindgen-${version}`);
  }
}

/** Leaves `wasm-pack` on this process's PATH. */
export function ensureWasmPack() {
  const folder = `wasm-pack-${WASM_PACK_VERSION}`;
  addToPath(join(toolsFolder, folder, "bin"));
  // It only starts other programs, so the quicker, unoptimised build will do.
  if (!onPath("wasm-pack")) cargoInstall("wasm-pack", WASM_PACK_VERSION, folder, ["--debug"]);
}

/** Leaves `cargo-gamma`, the mutation tester, on this process's PATH. */
export function ensureCargoGamma() {
  const folder = `cargo-gamma-${CARGO_GAMMA_VERSION}`;
  addToPath(join(toolsFolder, folder, "bin"));
  // Another version may give its mutants other ids.
  if (output("cargo-gamma", ["--version"]).split(" ")[1] !== CARGO_GAMMA_VERSION) {
    cargoInstall("cargo-gamma", CARGO_GAMMA_VERSION, folder, ["--debug"]);
  }
}

/**
 * @param {string} crate
 * @param {string} version
 * @param {string} folder In the tools folder.
 * @param {string[]} [flags]
 */
function cargoInstall(crate, version, folder, flags = []) {
  console.error(`Building ${crate} ${version}. This happens once, and takes about three minutes.`);
  const place = ["--root", join(toolsFolder, folder)];
  runAside("cargo", ["install", "--quiet", "--locked", crate, "--version", version, ...place, ...flags]);
}
