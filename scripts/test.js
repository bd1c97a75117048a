// Every test: Rust natively, then the package.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "./shell.js";

await import("./build.js");

run("cargo", ["test", "--quiet", "--locked"]);

const files = readdirSync(join(root, "tests"), { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".test.js") && !file.includes("node_modules"))
  .map((file) => join("tests", file));
run(process.execPath, ["--test", "--test-reporter=spec", "--test-concurrency=2", ...files.toSorted()]);
