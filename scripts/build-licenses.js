// The licences of the npm packages and Rust crates inside the package, which must travel with their code.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fail, output, root } from "./shell.js";
import { WASM_TARGET } from "./toolchain.js";

/** @typedef {{ name: string, version: string, license: string, folder: string }} Library */

const PACKAGE_FOLDER = /^.*node_modules\/((?:@[^/]+\/)?[^/]+)/;
/** The MCP SDK is itself a bundle. It marks where each file of another package starts. */
const INNER_FILE = /^\/\/#region .*node_modules\/.*/gm;

/**
 * @param {string[]} inputs The files that were bundled, from the project's root.
 * @returns {Library[]}
 */
function packagesIn(inputs) {
  const folders = inputs.flatMap((input) => {
    const folder = PACKAGE_FOLDER.exec(input)?.[0];
    if (folder === undefined) return [];
    const inner = readFileSync(resolve(root, input), "utf8").match(INNER_FILE) ?? [];
    return [folder, ...inner.map((line) => `node_modules/${PACKAGE_FOLDER.exec(line)?.[1]}`)];
  });
  return [...new Set(folders.map((folder) => resolve(root, folder)))].map((folder) => ({
    ...JSON.parse(readFileSync(join(folder, "package.json"), "utf8")),
    folder,
  }));
}

/** @returns {Library[]} The crates that are compiled into the wasm module. */
function crates() {
  const tree = ["tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none"];
  const linked = output("cargo", [...tree, `--target=${WASM_TARGET}`]);
  const metadata = ["metadata", "--locked", "--format-version=1", `--filter-platform=${WASM_TARGET}`];
  /** @type {{ packages: (Library & { manifest_path: string, source: string | null })[] }} */
  const { packages } = JSON.parse(output("cargo", metadata));
  const lines = new Set(linked.split("\n").map((line) => line.split(" ", 2).join(" ")));
  const found = packages.filter(({ name, version }) => lines.has(`${name} v${version}`));
  if (found.length !== lines.size) fail("Cargo did not list the engine's crates.");
  return found
    .filter(({ source }) => source !== null)
    .map((crate) => ({ ...crate, folder: dirname(crate.manifest_path) }));
}

/**
 * Each text once, under the names of the libraries that use it.
 * @param {Library[]} libraries
 * @returns {string}
 */
function sections(libraries) {
  /** @type {Map<string, string[]>} */
  const users = new Map();
  for (const { name, license, folder } of libraries.toSorted((a, b) => a.name.localeCompare(b.name, "en"))) {
    const files = readdirSync(folder).filter((file) => /^((un)?licen[cs]e|copying|notice)/i.test(file));
    if (files.length === 0) fail(`${name} has no licence file, so it cannot be bundled.`);
    for (const file of files.toSorted()) {
      const text = readFileSync(join(folder, file), "utf8").trimEnd();
      users.set(text, [...new Set(users.get(text)).add(`${name} (${license})`)]);
    }
  }
  return [...users].map(([text, names]) => `### ${names.join(", ")}\n\n~~~~\n${text}\n~~~~\n`).join("\n");
}

/**
 * @param {string[]} inputs The files that were bundled, from the project's root.
 * @returns {string} Markdown.
 */
export function licensesOf(inputs) {
  return `# Libraries inside toolrank

## npm packages

${sections(packagesIn(inputs))}
## Rust crates

The wasm module also holds parts of Rust's standard library, copyright The Rust Project Contributors,
under MIT OR Apache-2.0.

${sections(crates())}`;
}
