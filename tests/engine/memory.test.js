// Each scenario runs in its own process, without yielding to the event loop, so no finalizer helps.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const script = fileURLToPath(new URL("soak.js", import.meta.url));

for (const scenario of [
  "decisions and replacements",
  "dropped compiles",
  "endless names and role sets",
  "refused policies",
]) {
  test(`memory stays flat: ${scenario}`, async () => {
    const { stdout } = await promisify(execFile)(process.execPath, ["--expose-gc", script, scenario]);
    const megabytes = JSON.parse(stdout);
    // The second half of the run may differ from the first by one filling of a bounded table.
    assert.ok(Math.max(...megabytes.slice(5)) - Math.max(...megabytes.slice(0, 5)) < 4, stdout);
    assert.ok(Math.max(...megabytes) < 64, stdout);
  });
}
