import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore, openInstallation } from "toolrank";
import { add, by, installed, ref, rule, spied, watchingWrites, write } from "./setup.js";

test("each change records who, what and why, and can be rolled back", async () => {
  const { installation, first } = await installed();
  const { text } = await installation.policy();
  const second = await installation.edit(add("push"), {
    by: "bo",
    message: "Too risky",
    revision: first.revision,
  });
  assert.deepEqual(second.changes.added.rules, [rule("push")]);
  const third = await installation.rollback(1, { by: "cy" });
  assert.deepEqual(third.changes.removed.rules, [rule("push")]);

  assert.equal((await installation.policy()).text, text);
  assert.deepEqual(
    (await installation.history()).map((entry) => [
      entry.number,
      entry.revision,
      entry.by,
      entry.kind,
      entry.message,
      entry.restored,
    ]),
    [
      [3, third.revision, "cy", "rollback", undefined, 1],
      [2, second.revision, "bo", "edit", "Too risky", undefined],
      [1, first.revision, "ada", "replace", undefined, undefined],
    ],
  );
  assert.match((await installation.historyEntry(2)).text, /"push"/);
  await assert.rejects(installation.rollback(4, by), { code: "NOT_FOUND" });
});

test("a refused change, and one that changes nothing, leave no trace", async () => {
  const { store, installation, first } = await installed();
  const writes = [];
  const watched = openInstallation({
    store: watchingWrites(store, (key) => writes.push(key)),
  });
  for (const revision of ["stale", null, ""])
    await assert.rejects(watched.edit(add("push"), { ...by, revision }), {
      code: "STALE_REVISION",
      status: 409,
    });
  await assert.rejects(watched.edit([...add("push"), { op: "remove_role", id: "dev" }], by), {
    name: "PolicyError",
  });
  await assert.rejects(watched.replace({ version: 2 }, by), { name: "PolicyError" });
  for (const options of [
    undefined,
    {},
    { by: "" },
    { ...by, revision: 1 },
    { ...by, message: "x".repeat(1001) },
  ])
    await assert.rejects(watched.edit(add("push"), options), { name: "InputError" });
  assert.equal((await watched.edit(add("merge", "approval"), by)).revision, first.revision);
  assert.deepEqual(writes, []);
  assert.equal((await installation.history()).length, 1);
});

test("a new installation starts from an empty policy", async () => {
  const installation = openInstallation({ store: memoryStore() });
  assert.deepEqual(await installation.policy(), { revision: null, text: null, document: null, issues: [] });
  await installation.edit([{ op: "add_connector", connector: { id: "git" } }], { ...by, revision: null });
  assert.equal(
    (await installation.policy()).text,
    '{\n  "version": 1,\n  "connectors": [\n    { "id": "git" }\n  ]\n}\n',
  );
});

test("a writer that dies at any step leaves the policy and its history in agreement", async () => {
  const outcomes = new Set();
  for (let steps = 0, finished = false; !finished; steps++) {
    const { store, installation } = await installed();
    let left = steps;
    const dying = spied(store, () => assert.ok(left-- > 0));
    const saved = await openInstallation({ store: dying, onError() {} })
      .edit(add("push"), { by: "bo" })
      .catch(() => false);
    finished = left >= 0;

    const applied = (await installation.policy()).text.includes("push");
    assert.equal(Boolean(saved), applied, "the caller was told the truth");
    await installation.edit(add("next"), { by: "cy" });
    const history = await installation.history();
    assert.deepEqual(
      history.map((entry) => entry.by),
      applied ? ["cy", "bo", "ada"] : ["cy", "ada"],
    );
    assert.equal((await store.keys("default", "versions")).length, history.length);
    outcomes.add(applied);
  }
  assert.equal(outcomes.size, 2);
});

test("writers that keep undoing each other are each recorded as themselves", async () => {
  const { store, installation } = await installed();
  const pause = () =>
    new Promise((resolve) => (Math.random() < 0.3 ? setTimeout(resolve, Math.random() * 3) : resolve()));
  const authors = new Map();
  await Promise.all(
    ["a", "b", "c", "d"].map(async (author) => {
      const own = openInstallation({ store: spied(store, pause) });
      for (let round = 0; round < 25; round++) {
        const decision = round % 2 ? "allow" : "block";
        const { revision, changes } = await own.edit([{ op: "set_tools", tools: [ref("merge")], decision }], {
          by: author,
        });
        if (changes.added.rules.length > 0) authors.set(revision, author);
      }
    }),
  );
  const history = (await installation.history()).slice(0, -1);
  assert.ok(history.length >= 25);
  assert.deepEqual(new Map(history.map((entry) => [entry.revision, entry.by])), authors);
});

test("edits that wait behind a failing store fail with it, and those behind a refusal go on", async () => {
  const { store } = await installed();
  let calls = 0;
  const installation = openInstallation({ store: spied(store, () => assert.ok(calls++ > 0, "timed out")) });
  const statuses = async (...names) =>
    (await Promise.allSettled(names.map((name) => installation.edit(add(name), by)))).map(
      ({ status }) => status,
    );
  assert.deepEqual([await statuses("a", "b", "c"), calls], [["rejected", "rejected", "rejected"], 1]);
  assert.deepEqual(await statuses("a*", "b"), ["rejected", "fulfilled"]);
});

test("a history that cannot be read is never overwritten", async () => {
  for (const [text, message] of [
    ['{"version":2}', /later toolrank/],
    ["{", /damaged/],
  ]) {
    const { store, installation } = await installed();
    await write(store, "default", "history", text, (await store.read("default", "history")).revision);
    await assert.rejects(installation.edit(add("push"), by), { code: "STATE_UNREADABLE", message });
    assert.equal((await store.read("default", "history")).text, text);
  }
});

test("faulty options are refused at once", () => {
  const store = memoryStore();
  for (const options of [
    {},
    { store, installation: undefined },
    { store, instalation: "x" },
    { store, builtins: [{}] },
    { store, mcpCatalogUnseenDays: 0 },
  ])
    assert.throws(() => openInstallation(options), { name: "InputError" });
});
