// Several processes on one durable store.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { createGuard, openInstallation } from "toolrank";
import { ada, add, by, onDurableStores, policy, storeAt, tool, worker } from "./setup.js";

const blocked = (document) => document.rules.slice(policy.rules.length).map(({ target }) => target.tool);

onDurableStores((fresh) => {
  async function started(t) {
    const { store, place } = await fresh(t);
    const installation = openInstallation({ store });
    await installation.replace(policy, by);
    return { store, place, installation };
  }

  test("100 concurrent edits from two processes are all kept, each under its author", async (t) => {
    const { place, installation } = await started(t);
    const workers = await Promise.all([worker(t, place), worker(t, place)]);
    const names = ["a", "b"].map((author) => Array.from({ length: 50 }, (_, index) => `${author}${index}`));
    const saved = await Promise.all(
      workers.map(({ ask }, index) => ask("blockAll", names[index], "ab"[index])),
    );

    const kept = blocked((await installation.policy()).document);
    assert.deepEqual(kept.toSorted(), names.flat().toSorted());
    const history = (await installation.history()).toReversed().slice(1);
    assert.deepEqual(
      history.map((entry) => [entry.number, entry.by, entry.changes.added.rules[0].target.tool]),
      kept.map((name, index) => [index + 2, name[0], name]),
    );
    const revisions = (list) => list.map(({ revision }) => revision).toSorted();
    assert.deepEqual(revisions(saved.flat()), revisions(history));
  });

  test("a writer that is killed at random points leaves everything whole", async (t) => {
    const { place } = await started(t);
    const acknowledged = [];
    for (let round = 0; round < 10; round++) {
      const { child, kill } = await worker(t, place);
      child.on("message", ({ saved, error }) => acknowledged.push(saved ?? error));
      child.send({ job: "churn", args: [`r${round}`] });
      await once(child, "message");
      await setTimeout(Math.random() * 120);
      await kill();

      const store = storeAt(place);
      const installation = openInstallation({ store });
      // A query that the writer had sent may land after its death, so the policy is read last.
      const history = await installation.history();
      const { text } = await installation.historyEntry(history[0].number);
      const kept = blocked(JSON.parse(text));
      assert.deepEqual(
        history.slice(0, -1).map((entry) => entry.by),
        kept.toReversed(),
      );
      assert.deepEqual(
        acknowledged.filter((name) => !kept.includes(name)),
        [],
      );
      assert.deepEqual(blocked((await installation.policy()).document).slice(0, kept.length), kept);
      for (const { name, description } of (await installation.catalog()).tools)
        assert.equal(description, name.repeat(2000));
      for (const event of await createGuard({ store }).activity()) assert.equal(event.type, "bind");
      await store.close?.();
    }
  });

  test("another process's guard sees an edit at its next decision", async (t) => {
    const { place, installation } = await started(t);
    const { ask } = await worker(t, place);
    for (const decision of ["block", "allow", "block", "allow"]) {
      await installation.edit([{ op: "set_tools", tools: [add("push")[0].rule.target], decision }], by);
      assert.equal((await ask("decide", ada, tool("push"))).decision, decision);
    }
  });

  test("an approval outlives its process, and runs once when two race for it", async (t) => {
    const { store, place } = await started(t);
    const calls = Array.from({ length: 10 }, (_, number) => ({
      identity: ada,
      tool: tool("merge"),
      args: { number },
    }));
    const first = await worker(t, place);
    for (const call of calls) call.approvalId = (await first.ask("run", call)).approvalId;
    await first.kill();

    const guard = createGuard({ store, timeoutMs: 60_000 });
    assert.deepEqual(
      (await guard.pending()).map(({ args }) => args),
      calls.map(({ args }) => args),
    );
    const rivals = await Promise.all([worker(t, place), worker(t, place)]);
    for (const call of calls) {
      await guard.approve(call.approvalId, by);
      const outcomes = await Promise.all(rivals.map(({ ask }) => ask("run", call)));
      assert.deepEqual(outcomes.map(({ value, reason }) => value ?? reason).toSorted(), [
        "approval_used",
        "ran",
      ]);
    }
    await guard.flush();
    await Promise.all(rivals.map(({ kill }) => kill()));
  });

  test("two processes can start on an empty store, and append to one log", async (t) => {
    const { store, place } = await fresh(t);
    const workers = await Promise.all([worker(t, place), worker(t, place)]);
    await Promise.all(workers.map(({ ask }, index) => ask("append", "ab"[index], 150)));
    const entries = (await store.entries("default", "log", 1000)).toReversed();
    for (const name of "ab") {
      assert.deepEqual(
        entries.filter((entry) => entry[0] === name),
        Array.from({ length: 150 }, (_, index) => name + index),
      );
    }
  });
});
