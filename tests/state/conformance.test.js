// What every store must do.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createGuard, openInstallation } from "toolrank";
import { ada, add, by, onEachStore, policy, tool } from "./setup.js";

const NAMES = [
  [
    "default",
    "Default",
    "DEFAULT",
    "default ",
    "default/",
    "./default",
    "../default",
    "..",
    ".",
    "../x",
    "x",
  ],
  [
    "a\0b",
    "a%00b",
    "a%2500b",
    "a",
    "a\nb",
    "é",
    "e\u0301",
    "CON",
    "c:\\x",
    "'; DROP TABLE toolrank_records; --",
  ],
  ["__proto__", "_", "%", "界".repeat(512), `${"界".repeat(511)}x`, "\0".repeat(512), "😀".repeat(256)],
].flat();

onEachStore((fresh) => {
  for (const key of ["policy", "history", "catalog/abc-1"]) {
    test(`${key} is created, replaced and removed only at the expected revision`, async (t) => {
      const { store } = await fresh(t);
      const read = (known) => store.read("default", key, known);
      const write = (text, expected) => store.write("default", key, text, expected);
      assert.equal(await read(), undefined);
      assert.equal(await write("x", "no-such-revision"), false);
      assert.equal(await write(undefined, undefined), true);

      const text = '\uFEFF{"é😀": "\\u0000 \' $1"}\r\n';
      assert.equal(await write(text, undefined), true);
      const first = await read();
      assert.equal(first.text, text);
      assert.match(first.revision, /^[!#-~]+$/);
      assert.deepEqual(await read(first), first);
      assert.equal(await write("other", undefined), false);
      assert.equal(await write(undefined, undefined), false);

      assert.equal(await write("", first.revision), true);
      const second = await read(first);
      assert.equal(second.text, "");
      assert.equal(await write("lost", first.revision), false);
      assert.equal(await write(undefined, first.revision), false);

      assert.equal(await write(text, second.revision), true);
      assert.equal(await write("lost", first.revision), false, "an earlier text has a new revision");
      const third = await read(second);
      assert.equal(await write(undefined, third.revision), true);
      assert.equal(await read(third), undefined);
    });
  }

  test("of writers that race, one wins", async (t) => {
    const { store } = await fresh(t);
    let expected;
    for (const round of ["create", "replace"]) {
      const texts = Array.from({ length: 20 }, (_, index) => `${round} ${index}`);
      const won = await Promise.all(texts.map((text) => store.write("a", "key", text, expected)));
      const record = await store.read("a", "key");
      assert.deepEqual(
        texts.filter((_, index) => won[index]),
        [record.text],
      );
      expected = record.revision;
    }
  });

  test("keys lists one folder", async (t) => {
    const { store } = await fresh(t);
    assert.deepEqual(await store.keys("a", "f"), []);
    for (const key of ["f/1", "f/2", "f", "f-g/3", "f0/4", "ff/5"])
      await store.write("a", key, "x", undefined);
    await store.write("b", "f/6", "x", undefined);
    assert.deepEqual((await store.keys("a", "f")).toSorted(), ["f/1", "f/2"]);
  });

  test("a log gives its newest entries first, and stays bounded", async (t) => {
    const { store } = await fresh(t);
    assert.deepEqual(await store.entries("a", "log", 5), []);
    const entries = Array.from({ length: 600 }, (_, index) =>
      JSON.stringify({ index, text: 'é\n"\\,{}\u2028' }),
    );
    for (let at = 0; at < 600; at += 6) await store.append("a", "log", entries.slice(at, at + 6), 40);
    await store.append("a", "log", [], 40);
    assert.deepEqual(await store.entries("a", "log", 40), entries.slice(-40).toReversed());
    assert.deepEqual(await store.entries("a", "log", 0), []);
    assert.ok((await store.entries("a", "log", 1000)).length <= 80);

    await store.append("a", "other", entries, 10);
    assert.deepEqual(await store.entries("a", "other", 10), entries.slice(-10).toReversed());
  });

  test("installations never meet, whatever their names", async (t) => {
    const { store } = await fresh(t);
    assert.deepEqual(await store.installations(), []);
    for (const [index, name] of NAMES.entries()) {
      assert.equal(await store.write(name, "policy", `${index}`, undefined), true, name);
      await store.write(name, `f/${index}`, "x", undefined);
      await store.append(name, "log", [`${index}`], 10);
    }
    await store.append("only a log", "log", ["x"], 10);
    let neighbour;
    for (const [index, name] of NAMES.entries()) {
      neighbour = await store.read(name, "policy", neighbour);
      assert.equal(neighbour.text, `${index}`);
      assert.deepEqual(await store.keys(name, "f"), [`f/${index}`]);
      assert.deepEqual(await store.entries(name, "log", 10), [`${index}`]);
    }
    assert.deepEqual((await store.installations()).toSorted(), NAMES.toSorted());
  });

  test("a guard sees each change at its next decision, and feeds its own catalog", async (t) => {
    const { store } = await fresh(t);
    const [one, other] = ["one", "other"].map((installation) => openInstallation({ store, installation }));
    const guard = createGuard({ store, installation: "one", timeoutMs: 60_000 });
    const decision = async (of = guard) => (await of.decide(ada, tool("push"))).decision;
    await one.replace(policy, by);
    await other.replace(policy, by);
    assert.equal(await decision(), "allow");
    await one.edit(add("push"), by);
    assert.equal(await decision(), "block");
    assert.equal(await decision(guard.forInstallation("other")), "allow");

    await guard.bind(ada, [tool("push")]);
    const { revision } = await one.rollback(1, by);
    assert.equal(await decision(), "allow");
    await guard.flush();
    assert.equal((await guard.activity())[0].revision, revision);
    assert.deepEqual(
      (await one.catalog()).tools.map(({ name }) => name),
      ["push"],
    );
    assert.deepEqual((await other.catalog()).tools, []);
    assert.equal((await other.history()).length, 1);
  });
});
