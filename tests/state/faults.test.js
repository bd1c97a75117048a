// Several processes share a store while they are killed, paused and timed out, in a seeded order.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { createGuard, openInstallation } from "toolrank";
import { random } from "../support/random.js";
import { scratch } from "../support/scratch.js";
import { until } from "../support/until.js";
import { by, onDurableStores, policy, tool } from "./setup.js";

const SEED = Number(process.env.FAULT_SEED ?? 1);
const ROUNDS = Number(process.env.FAULT_ROUNDS ?? 24);
const budget = {
  id: "payments",
  target: { connector: "git", tool: "pay" },
  decision: "block",
  per: "installation",
  seconds: 86_400,
  sum: "/amount",
  max: 60,
};
const repeatsIn = (list) => list.toSorted().filter((item, index, sorted) => item === sorted[index - 1]);

onDurableStores((fresh) => {
  async function started(t, job) {
    const { store, place } = await fresh(t);
    await openInstallation({ store }).replace({ ...policy, budgets: [budget] }, by);
    const file = join(scratch(), "executions");
    writeFileSync(file, "");
    let spawned = 0;
    async function spawn() {
      const args = [place, file, SEED * 10_000 + spawned++, job];
      const child = fork(new URL("fault-worker.js", import.meta.url), args, { execArgv: [] });
      const exited = once(child, "exit");
      const kill = () => (child.kill("SIGKILL"), exited);
      t.after(kill);
      await once(child, "message");
      return { child, exited, kill };
    }
    const noted = (kind) =>
      readFileSync(file, "utf8")
        .split("\n")
        .flatMap((line) => (line.startsWith(`${kind} `) ? line.slice(kind.length + 1) : []));
    const guard = createGuard({ store, timeoutMs: 60_000 });
    return { guard, spawn, noted, workers: await Promise.all([spawn(), spawn(), spawn()]) };
  }

  test(
    "no approval runs twice, each execution has one event, and nothing stays wedged",
    { skip: process.platform === "win32" },
    async (t) => {
      const { guard, spawn, noted, workers } = await started(t, "approve");
      const { below } = random(SEED);
      for (let round = 0; round < ROUNDS; round++) {
        const index = below(workers.length);
        await setTimeout(below(100));
        if (below(3) === 0) {
          await workers[index].kill();
          workers[index] = await spawn();
        } else {
          workers[index].child.kill("SIGSTOP");
          // Once it is longer than any timeout, so that the others give up while it may hold a lock.
          await setTimeout(round === ROUNDS >> 1 ? 5500 : below(200));
          workers[index].child.kill("SIGCONT");
        }
      }
      await until(
        () => noted("ran").filter((id) => /^p\d/.test(id)).length >= 20 && noted("rejected").length > 0,
      );
      await Promise.all(workers.map(({ kill }) => kill()));

      const ran = noted("ran");
      assert.deepEqual(repeatsIn(ran), []);
      assert.deepEqual(
        noted("rejected").filter((id) => ran.includes(id)),
        [],
      );
      const events = await guard.activity({ limit: Infinity });
      assert.deepEqual(repeatsIn(events.map(({ id }) => id)), []);
      const corrected = new Set(events.map(({ corrects }) => corrects));
      const runs = events.filter(({ id, outcome }) => outcome === "run" && !corrected.has(id));
      const recorded = runs.map(({ callId }) => callId);
      assert.deepEqual(repeatsIn(recorded), []);
      assert.deepEqual(new Set(recorded.concat(ran)).size, recorded.length, "Every execution has its event.");
      const answered = new Set(
        events.flatMap(({ type, answer, approvalId }) =>
          type === "answer" && answer === "approve" ? approvalId : [],
        ),
      );
      assert.deepEqual(
        runs.filter(({ tool: name, approvalId }) => name === "merge" && !answered.has(approvalId)),
        [],
      );

      // Whatever was left waiting can be shown, answered and run.
      for (const { id, person, args, callId } of await guard.pending()) {
        await guard.approve(id, by);
        const call = { identity: { id: person, roles: ["dev"] }, tool: tool("merge"), args, callId };
        assert.equal((await guard.run(call, () => {})).status, "done");
      }
      for (const id of ["p0", "p1", "p2"])
        assert.equal(
          (await guard.run({ identity: { id, roles: ["dev"] }, tool: tool("merge") }, assert.fail)).status,
          "pending",
        );
      await guard.flush();
    },
  );

  test("processes that race for one budget are charged exactly its maximum, also when some are killed", async (t) => {
    const { guard, spawn, noted, workers } = await started(t, "spend");
    for (const index of [0, 1]) {
      await until(() => noted("ran").length > 50 * (index + 1));
      await workers[index].kill();
      workers[index] = await spawn();
    }
    await Promise.all(workers.map(({ exited }) => exited));
    const charged = await guard.activity({ outcome: "run", limit: Infinity });
    assert.deepEqual([charged.length, (await guard.usage()).items[0].used], [600, 60]);
    // A process that dies between its commit and its tool loses the calls that it had under way.
    assert.ok(noted("ran").length <= 600 && noted("ran").length >= 600 - 2 * 3);
  });
});
