// The tests in api/ run in this one process, so that the last test can tell whether they used every operation.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Validator } from "@seriousme/openapi-schema-validator";
import "./api/access.js";
import "./api/policy.js";
import "./api/calls.js";
import { description, operations, started, succeeded } from "./setup.js";

test("the description is valid OpenAPI, and the manual and these tests cover all of it", async (t) => {
  assert.deepEqual(await new Validator().validate(structuredClone(description)), { valid: true });
  await (await started()).get("/openapi.json");
  const manual = readFileSync(new URL("../../docs/admin.md", import.meta.url), "utf8");
  for (const { method, path } of operations)
    assert.ok(manual.includes(`\`${method} ${path}\``), `${method} ${path}`);
  if (process.execArgv.some((flag) => flag.startsWith("--test-name-pattern")))
    return t.diagnostic("Not all tests ran.");
  assert.deepEqual(
    operations.map(({ operation }) => operation.operationId).filter((id) => !succeeded.has(id)),
    [],
  );
});
