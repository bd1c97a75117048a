// These fill a history to its limits, which takes seconds.
import assert from "node:assert/strict";
import { test } from "node:test";
import { by, installed, ref } from "./setup.js";

test("the history is bounded, and a large change is sampled", async () => {
  const { store, installation } = await installed();
  for (let round = 0; round < 510; round++)
    await installation.edit([{ op: "update_role", id: "dev", label: `${round}` }], by);
  const tools = Array.from({ length: 3000 }, (_, index) => ref(`t${index}`));
  const { changes } = await installation.edit([{ op: "set_tools", tools, decision: "block" }], by);
  assert.equal(changes.added.rules.length, 3000);

  const history = await installation.history();
  assert.deepEqual(
    [history.length, history[0].number, (await store.keys("default", "versions")).length],
    [500, 512, 500],
  );
  assert.deepEqual(history[0].counts, { added: 3000, removed: 0 });
  assert.ok(history[0].changes.added.rules.length < 50);
});

test("the texts of large policies go before their entries do", async () => {
  const { store, installation } = await installed();
  for (const letter of "abcde")
    await installation.replace({ version: 1, $schema: letter.repeat(30 << 20) }, by);
  assert.deepEqual(
    (await installation.history()).map(({ restorable }) => restorable),
    [true, true, true, true, false, false],
  );
  assert.equal((await store.keys("default", "versions")).length, 4);
  await assert.rejects(installation.rollback(1, by), { code: "POLICY_UNUSABLE" });
});
