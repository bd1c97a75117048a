// `npm test` runs Rust natively and then the package. `npm run test:release` runs the slow rest,
// and runs the tests that have two sizes at the larger one.
import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, normalize } from "node:path";
import { pipeline } from "node:stream/promises";
import { run as runFiles } from "node:test";
import { spec } from "node:test/reporters";
import { inCi } from "./programs.js";
import { fail, root, run } from "./shell.js";
import { testInBrowsers } from "./test-browsers.js";

/** What installs the package, drives a browser, a compiler or an outside suite, or repeats its work for long. */
const RELEASE_TESTS = [
  "tests/portability/",
  "tests/console/",
  "tests/adapters/types.test.js",
  "tests/engine/memory.test.js",
  "tests/proxy/conformance.test.js",
  "tests/proxy/login-conformance.test.js",
  "tests/state/faults.test.js",
  "tests/state/history-bounds.test.js",
  // Inputs at their limits, crashes and races, and matrices that start a process for each case.
  "tests/adapters/examples.test.js",
  "tests/analysis/diff-size.test.js",
  "tests/engine/limits.test.js",
  "tests/proxy/client-formats.test.js",
  "tests/proxy/faults.test.js",
  "tests/proxy/login.test.js",
  "tests/proxy/network.test.js",
  "tests/state/processes.test.js",
];
/** These take longest. They start first, so that the run does not end with one of them alone. */
const LONGEST_TESTS = ["tests/adapters/scenarios.test.js", "tests/proxy/", "tests/state/postgres.test.js"];
/** Many tests wait for other processes, so one file to a core would leave the cores idle. */
const FILES_AT_ONCE = Math.min(2 * availableParallelism(), 12);

/**
 * @param {string} folder From the project's root.
 * @returns {string[]}
 */
function testFiles(folder) {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === "node_modules" ? [] : testFiles(path);
    return path.endsWith(".test.js") ? [path] : [];
  });
}

/**
 * @param {string[]} files
 * @param {string[]} paths Files and folders.
 * @returns {[string[], string[]]} The files that the paths cover, and the others.
 */
function partition(files, paths) {
  const covered = files.filter((file) => paths.some((path) => file.startsWith(normalize(path))));
  return [covered, files.filter((file) => !covered.includes(file))];
}

/**
 * @param {string} file
 * @returns {boolean}
 */
function hasTwoSizes(file) {
  return readFileSync(join(root, file), "utf8").includes('support/size.js"');
}

/**
 * Runs the files in this order, which `node --test` would not keep.
 * @param {string[]} files
 * @param {number} concurrency
 * @returns {Promise<string[]>} What was skipped.
 */
async function testPackage(files, concurrency) {
  /** @type {string[]} */
  const skipped = [];
  let failed = false;
  const events = runFiles({ files, concurrency })
    .on("test:fail", () => (failed = true))
    .on("test:pass", ({ name, skip, todo }) => (skip || todo) && skipped.push(`${name}: ${skip || todo}`));
  await pipeline(events, new spec(), process.stdout, { end: false });
  if (failed) process.exitCode = 1;
  return skipped;
}

await import("./build.js");
process.chdir(root);
const forRelease = process.argv.includes("--release");
const [releaseFiles, others] = partition(testFiles("tests").toSorted(), RELEASE_TESTS);
const everydayFiles = partition(others, LONGEST_TESTS).flat();
if (forRelease) process.env.TOOLRANK_FULL_TESTS = "1";

run("cargo", ["test", "--quiet", "--locked"]);
const skipped = forRelease ? [...testInBrowsers(), ...(await testPackage(releaseFiles, 2))] : [];
// The rest needs nothing beyond loopback. It starts a thousand processes, and parsing a machine's
// own certificates can double the cost of each.
delete process.env.NODE_EXTRA_CA_CERTS;
delete process.env.SSL_CERT_FILE;
const localFiles = forRelease ? everydayFiles.filter(hasTwoSizes) : everydayFiles;
skipped.push(...(await testPackage(localFiles, FILES_AT_ONCE)));

if (skipped.length > 0) {
  console.log(`\nSkipped:\n${skipped.map((line) => `- ${line}`).join("\n")}`);
  if (inCi) fail("Nothing may be skipped when CI=true.");
}
