// A store that neither answers nor fails.
import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore } from "toolrank";
import { builtin, read } from "../support/sample.js";
import { setUp } from "./setup.js";

const never = () => new Promise(() => {});

test("a call whose policy the store never gave does not wait for that store again, and is recorded later", async () => {
  const store = memoryStore();
  let commits = 0;
  const commit = (...given) => (commits++, store.commit(...given));
  const { attempt, guard } = setUp({
    store: { ...store, read: never, commit },
    loadPolicy: undefined,
    timeoutMs: 20,
  });
  assert.equal(await attempt({ tool: read }), "policy_unavailable");
  assert.equal(commits, 0);
  assert.equal(await attempt({ tool: builtin("clock") }), "done");
  const events = await guard.activity();
  assert.deepEqual(events.map(({ outcome }) => outcome).toSorted(), ["blocked", "run"]);
});

test("an approval outlives a commit that never ends, and is still used once if that lands after all", async () => {
  const store = memoryStore();
  let isSilent = false;
  let land;
  const commit = (...given) =>
    isSilent
      ? new Promise((resolve) => (land = () => resolve(store.commit(...given))))
      : store.commit(...given);
  const { attempt, approved, guard, ran } = setUp({ store: { ...store, commit }, timeoutMs: 20 });
  const approvalId = await approved();
  await guard.flush();

  isSilent = true;
  assert.equal(await attempt({ approvalId }), "store_unavailable");
  isSilent = false;
  assert.equal(await attempt({ approvalId }), "done");
  land();
  assert.equal(await attempt({ approvalId }), "approval_used");
  assert.equal(ran.length, 1);
});

test("the trail has the arguments as they were judged, though the tool changed them while the store was silent", async () => {
  const store = memoryStore();
  let refuse;
  const commit = (...given) =>
    refuse ? store.commit(...given) : new Promise((_, reject) => (refuse = reject));
  const { guard, request } = setUp({ store: { ...store, commit }, timeoutMs: 20, auditArguments: true });
  const call = request({ tool: builtin("clock"), args: { zone: "UTC" } });
  assert.equal((await guard.run(call, (args) => (args.zone = "changed"))).status, "done");
  refuse(new Error("down"));
  await new Promise(setImmediate);
  assert.deepEqual(
    (await guard.activity()).map(({ args }) => args),
    [{ zone: "UTC" }],
  );
});

test("an approval is given back in the same commit as the correction, so that no crash parts them", async () => {
  const store = memoryStore();
  const { commit } = store;
  const { attempt, approved, guard } = setUp({ store, timeoutMs: 20 });
  const approvalId = await approved();
  await guard.flush();
  let land;
  store.commit = (change) => new Promise((resolve) => (land = () => resolve(commit(change))));
  assert.equal(await attempt({ approvalId }), "store_unavailable");
  const later = [];
  store.commit = (change) => (later.push(change), commit(change));
  land();
  assert.equal(await attempt({ approvalId }), "done");
  const givingBack = later.find(({ writes }) => writes?.some(({ key }) => key === `approval/${approvalId}`));
  assert.deepEqual(
    givingBack.events?.map(({ text }) => "corrects" in JSON.parse(text)),
    [true],
  );
  assert.equal((await guard.activity()).filter(({ corrects }) => corrects).length, 1);
});
