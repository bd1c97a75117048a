// Asks the linker which functions and data some exports reach. Only it can tell a pointer from a number.
import { readFileSync, writeFileSync } from "node:fs";
import { runAside } from "./shell.js";
import { WASM_TARGET } from "./toolchain.js";

/** @typedef {{ name: string, address: number, size: number }} Section A function, whose address is NaN, or data. */

/**
 * The flags that make rustc write a map.
 * @param {string} file
 * @returns {string[]}
 */
export function mapFlags(file) {
  // Any higher level merges strings, and the map then no longer says whose they are.
  return [`-Clink-arg=--Map=${file}`, "-Clink-arg=-O0"];
}

/**
 * @param {string} file
 * @returns {Section[]}
 */
function readMap(file) {
  // The columns are the address, the offset in the file, the size, and OBJECT:(SECTION).
  const lines = readFileSync(file, "utf8").matchAll(/^ *(\S+) +\S+ +(\S+) .*:\((.+)\)\r?$/gm);
  return Array.from(lines, ([, address = "", size = "", name = ""]) => ({
    name,
    address: Number.parseInt(address, 16),
    size: Number.parseInt(size, 16),
  }));
}

/**
 * The sections of a module that the linker drops when it links the same object with fewer exports.
 * @param {string[]} exports
 * @param {{ object: string, map: string }} linked
 * @returns {Section[]}
 */
export function unreachedFrom(exports, { object, map }) {
  // Only rustc knows where its linker is, so it links the object into an empty crate.
  const crate = `${object}.rs`;
  writeFileSync(crate, "#![no_std] #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }");
  runAside("rustc", [
    crate,
    "--crate-name=reached",
    "--crate-type=cdylib",
    `--target=${WASM_TARGET}`,
    `--emit=link=${object}.wasm`,
    `-Clink-arg=${object}`,
    ...exports.map((name) => `-Clink-arg=--export=${name}`),
    ...mapFlags(`${object}.map`),
  ]);
  const reached = new Set(readMap(`${object}.map`).map(({ name }) => name));
  return readMap(map).filter(({ name }) => !reached.has(name));
}
