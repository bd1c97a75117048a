import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { root } from "../support/markdown.js";

test("the adapters' types and examples hold in a strict project", () => {
  const args = ["node_modules/typescript/bin/tsc", "--project", "tests/adapters"];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: root, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
});
