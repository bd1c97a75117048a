// `toolrank diff` and `toolrank table` on conditions and the floor.
import assert from "node:assert/strict";
import { test } from "node:test";
import { project } from "../cli/project.js";
import { forRole } from "./build.js";

const target = { connector: "billing", tool: "refund" };
const upTo = (max) => [{ id: "large", target, decision: "approval", unless: [{ arg: "/amount", max }] }];
const plain = {
  version: 1,
  connectors: [{ id: "billing", shares: ["prompts"] }],
  roles: [{ id: "support" }, { id: "sales" }],
  rules: ["support", "sales"].map((role) => forRole(role, "allow", "billing")),
};
const salesOnly = {
  id: "writes",
  target: { connector: "billing", tool: "update" },
  decision: "block",
  unless: [{ role: "sales" }],
};
const rate = (seconds) => [{ id: "rate", target, decision: "block", per: "person", seconds, max: 5 }];
const FILES = {
  "plain.json": plain,
  "policy.json": { ...plain, conditions: [...upTo(500), salesOnly] },
  "hourly.json": { ...plain, budgets: rate(3600) },
  "minutely.json": { ...plain, budgets: rate(60) },
  "old-floor.json": { version: 1, conditions: upTo(500) },
  "floor.json": { version: 1, conditions: upTo(800) },
  "playbooks.json": [{ id: "nightly", tasks: [{ id: "pay", tools: [target] }] }],
};

test("diff compares two floors, and places the cause in the floor's file", async () => {
  const { run } = project(FILES);
  const line =
    "diff plain.json plain.json --floor-before old-floor.json --floor floor.json --fail-on-widening";
  const [text, markdown, json] = await Promise.all(
    [line, `${line} --markdown`, `${line} --json`].map((one) => run(one)),
  );
  for (const { code, stdout } of [text, markdown]) {
    assert.equal(code, 1);
    assert.match(stdout, /^\+ refund: amounts above 500 up to 800 no longer need approval, by the floor$/m);
    assert.match(stdout, /The floor's condition "large" has changed.*\(floor\.json:4:5\)/);
    assert.match(stdout, /on refund with \{"amount":501\}: approval -> allow/);
  }
  assert.deepEqual(JSON.parse(json.stdout).widenings[0].witness.call, { args: { amount: 501 }, history: [] });
  assert.equal(
    (await run("diff plain.json plain.json --floor floor.json")).stdout,
    "No decision changes for anyone.\n",
  );
  assert.match((await run("diff plain.json plain.json --floor-before floor.json")).stderr, /needs --floor/);
});

test("what may widen, or may break a task, fails the gate", async () => {
  const { run } = project(FILES);
  const unsure = await run("diff hourly.json minutely.json --fail-on-widening");
  assert.equal(unsure.code, 1);
  assert.match(unsure.stdout, /^Access may widen.*may no longer be blocked.*could not be ruled out/s);
  const broken = await run("diff plain.json policy.json --playbooks playbooks.json --fail-on-broken-tasks");
  assert.equal(broken.code, 1);
  assert.match(broken.stdout, /! pay of nightly may fail, depending on its calls/);
});

test("table marks what is conditional, and says why", async () => {
  const { stdout } = await project(FILES).run("table");
  assert.match(stdout, /refund +block +allow\* +allow\*\n +update +block +block +allow\n/);
  assert.match(stdout, /refund of billing: The condition "large" requires approval of calls unless \/amount/);
  assert.match(stdout, /billing shares its prompts/);
});
