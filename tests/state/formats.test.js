// formats/ holds what each release wrote. Every later release must open it: never write it again.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { test } from "node:test";
import { createGuard, openInstallation } from "toolrank";
import { fileStore } from "toolrank/files";
import { runSql } from "../support/postgres.js";
import { scratch } from "../support/scratch.js";
import { sized } from "../support/size.js";
import { ada, add, builtins, by, onDurableStores, tool, worker } from "./setup.js";

const saved = fileURLToPath(new URL("formats/1", import.meta.url));
const WRITTEN_AT = 1_800_000_000_000;
const OTHER = "Café/100%\0";

onDurableStores((fresh) => {
  test("version 1 opens whole, and can be carried on", async (t) => {
    const { store, place } = await fresh(t);
    if (place.startsWith("postgres:")) await runSql(place, readFileSync(join(saved, "tables.sql"), "utf8"));
    else cpSync(saved, join(place, ".."), { recursive: true });
    t.mock.timers.enable({ apis: ["Date"], now: WRITTEN_AT + 60_000 });
    const installation = openInstallation({ store, builtins });
    const guard = createGuard({ store, builtins, timeoutMs: 60_000 });

    assert.deepEqual((await store.installations()).toSorted(), [OTHER, "default"]);
    assert.equal((await openInstallation({ store, installation: OTHER }).history())[0].by, "cy");
    assert.deepEqual(
      (await installation.history()).map((entry) => [
        entry.number,
        entry.by,
        entry.message,
        entry.at,
        entry.counts.added,
      ]),
      [
        [2, "bo", "Frozen", WRITTEN_AT, 2],
        [1, "ada", undefined, WRITTEN_AT, 4],
      ],
    );
    assert.deepEqual(
      (await installation.catalog()).tools.map((entry) => [
        entry.name,
        entry.mark,
        entry.description,
        entry.previous?.description,
      ]),
      [
        ["pull", "changed", "After.", "Before."],
        ["merge", "new", "Runs merge.", undefined],
      ],
    );
    assert.equal((await installation.playbooks()).playbooks[0].id, "release");
    assert.deepEqual(
      (await guard.activity()).map(({ type }) => type),
      ["answer", "call", "call", "bind"],
    );
    assert.deepEqual(await guard.remembered("ada"), ["write_file"]);

    const decisions = ["Before.", "After."].map(
      async (text) => (await guard.decide(ada, tool("pull", text))).decision,
    );
    assert.deepEqual(await Promise.all(decisions), ["allow", "block"]);
    const [{ id, args }] = await guard.pending();
    await guard.approve(id, by);
    const outcome = await guard.run(
      { identity: ada, tool: tool("merge"), args, callId: "call-1" },
      ({ branch }) => branch,
    );
    assert.deepEqual(outcome, { status: "done", value: "main" });

    await installation.edit(add("more"), by);
    await installation.rollback(1, by);
    assert.equal((await guard.decide(ada, tool("push"))).decision, "allow");
    assert.equal((await guard.activity()).length, 9);
    assert.equal((await guard.activity({ by: "ada", type: "answer" })).length, 2);

    const before = (await installation.catalog()).tools;
    await installation.observe([tool("rebase")]);
    assert.deepEqual((await installation.catalog()).tools.slice(0, -1), before);
  });

  /** The fixture, with many more people who each have a call that waits, and events to match. */
  async function crowded(place, people) {
    const [ledgerKey, argsKey] = ["approvals", "arguments"].map((folder) => {
      const [name] = readdirSync(join(saved, "policy.json.state/default", folder));
      return `${folder}/${name.replace(".json", "")}`;
    });
    const textOf = (key) => readFileSync(join(saved, "policy.json.state/default", `${key}.json`), "utf8");
    const [ledger, args, owner] = [textOf(ledgerKey), textOf(argsKey), ledgerKey.slice(-24)];
    const [records, events] = [[], []];
    for (let index = 0; index < people; index++) {
      const digest = createHash("sha256").update(`"p${index}"`).digest("hex").slice(0, 24);
      const theirs = (text) =>
        text.replaceAll(owner, digest).replaceAll('"person":"ada"', `"person":"p${index}"`);
      records.push([theirs(ledgerKey), theirs(ledger)], [theirs(argsKey), args]);
      events.push(JSON.stringify({ version: 1, type: "call", at: WRITTEN_AT, person: `p${index}` }));
    }
    events.push('{"version":1,"type":"ca');
    if (place.startsWith("postgres:")) {
      const rows = (list, row) => list.map((item) => `('default', ${row(item)})`).join();
      await runSql(
        place,
        `${readFileSync(join(saved, "tables.sql"), "utf8")}
        INSERT INTO toolrank_records (installation, key, text) VALUES ${rows(records, ([key, text]) => `'${key}', '${text}'`)};
        INSERT INTO toolrank_logs (installation, log, entry) VALUES ${rows(events, (entry) => `'audit', '${entry}'`)}`,
      );
    } else {
      cpSync(saved, join(place, ".."), { recursive: true });
      for (const [key, text] of records) writeFileSync(`${place}.state/default/${key}.json`, text);
      writeFileSync(`${place}.state/default/audit.log/000000000000004.jsonl`, `${events.join("\n")}\n`);
    }
  }

  test("an upgrade that is killed, and then raced by two processes, loses and repeats nothing", async (t) => {
    const { store, place } = await fresh(t);
    const people = sized(80, 400);
    await crowded(place, people);
    // The engine is needed only once the upgrade is under way, so that is where these die.
    for (const survived of [0, sized(30, 150)]) {
      const doomed = await worker(t, place);
      doomed.child.send({ job: "dieInUpgrade", args: [survived] });
      assert.equal((await once(doomed.child, "exit"))[1], "SIGKILL");
    }
    const rivals = await Promise.all([worker(t, place), worker(t, place)]);
    assert.deepEqual(await Promise.all(rivals.map(({ ask }) => ask("pendingAt", WRITTEN_AT))), [
      people + 1,
      people + 1,
    ]);

    t.mock.timers.enable({ apis: ["Date"], now: WRITTEN_AT });
    const guard = createGuard({ store, timeoutMs: 60_000 });
    const events = await guard.activity({ limit: Infinity });
    assert.deepEqual([events.length, new Set(events.map(({ id }) => id)).size], [people + 5, people + 5]);
    assert.equal(events.at(-1).line, '{"version":1,"type":"ca');
    assert.deepEqual(
      [await guard.remembered("p7"), (await guard.activity({ person: "p7" })).length],
      [["write_file"], 1],
    );
    assert.deepEqual(await store.keys("default", "approvals"), []);
    if (!place.startsWith("postgres:")) {
      const left = readdirSync(`${place}.state`, { withFileTypes: true });
      assert.deepEqual(
        left.filter((entry) => entry.isDirectory()),
        [],
      );
      // This is what a process of the old release does before each write.
      assert.throws(() => mkdirSync(`${place}.state/default/approvals`, { recursive: true }), /ENOTDIR/);
    }
  });
});

test("version 1 beside the policy moves to a state folder that is chosen later", async () => {
  const folder = scratch();
  cpSync(saved, folder, { recursive: true });
  const store = fileStore(join(folder, "policy.json"), { state: join(scratch(), "state") });
  assert.deepEqual(await createGuard({ store }).remembered("ada"), ["write_file"]);
  const without = createGuard({ store: fileStore(join(folder, "policy.json")) });
  await assert.rejects(without.pending(), /has moved to .*state\. Give that as the state folder/);
});

test("an installation whose name is lost stops the upgrade, until the name is back", async () => {
  const folder = scratch();
  cpSync(saved, folder, { recursive: true });
  const state = join(folder, "policy.json.state");
  const file = join(
    state,
    readdirSync(state).find((name) => name.startsWith("i-")),
    "_installation.json",
  );
  const store = fileStore(join(folder, "policy.json"));
  for (const lose of [() => writeFileSync(file, ""), () => rmSync(file)]) {
    lose();
    await assert.rejects(store.installations(), /_installation\.json is missing or damaged/);
  }
  writeFileSync(file, JSON.stringify({ version: 1, installation: OTHER }));
  assert.equal((await openInstallation({ store, installation: OTHER }).history())[0].by, "cy");
});
