// Small input that asks for a great deal of work, through the interfaces that outsiders reach.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createGuard, fingerprint, memoryStore, openInstallation } from "toolrank";
import { started } from "./setup.js";

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const DEEP = `${'{"a":'.repeat(100_000)}1${"}".repeat(100_000)}`;
const LIMIT = /limit of 100 levels of nesting/;

test("a read-only administrator's preview of a vast change is small, and its counts are exact", async () => {
  const { installation, call } = await started();
  await installation.replace({ version: 1 }, { by: "ada" });
  const connectors = many(6_000, (index) => ({ id: `c${index}` }));
  const roles = many(100, (index) => ({ id: `${index}`.padEnd(500, "x"), system: true }));
  const sent = JSON.stringify({ policy: { version: 1, connectors, roles } });
  const { status, body } = await call("POST /preview", sent, {}, "viewer");
  assert.deepEqual([status, body.diff.widens, body.diff.counts.widenings], [200, true, 12_000]);
  assert.ok(JSON.stringify(body).length < 4 << 20);
});

test("the admin API names the limit for a schema nested 100,000 deep", async () => {
  const { call } = await started();
  const sent = `{"tools":[{"connector":"git","name":"deep","inputSchema":${DEEP}}]}`;
  const { status, body } = await call("POST /catalog", sent);
  assert.deepEqual([status, body.code], [400, "TOOL_POLICY_TOO_LARGE"]);
  assert.match(body.message, LIMIT);
});

test("a schema nested 100,000 deep is treated as one just past the limit", async () => {
  const [deep, deeper] = [`${"[".repeat(150)}${"]".repeat(150)}`, DEEP].map((text, index) => ({
    connector: "c",
    name: `t${index}`,
    inputSchema: JSON.parse(text),
  }));
  for (const tool of [deep, deeper])
    assert.throws(() => fingerprint(tool), { code: "TOOL_POLICY_TOO_LARGE", message: LIMIT });

  const [store, errors] = [memoryStore(), []];
  const installation = openInstallation({ store });
  const connectors = [{ id: "c", unreviewed: "approval" }];
  await installation.replace(
    { version: 1, connectors, roles: [{ id: "admin", system: true }] },
    { by: "ada" },
  );
  const guard = createGuard({ store, onError: (error) => errors.push(error) });
  const identity = { id: "ada", roles: ["admin"] };
  await guard.bind(identity, [deep, deeper]);
  const outcomes = [];
  for (const tool of [deep, deeper])
    outcomes.push(await guard.run({ identity, tool, args: {} }, assert.fail));
  await guard.flush();
  assert.deepEqual([outcomes.map(({ status }) => status), errors], [["pending", "pending"], []]);
  assert.deepEqual(
    (await installation.catalog()).tools.map(({ omitted }) => omitted),
    [true, true],
  );
});
