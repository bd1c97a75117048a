// Audited calls, long conversations and searches on each store. PostgreSQL runs on loopback, with fsync on.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { createGuard, memoryStore, openInstallation } from "toolrank";
import { fileStore } from "toolrank/files";
import { postgresStore } from "toolrank/postgres";
import { upgradeEvent } from "toolrank/store";
import { runSql, startPostgres, withoutPostgres } from "../tests/support/postgres.js";
import { relay } from "../tests/support/relay.js";
import { duration, measure, table } from "./harness.js";

/** @import { Guard, Store } from "toolrank" */

const EVENTS = 1_000_000;
const PEOPLE = 10_000;
const EARLIER_CALLS = 100_000;
const SLOW = { rounds: 5, roundMs: 60 };

const toolNamed = (/** @type {string} */ name) => ({
  connector: "mail",
  name,
  description: `Runs ${name}.`,
  inputSchema: { type: "object" },
});
const [list, send, find, erase] = ["list", "send", "find", "erase"].map(toolNamed);
const target = (/** @type {string} */ tool) => ({ connector: "mail", tool });
const policy = {
  version: 1,
  connectors: [{ id: "mail" }],
  roles: [{ id: "staff", system: true }],
  rules: [{ scope: "global", target: target("erase"), decision: "approval" }],
  labels: [{ id: "directory", targets: [target("find")] }],
  conditions: [
    {
      id: "known",
      target: target("send"),
      decision: "approval",
      unless: [{ arg: "/to", from: ["directory"] }],
    },
  ],
  budgets: [
    {
      id: "sum",
      target: target("send"),
      decision: "block",
      per: "conversation",
      seconds: 86_400,
      sum: "/size",
      max: 1e12,
    },
  ],
};
const person = (/** @type {string} */ id) => ({ id, roles: ["staff"] });
const args = { title: "Quarterly report", labels: ["finance", "draft"], body: "Figures follow. ".repeat(20) };

/** @type {(guard: Guard, call: object, result?: unknown) => Promise<void>} */
async function mustRun(guard, call, result) {
  assert.equal((await guard.run({ identity: person("ada"), ...call }, () => result)).status, "done");
}

/** @type {(count: number, work: (index: number) => Promise<unknown>) => Promise<void>} */
async function inThousands(count, work) {
  for (let done = 0; done < count; done += 1000)
    await Promise.all(Array.from({ length: Math.min(1000, count - done) }, (_, index) => work(done + index)));
}

/** @type {(store: Store, installation: string) => Promise<Guard>} */
async function guardOn(store, installation) {
  await openInstallation({ store, installation }).replace(policy, { by: "admin" });
  return createGuard({ store, installation, onError: assert.ifError, timeoutMs: 120_000 });
}

/** @type {(guard: Guard, conversation: string, calls: number) => Promise<() => Promise<void>>} */
async function afterCalls(guard, conversation, calls) {
  await guard.startConversation({ identity: person("ada"), conversation });
  await mustRun(guard, { tool: find, conversation }, "bo@example.org");
  const sending = () =>
    mustRun(guard, { tool: send, conversation, args: { to: "bo@example.org", size: 2.5 } });
  await inThousands(calls, sending);
  return sending;
}

/** Real events, copied with other people, tools and times, since making a million calls takes minutes. */
async function fillTrail(/** @type {Store} */ store, /** @type {Guard} */ guard) {
  await mustRun(guard, { tool: list, args });
  const [model] = await guard.activity();
  for (let done = 0; done < EVENTS; done += 5000) {
    const events = Array.from({ length: 5000 }, (_, offset) => {
      const index = done + offset;
      const rare =
        index % 997 === 0
          ? { outcome: "blocked" }
          : index % 1009 === 0 && { approvedBy: "lee", approvalId: `a-${index}` };
      const event = {
        ...model,
        at: model.at - EVENTS + index,
        person: `p${index % 1001}`,
        tool: `t${index % 199}`,
        ...rare,
      };
      return upgradeEvent("trail", JSON.stringify(event));
    });
    await store.commit({ installation: "trail", id: crypto.randomUUID(), events }, 120_000);
  }
  return model.at - EVENTS;
}

/** @type {(store: Store, isDurable: boolean, analyse?: () => unknown) => Promise<Record<string, number>>} */
async function onStore(store, isDurable, analyse) {
  const guard = await guardOn(store, "default");
  await setTimeout(100);
  let made = 0;
  const times = await measure({
    "An allowed call with a callId": () => mustRun(guard, { tool: list, args, callId: made++ }),
    "Without one, 1,000 at a time": {
      run: () => inThousands(1000, () => mustRun(guard, { tool: list, args })),
      per: 1000,
    },
  });
  const earlier = analyse ? EARLIER_CALLS / 10 : EARLIER_CALLS;
  const history = await measure({
    "With `from` and a sum, after 10 calls": await afterCalls(guard, "short", 10),
    "After 100,000 calls (PostgreSQL: 10,000)": await afterCalls(guard, "long", earlier),
  });
  const texts = [1e6, 1e7].map((length) =>
    Array.from({ length: length / 10 }, (_, index) => `w${index % 20_000}`.padEnd(9, "x")).join(" "),
  );
  const reading = (/** @type {string} */ text) => () =>
    mustRun(guard, { tool: find, conversation: `read-${made++}` }, text);
  const results = await measure(
    { "A result of 1 MB, 20,000 words": reading(texts[0]), "A result of 10 MB": reading(texts[1]) },
    { rounds: 3, roundMs: 1 },
  );
  if (!isDurable) return { ...times, ...history, ...results };

  const trail = await guardOn(store, "trail");
  const start = await fillTrail(store, trail);
  await inThousands(PEOPLE, (index) =>
    guard.run({ identity: person(`p${index}`), tool: erase, args }, assert.fail),
  );
  await analyse?.();
  const page = (/** @type {object} */ filter) => async () =>
    assert.ok((await trail.activity(filter)).length > 0);
  const searches = await measure(
    {
      "First page of a million events: a person": page({ person: "p7" }),
      "A tool, in a range of time": page({
        connector: "mail",
        tool: "t7",
        since: start + 1000,
        until: start + 400_000,
      }),
      "A person's blocked calls": page({ person: "p0", outcome: "blocked" }),
      "An approver": page({ by: "lee" }),
      "One approval": page({ approvalId: "a-1009" }),
      "First page of 10,000 people's approvals": async () =>
        assert.equal((await guard.pending({ limit: 100 })).length, 100),
    },
    SLOW,
  );
  await Promise.all([guard.flush(), trail.flush()]);
  return { ...times, ...history, ...results, ...searches };
}

/** @type {(url: string) => Promise<void>} */
async function roundTrips(url) {
  const endings = [];
  const line = await relay({ after: (end) => endings.push(end) }, url);
  const store = postgresStore(line.url);
  const guard = await guardOn(store, "trips");
  const sending = await afterCalls(guard, "trips", 1);
  const rows = [];
  for (const [work, call] of Object.entries({
    "An allowed call": () => mustRun(guard, { tool: list, args, callId: "c" }),
    "With `from` and a sum": sending,
    "With a result to remember": () =>
      mustRun(guard, { tool: find, conversation: "trips" }, "cy@example.org"),
  })) {
    await guard.flush();
    line.questions = 0;
    await call();
    rows.push([work, String(line.questions)]);
  }
  table("Round trips to PostgreSQL", ["Work", "Round trips"], rows);
  await store.close();
  endings.forEach((end) => end());
}

const folder = mkdtempSync(join(tmpdir(), "toolrank-bench-"));
const missing = withoutPostgres();
const server = missing ? undefined : await startPostgres({ fsync: true });
try {
  writeFileSync(join(folder, "policy.json"), '{ "version": 1 }');
  const results = {
    Memory: await onStore(memoryStore(), false),
    SQLite: await onStore(fileStore(join(folder, "policy.json")), true),
  };
  if (server) {
    const url = await server.createDatabase();
    const store = postgresStore(url, { timeoutMs: 120_000 });
    results.PostgreSQL = await onStore(store, true, () => runSql(url, "ANALYZE")).finally(() =>
      store.close(),
    );
    await roundTrips(url);
  } else console.log(`\nPostgreSQL was not measured. ${missing}`);
  const rows = Object.keys(results.SQLite).map((work) => [
    work,
    ...Object.values(results).map((times) => (work in times ? duration(times[work]) : "")),
  ]);
  table("Each store", ["Work", ...Object.keys(results)], rows);
} finally {
  await server?.close();
  rmSync(folder, { recursive: true, force: true });
}
