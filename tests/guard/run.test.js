// What `run` executes: the arguments as they were judged, under the policy as it is now.
import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore, openInstallation } from "toolrank";
import { policyWith, read, ruleOn, send } from "../support/sample.js";
import { setUp } from "./setup.js";

const by = "lee";

test("an allowed call runs, and an error from the tool passes through unchanged", async () => {
  const { guard, request } = setUp();
  assert.deepEqual(await guard.run(request({ tool: read }), async (args) => args.page), {
    status: "done",
    value: 1,
  });
  const refusal = { status: 403 };
  await assert.rejects(
    guard.run(request({ tool: read }), () => Promise.reject(refusal)),
    (error) => error === refusal,
  );
});

test("a blocked call runs nothing, and its message tells a hidden tool from no other", async () => {
  const { guard, run, ran, setRules } = setUp();
  setRules(ruleOn(send, "block"));
  const [hidden, unknown] = [await run(), await run({ tool: { connector: "crm", name: "list" } })];
  assert.deepEqual([hidden.status, hidden.reason, hidden.verdict.rule], ["blocked", "global_block", 1]);
  assert.equal(hidden.message, unknown.message);
  const unreadable = new Proxy({}, { get: () => assert.fail() });
  for (const request of [undefined, null, unreadable])
    assert.equal((await guard.run(request, assert.fail)).reason, "identity_invalid");
  assert.deepEqual(ran, []);
});

test("what runs is what was approved, even if the caller changes the object meanwhile", async () => {
  const { approved, run, ran } = setUp();
  const args = { to: ["bo"] };
  const approvalId = await approved({ args });
  const running = run({ approvalId, args });
  args.to.push("everyone");
  await running;
  assert.deepEqual(ran, [{ to: ["bo"] }]);
});

test("arguments that JSON cannot hold are refused with their path", async () => {
  const { run, attempt, guard } = setUp();
  const cycle = {};
  cycle.self = cycle;
  for (const value of [
    undefined,
    NaN,
    Infinity,
    1n,
    new Date(0),
    new Map(),
    () => {},
    Symbol("s"),
    Array(1),
    "\uD800",
    Buffer.alloc(1),
  ]) {
    const { reason, message } = await run({ args: { list: [value] } });
    assert.equal(reason, "arguments_invalid");
    assert.match(message, /\/list\/0/);
  }
  assert.match((await run({ args: cycle })).message, /contains itself/);
  assert.match((await run({ args: "x".repeat(9 << 20) })).message, /8388608 characters/);
  assert.deepEqual(await guard.pending(), []);
  assert.equal(
    await attempt({ tool: read, args: { when: new Date(0) } }),
    "done",
    "no approval has to hold them",
  );
});

test("the policy is judged again on resume", async () => {
  const { approved, attempt, setRules, ran } = setUp();
  const approvalId = await approved();
  assert.equal(await attempt({ approvalId, identity: { id: "ada" } }), "connector_closed");
  setRules(ruleOn(send, "block"));
  assert.equal(await attempt({ approvalId }), "global_block");
  assert.deepEqual(ran, []);
  setRules();
  assert.deepEqual([await attempt({ approvalId }), await attempt({ approvalId })], ["done", "approval_used"]);
});

test("a rule that lands while the store is being consulted still stops the call", async () => {
  for (const [resume, decision, wanted] of [
    [(approvalId) => ({ approvalId }), "block", "global_block"],
    [() => ({ callId: "c" }), "block", "global_block"],
    [() => ({ tool: read, conversation: "chat" }), "approval", "pending"],
  ]) {
    const store = memoryStore();
    const host = setUp({ store });
    const request = resume(await host.approved({ callId: "c" }));
    await host.guard.flush();
    host.setRules();
    const { read: readRecord } = store;
    store.read = (...args) => (host.setRules(ruleOn(request.tool ?? send, decision)), readRecord(...args));
    assert.equal(await host.attempt(request), wanted);
  }
});

test("so does a rule that is stored while the call's commit waits", async () => {
  const store = memoryStore();
  const installation = openInstallation({ store });
  await installation.replace(policyWith(), { by });
  let edits = 1;
  async function commit(change) {
    if (edits-- > 0) await installation.replace(policyWith(ruleOn(send, "block")), { by });
    return store.commit(change);
  }
  const { attempt } = setUp({ store: { ...store, commit }, loadPolicy: undefined });
  assert.equal(await attempt(), "global_block");
});

test("numbers are call ids of their own, and an id of another type is refused", async () => {
  const { guard, run, attempt, errors } = setUp();
  const [one, two] = [await run({ callId: 1 }), await run({ callId: 2 })];
  await guard.approve(one.approvalId, { by });
  assert.equal((await run({ callId: 2 })).approvalId, two.approvalId);
  assert.equal(await attempt({ callId: 1 }), "done");
  assert.equal((await run({ callId: {}, tool: read })).status, "blocked");
  assert.match(errors[0].message, /callId: Give a string or a number/);
});
