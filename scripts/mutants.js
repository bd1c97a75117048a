// Makes small changes (mutants) to the judging code, and fails on any that tests/judging does not catch,
// unless mutants-harmless.json says why it changes no outcome. Name files to try only theirs.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fail, root, run } from "./shell.js";
import { ensureCargoGamma } from "./toolchain.js";

const JUDGING_CODE = ["src/call/*.rs", "src/condition/*.rs", "src/history/*.rs", "src/json/decimal.rs"];
const HARMLESS = "scripts/mutants-harmless.json";

/** @typedef {{ id: string, description: string, status: string, statusReason?: string, location: { start: { line: number } } }} Mutant */

/** @param {string} path From the project's root. */
const readJson = (path) => JSON.parse(readFileSync(join(root, path), "utf8"));

/**
 * cargo-gamma reports a mutant that hangs as a survivor, but no test run would pass with it.
 * @param {Mutant} mutant
 */
function resultOf({ status, statusReason = "" }) {
  if (status === "Killed") return "caught";
  if (status === "CompileError") return "not compiling";
  return /^(timed out|out of memory):/.test(statusReason) ? "hanging" : "surviving";
}

const named = process.argv.slice(2);
ensureCargoGamma();
run("cargo", [
  "gamma",
  "run",
  "--config=scripts/mutants.toml",
  "--no-relaunch",
  ...(named.length > 0 ? named : JUDGING_CODE).map((file) => `--file=${file}`),
]);

/** @type {Record<string, { mutants: Mutant[] }>} */
const files = readJson("target/cargo-gamma/gamma-report.json").files;
const mutants = Object.entries(files).flatMap(([file, found]) =>
  found.mutants.map((mutant) => ({
    // The id stays the same when lines move.
    entry: `${file} ${mutant.id} ${mutant.description}`,
    place: `${file}:${mutant.location.start.line}`,
    result: resultOf(mutant),
  })),
);
if (mutants.length === 0) fail("These files have no mutants.");
const counts = ["caught", "hanging", "not compiling", "surviving"].map(
  (result) => `${mutants.filter((mutant) => mutant.result === result).length} ${result}`,
);
console.log(`\n${mutants.length} mutants: ${counts.join(", ")}.`);

/** @type {string[]} */
const listed = Object.values(readJson(HARMLESS)).flat();
const survivors = mutants.filter(({ result }) => result === "surviving");
const faults = [
  ...survivors
    .filter(({ entry }) => !listed.includes(entry))
    .map(({ entry, place }) => `Survives at ${place}. Add a test, or list ${JSON.stringify(entry)}`),
  ...listed
    .filter((entry) => named.length === 0 || Object.keys(files).some((file) => entry.startsWith(`${file} `)))
    .filter((entry) => !survivors.some((survivor) => survivor.entry === entry))
    .map((entry) => `No longer survives. Remove ${JSON.stringify(entry)}`),
];
if (faults.length > 0)
  fail(`${faults.join("\n")}\nThe mutants that change no outcome are listed in ${HARMLESS}.`);
console.log(`Every survivor is listed in ${HARMLESS}.`);
