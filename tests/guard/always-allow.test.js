import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore } from "toolrank";
import { builtin, ruleOn, send } from "../support/sample.js";
import { setUp } from "./setup.js";

const by = "lee";

test("Always allow is for one person and one rememberable built-in, and can be revoked", async () => {
  const { guard, run, attempt } = setUp();
  for (const tool of [send, builtin("erase")]) {
    const { approvalId } = await run({ tool });
    await assert.rejects(guard.approve(approvalId, { by, remember: true }), { code: "not_rememberable" });
    assert.equal(await attempt({ tool, approvalId }), "pending");
  }
  const tool = builtin("save");
  await guard.approve((await run({ tool })).approvalId, { by, remember: true });
  assert.equal(await attempt({ tool, args: { other: true } }), "done");
  assert.equal(await attempt({ tool, identity: { id: "bo" } }), "pending");
  assert.equal(await attempt({ tool }, guard.forInstallation("other")), "pending");
  assert.equal(await attempt({ tool: builtin("upload") }), "pending");
  assert.deepEqual(await guard.remembered("ada"), ["save"]);
  await guard.forget("ada", "save");
  assert.equal(await attempt({ tool }), "pending");
});

test("Always allow never lifts an approval that a rule requires", async () => {
  const { guard, run, attempt, setRules } = setUp();
  const [tool, namesake] = [builtin("upload"), { connector: "docs", name: "upload" }];
  await guard.approve((await run({ tool })).approvalId, { by, remember: true });
  assert.equal(await attempt({ tool }), "done");
  setRules(ruleOn(tool, "approval"), ruleOn(namesake, "approval"));
  assert.equal((await run({ tool })).approval.rememberable, false);
  assert.equal(await attempt({ tool: namesake }), "pending");
  setRules(ruleOn(tool, "block"));
  assert.equal(await attempt({ tool }), "global_block");
});

test("a rule that lands while Always allow is being looked up still asks", async () => {
  const store = memoryStore();
  const { guard, run, attempt, setRules } = setUp({ store });
  const tool = builtin("upload");
  await guard.approve((await run({ tool })).approvalId, { by, remember: true });
  await guard.flush();
  const { read: readRecord } = store;
  store.read = (...args) => (setRules(ruleOn(tool, "approval")), readRecord(...args));
  assert.equal(await attempt({ tool }), "pending");
});

test("withdrawing consent ends Always allow, and rejecting another call does not", async () => {
  const { guard, run, attempt } = setUp();
  const tool = builtin("save");
  const [first, second] = [await run({ tool }), await run({ tool })];
  await guard.approve(first.approvalId, { by, remember: true });
  await guard.reject(second.approvalId, { by });
  assert.deepEqual(await guard.remembered("ada"), ["save"]);
  await guard.reject(first.approvalId, { by });
  assert.equal(await attempt({ tool }), "pending");
});
