// Every test: Rust natively, Rust in browsers, then the package.
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inCi } from "./programs.js";
import { fail, root, run } from "./shell.js";
import { testInBrowsers } from "./test-browsers.js";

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

/** @returns {string[]} What was skipped. */
function testPackage() {
  const skips = join(root, "target/skipped-tests.txt");
  mkdirSync(join(root, "target"), { recursive: true });
  run(process.execPath, [
    "--test",
    "--test-concurrency=2",
    "--test-reporter=spec",
    "--test-reporter-destination=stdout",
    "--test-reporter=./scripts/skips-reporter.js",
    `--test-reporter-destination=${skips}`,
    ...testFiles("tests").toSorted(),
  ]);
  return readFileSync(skips, "utf8").split("\n").filter(Boolean);
}

await import("./build.js");
run("cargo", ["test", "--quiet", "--locked"]);
const skipped = [...testInBrowsers(), ...testPackage()];

if (skipped.length > 0) {
  console.log(`\nSkipped:\n${skipped.map((line) => `- ${line}`).join("\n")}`);
  if (inCi) fail("Nothing may be skipped when CI=true.");
}
