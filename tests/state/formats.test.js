// formats/ holds what each release wrote. Every later release must open it: never write it again.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { test } from "node:test";
import { createGuard, openInstallation } from "toolrank";
import { runSql } from "../support/postgres.js";
import { ada, add, builtins, by, onDurableStores, tool } from "./setup.js";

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
  });
});
