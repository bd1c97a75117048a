// Approvals as time passes, when the clock goes back, and when the store fails.
import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore } from "toolrank";
import { ada } from "../support/sample.js";
import { write } from "../state/setup.js";
import { setUp } from "./setup.js";

const by = "lee";
const HOUR = 3_600_000;

test("approvals expire, answered or not, and cleanup leaves nothing behind", async (t) => {
  const store = memoryStore();
  const { guard, run, approved, attempt } = setUp({ store });
  let now = Date.now();
  t.mock.method(Date, "now", () => now);
  const [waiting, answered] = [(await run()).approvalId, await approved()];
  now += HOUR - 1;
  await guard.cleanUp();
  assert.equal((await guard.pending()).length, 1);
  now += 1;
  assert.deepEqual(await guard.pending(), []);
  assert.equal(await attempt({ approvalId: answered }), "approval_expired");
  await assert.rejects(guard.approve(waiting, { by }), { code: "approval_expired" });
  await guard.cleanUp();
  assert.deepEqual(await store.keys("default", "arguments"), []);
  now += 7 * 24 * HOUR;
  await guard.cleanUp();
  for (const folder of ["approval", "request", "open", "pending", "approved", "why"])
    assert.deepEqual(await store.keys("default", folder), []);
  assert.deepEqual(await store.keys("*", "notice"), []);
});

test("a clock that is set back wedges nobody, and frees no approval", async (t) => {
  const { guard, approved, attempt } = setUp();
  let now = Date.now();
  t.mock.method(Date, "now", () => now);
  const [used, unused] = [await approved(), await approved()];
  await attempt({ approvalId: used });
  now -= 24 * HOUR;
  assert.deepEqual(
    [await attempt({ approvalId: used }), await attempt({ approvalId: unused })],
    ["approval_used", "done"],
  );
  assert.equal(await attempt({ approvalId: await approved() }), "done");
  assert.deepEqual(await guard.pending(), []);
});

test("an approval that a call found expired stays so when the clock goes back", async (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: 1_800_000_000_000 });
  const { approved, attempt } = setUp();
  const approvalId = await approved();
  for (const hours of [2, 0]) {
    t.mock.timers.setTime(1_800_000_000_000 + hours * 3_600_000);
    assert.equal(await attempt({ approvalId }), "approval_expired");
  }
});

test("a store that fails, hangs or holds what cannot be read runs nothing, and loses nothing", async () => {
  const store = memoryStore();
  const { approved, attempt, errors, ran } = setUp({ store, timeoutMs: 50 });
  const approvalId = await approved();
  const working = { ...store };
  const stored =
    (change) =>
    async (...args) => {
      const record = await working.read(...args);
      return record && { ...record, text: change(record.text) };
    };
  for (const broken of [
    { read: () => Promise.reject(new Error("down")) },
    { read: () => new Promise(() => {}) },
    { commit: () => Promise.reject(new Error("full")) },
    { read: stored((text) => text.slice(0, -2)) },
    { read: stored((text) => text.replace('"version":1', '"version":2')) },
  ]) {
    Object.assign(store, working, broken);
    errors.length = 0;
    assert.equal(await attempt({ approvalId }), "store_unavailable");
    assert.ok(errors.length > 0);
  }
  assert.deepEqual(ran, []);
  Object.assign(store, working);
  assert.equal(await attempt({ approvalId }), "done");
});

test("a record that cannot be read is named, kept, and holds nobody else up", async () => {
  for (const spoil of [(text) => text.slice(0, -2), (text) => text.replace('"version":1', '"version":2')]) {
    for (const folder of ["approval", "arguments"]) {
      const store = memoryStore();
      const { guard, run, errors } = setUp({ store });
      await run();
      const [key] = await store.keys("default", folder);
      const other = await run({ identity: { ...ada, id: "bo" } });
      await guard.flush();
      const { text, revision } = await store.read("default", key);
      await write(store, "default", key, spoil(text), revision);

      assert.deepEqual(
        (await guard.pending()).map(({ id }) => id),
        [other.approvalId],
      );
      assert.deepEqual([errors.length, errors[0].code], [1, "STATE_UNREADABLE"]);
      assert.ok(errors[0].message.includes(key));
      await guard.cleanUp();
      assert.equal((await store.read("default", key)).text, spoil(text));
    }
  }
});
