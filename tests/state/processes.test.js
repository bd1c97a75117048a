// Several processes on one durable store.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { createGuard, openInstallation } from "toolrank";
import { sized } from "../support/size.js";
import { storeAt } from "./open-store.js";
import { ada, add, by, onDurableStores, policy, tool, worker } from "./setup.js";

const blocked = (document) => document.rules.slice(policy.rules.length).map(({ target }) => target.tool);

onDurableStores((fresh) => {
  async function started(t) {
    const { store, place } = await fresh(t);
    const installation = openInstallation({ store });
    await installation.replace(policy, by);
    return { store, place, installation };
  }

  test("concurrent edits from two processes are all kept, each under its author", async (t) => {
    const { place, installation } = await started(t);
    const workers = await Promise.all([worker(t, place), worker(t, place)]);
    const names = ["a", "b"].map((author) =>
      Array.from({ length: sized(15, 50) }, (_, index) => `${author}${index}`),
    );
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
    for (let round = 0; round < sized(2, 10); round++) {
      const { child, kill } = await worker(t, place);
      child.on("message", ({ saved, error }) => acknowledged.push(saved ?? error));
      child.send({ job: "churn", args: [`r${round}`] });
      await once(child, "message");
      await setTimeout(Math.random() * 120);
      await kill();

      const store = await storeAt(place);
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

  test("processes that exit without a flush leave an event for every call, in order", async (t) => {
    const { store, place } = await started(t);
    const workers = await Promise.all([worker(t, place), worker(t, place)]);
    const rounds = sized(2, 11);
    workers[0].child.send({ job: "callAndExit", args: ["a", 100, 1] });
    workers[1].child.send({ job: "callAndExit", args: ["b", rounds, 1000] });
    await Promise.all(workers.map(({ child }) => once(child, "exit")));
    const guard = createGuard({ store });
    await guard.cleanUp();
    const idsOf = async (person) =>
      (await guard.activity({ person, outcome: "run", oldestFirst: true, limit: Infinity })).map(
        ({ callId }) => +callId,
      );
    assert.deepEqual(await idsOf("a"), [...Array(100).keys()]);
    assert.deepEqual(
      (await idsOf("b")).toSorted((a, b) => a - b),
      [...Array(rounds * 1000).keys()],
    );
  });

  test("two processes that are given one call open one approval", async (t) => {
    const { store, place } = await started(t);
    const rivals = await Promise.all([worker(t, place), worker(t, place)]);
    const guard = createGuard({ store });
    for (let number = 0; number < 10; number++) {
      const call = { identity: ada, tool: tool("merge"), args: { number }, repeatable: true };
      const [one, other] = await Promise.all(rivals.map(({ ask }) => ask("run", call)));
      assert.equal(one.approvalId, other.approvalId);
    }
    assert.equal((await guard.pending()).length, 10);
  });
});
