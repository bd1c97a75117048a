// `npm test` runs Rust natively and then the package. `npm run test:release` runs the slow rest,
// and the tests that have two sizes at the larger one.
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, normalize } from "node:path";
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
].map((path) => normalize(path));
const forRelease = process.argv.includes("--release");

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
 * Whether a file runs a part of its seeds or its matrix in `npm test`, and all of it in the release run.
 * @param {string} file
 * @returns {boolean}
 */
function hasTwoSizes(file) {
  return readFileSync(join(root, file), "utf8").includes('support/size.js"');
}

/**
 * Runs test files that need nothing beyond loopback.
 * @param {string[]} files
 * @returns {string[]} What was skipped.
 */
function testLocally(files) {
  // Tests start a thousand processes, and parsing a machine's own certificates can double the cost of each.
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, SSL_CERT_FILE: undefined };
  // Many tests wait for other processes, so one file to a core would leave the cores idle.
  return testPackage(files, Math.min(2 * availableParallelism(), 12), env);
}

/**
 * @param {string[]} files
 * @param {number} concurrency
 * @param {NodeJS.ProcessEnv} env
 * @returns {string[]} What was skipped.
 */
function testPackage(files, concurrency, env) {
  const skips = join(root, "target/skipped-tests.txt");
  mkdirSync(join(root, "target"), { recursive: true });
  const flags = [
    "--test",
    `--test-concurrency=${concurrency}`,
    "--test-reporter=spec",
    "--test-reporter-destination=stdout",
    "--test-reporter=./scripts/skips-reporter.js",
    `--test-reporter-destination=${skips}`,
  ];
  run(process.execPath, [...flags, ...files], { env });
  return readFileSync(skips, "utf8").split("\n").filter(Boolean);
}

await import("./build.js");
const files = testFiles("tests").toSorted();
const releaseFiles = files.filter((file) => RELEASE_TESTS.some((path) => file.startsWith(path)));
const everydayFiles = files.filter((file) => !releaseFiles.includes(file));
if (forRelease) process.env.TOOLRANK_FULL_TESTS = "1";
run("cargo", ["test", "--quiet", "--locked"]);
const skipped = forRelease
  ? [
      ...testInBrowsers(),
      ...testLocally(everydayFiles.filter(hasTwoSizes)),
      ...testPackage(releaseFiles, 2, process.env),
    ]
  : testLocally(everydayFiles);

if (skipped.length > 0) {
  console.log(`\nSkipped:\n${skipped.map((line) => `- ${line}`).join("\n")}`);
  if (inCi) fail("Nothing may be skipped when CI=true.");
}
