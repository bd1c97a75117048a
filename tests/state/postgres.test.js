import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import pg from "pg";
import { createGuard, openInstallation } from "toolrank";
import { postgresStore } from "toolrank/postgres";
import { runSql, startPostgres, withoutPostgres } from "../support/postgres.js";
import { startPgBouncer, withoutPgBouncer } from "../support/pgbouncer.js";
import { relay } from "../support/relay.js";
import { until } from "../support/until.js";
import { ada, add, by, policy, tool, write } from "./setup.js";

test("anything but a pool or a URL is refused", () => {
  for (const database of [undefined, "", "localhost", {}, new pg.Client()])
    assert.throws(() => postgresStore(database), { name: "InputError" });
});

describe("PostgreSQL", { skip: withoutPostgres() }, () => {
  let server;
  before(async () => (server = await startPostgres()));
  after(() => server?.close());

  async function started(t, database, options) {
    const store = postgresStore(database, options);
    t.after(() => (typeof database === "string" ? store.close() : database.end()));
    const errors = [];
    const guard = createGuard({ store, timeoutMs: 60_000, onError: (error) => errors.push(error) });
    const reason = async () => (await guard.decide(ada, tool("push"))).reason;
    return { store, guard, errors, reason, installation: openInstallation({ store }) };
  }

  for (const [given, open] of [
    ["a URL", (url) => url],
    ["a pool", (url) => new pg.Pool({ connectionString: url })],
  ]) {
    test(`given ${given}, tools are blocked while the server is stopped, and return with it`, async (t) => {
      const url = await server.createDatabase();
      const { guard, errors, reason, installation } = await started(t, open(url));
      await installation.replace(policy, by);
      assert.deepEqual(await Promise.all([reason(), reason()]), ["role_allow", "role_allow"]);

      await server.stop();
      const late = await started(t, open(url));
      assert.deepEqual([await reason(), await late.reason()], ["policy_unavailable", "policy_unavailable"]);
      assert.equal((await guard.run({ identity: ada, tool: tool("push") }, assert.fail)).status, "blocked");
      assert.match(errors[0].message, /^PostgreSQL: \w/);
      assert.ok(!errors.some(({ message }) => message.includes(new URL(url).password)));
      await assert.rejects(installation.edit(add("push"), by));

      await server.start();
      assert.deepEqual([await reason(), await late.reason()], ["role_allow", "role_allow"]);
      await Promise.all([guard.flush(), late.guard.flush()]);
    });
  }

  test("a hung server gathers no work, and gets none of it later", async (t) => {
    const line = await relay(t, await server.createDatabase());
    const pool = new pg.Pool({ connectionString: line.url, max: 2, connectionTimeoutMillis: 500 });
    const { store } = await started(t, pool, { timeoutMs: 500 });
    const answers = () => store.keys("a", "late").catch(() => false);
    await until(answers);

    line.hung = true;
    const writes = Array.from({ length: 5000 }, (_, index) => write(store, "a", `late/${index}`, "x"));
    const settling = Promise.allSettled(writes);
    await until(() => line.received > 0);
    assert.ok(pool.waitingCount <= 2);
    // Those that were never sent are refused now. Of the others, the store has yet to find out.
    await assert.rejects(Promise.all(writes));
    await until(() => line.received > 2);

    line.hung = false;
    assert.deepEqual(new Set((await settling).map(({ status }) => status)), new Set(["rejected"]));
    await until(answers);
    await until(() => pool.idleCount === pool.totalCount);
    await until(async () => (await answers()).length === 0);
  });

  test("an unchanged policy's text is not sent again", async (t) => {
    const line = await relay(t, await server.createDatabase());
    const { store } = await started(t, line.url);
    await write(store, "a", "policy", "x".repeat(1_000_000), undefined);
    const known = await store.read("a", "policy");
    line.answered = 0;
    assert.equal(await store.read("a", "policy", known), known);
    assert.ok(line.answered > 0 && line.answered < 1000);
  });

  test("a change made with SQL is seen, and is in the history", async (t) => {
    const url = await server.createDatabase();
    const { guard, reason, installation } = await started(t, url);
    await installation.replace(policy, by);
    assert.equal(await reason(), "role_allow");
    await runSql(
      url,
      `UPDATE toolrank_records SET text = replace(text, '"allow"', '"block"') WHERE key = 'policy'`,
    );
    assert.equal(await reason(), "role_block");
    assert.equal((await installation.history())[0].kind, "outside");
    await guard.flush();
  });

  test("many stores can create the tables at once, and later tables are refused", async (t) => {
    const url = await server.createDatabase();
    const opened = await Promise.all(Array.from({ length: 8 }, () => started(t, url)));
    await Promise.all(opened.map(({ store }, index) => write(store, `${index}`, "key", "x", undefined)));
    assert.equal((await opened[0].store.installations()).length, 8);

    await runSql(url, "UPDATE toolrank_format SET version = 3");
    await assert.rejects(write((await started(t, url)).store, "a", "key", "x", undefined), /later toolrank/);
  });

  test("a role that may only use the tables is enough", async (t) => {
    const url = await server.createDatabase();
    await (await started(t, url)).store.installations();
    await runSql(
      url,
      "CREATE ROLE agent LOGIN PASSWORD 'x'; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO agent",
    );
    const { store, installation } = await started(t, url.replace(/test:[^@]+/, "agent:x"));
    await installation.replace(policy, by);
    const guard = createGuard({ store, timeoutMs: 60_000 });
    assert.equal((await guard.run({ identity: ada, tool: tool("merge") }, assert.fail)).status, "pending");
    await guard.cleanUp();
    assert.equal((await guard.activity()).length, 1);
  });

  test("an allowed call takes two round trips, and its history and its result one more each", async (t) => {
    const line = await relay(t, await server.createDatabase());
    const { guard, installation } = await started(t, new pg.Pool({ connectionString: line.url, max: 1 }));
    const target = { connector: "git", tool: "share" };
    await installation.replace(
      {
        ...policy,
        labels: [{ id: "git", targets: [{ connector: "git" }] }],
        conditions: [
          { id: "c", target, decision: "approval", unless: [{ arg: "/to", from: ["person", "git"] }] },
        ],
        budgets: [{ id: "b", target, decision: "block", per: "person", seconds: 60, max: 9 }],
      },
      by,
    );
    const chat = { identity: ada, conversation: "chat" };
    await guard.startConversation(chat);
    await guard.recordMessage({ ...chat, text: "Share it with bo." });
    async function roundTrips(call, result) {
      await guard.run({ identity: ada, tool: tool("push") }, () => {});
      await guard.flush();
      line.questions = 0;
      assert.equal((await guard.run({ identity: ada, ...call }, () => result)).status, "done");
      return line.questions;
    }
    const sharing = { ...chat, tool: tool("share"), args: { to: "bo" }, callId: "c1" };
    assert.equal(await roundTrips({ tool: tool("push"), args: { n: 1 } }), 2);
    assert.equal(await roundTrips({ tool: tool("push"), callId: "c0" }), 2);
    assert.equal(await roundTrips(sharing, { isError: true }), 3);
    assert.equal(await roundTrips(sharing, "Shared with bo and cy."), 4);
  });

  for (const [through, skip] of [
    ["directly", false],
    ["through PgBouncer", withoutPgBouncer()],
  ]) {
    test(`while a table is locked, the server times each query out, ${through}`, { skip }, async (t) => {
      const url = await server.createDatabase();
      const pooled = through === "directly" ? url : await startPgBouncer(t, url);
      const { store, guard: patient, installation } = await started(t, pooled, { timeoutMs: 60_000 });
      await installation.replace(policy, by);
      const hasty = await started(t, pooled, { timeoutMs: 400 });
      await until(() => hasty.store.installations().catch(() => false));
      const call = { identity: ada, tool: tool("merge") };
      const { approvalId } = await patient.run(call, assert.fail);
      await patient.approve(approvalId, by);
      await patient.flush();

      const locker = new pg.Client(url);
      await locker.connect();
      for (const table of ["toolrank_logs", "toolrank_records"]) {
        await locker.query(`BEGIN; LOCK TABLE ${table}`);
        for (let round = 0; round < 3; round++) {
          const attempts = Array.from({ length: 20 }, () =>
            hasty.guard.run({ ...call, approvalId }, assert.fail),
          );
          const listing = assert.rejects(hasty.guard.activity().then(() => hasty.guard.pending()));
          for (const { reason } of await Promise.all(attempts)) assert.match(reason, /_unavailable$/);
          await listing;
        }
        const waiting =
          "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()";
        await until(async () => (await runSql(url, waiting)).length === 0);
        await locker.query("COMMIT");
      }
      await locker.end();
      assert.equal((await patient.run({ ...call, approvalId }, () => {})).status, "done");
      assert.equal((await store.events("default", { outcome: "run", limit: 9 })).length, 1);
      await hasty.guard.flush();
    });
  }

  for (const level of ["repeatable read", "serializable"]) {
    test(`a race that is lost under ${level} is an ordinary lost race`, async (t) => {
      const url = await server.createDatabase();
      await runSql(
        url,
        `ALTER DATABASE ${url.split("/").at(-1)} SET default_transaction_isolation = '${level}'`,
      );
      const hosts = await Promise.all(Array.from({ length: 4 }, () => started(t, url)));
      await hosts[0].installation.replace(policy, by);
      for (let number = 0; number < 10; number++) {
        const call = { identity: ada, tool: tool("merge"), args: { number }, callId: number };
        const asked = await Promise.all(hosts.map(({ guard }) => guard.run(call, assert.fail)));
        assert.equal(new Set(asked.map(({ approvalId }) => approvalId)).size, 1);
        await hosts[0].guard.approve(asked[0].approvalId, by);
        const outcomes = await Promise.all(hosts.map(({ guard }) => guard.run(call, () => "ran")));
        assert.deepEqual(outcomes.map(({ value, reason }) => value ?? reason).toSorted(), [
          ...Array(3).fill("approval_used"),
          "ran",
        ]);
      }
      await Promise.all(hosts.map(({ guard }) => guard.flush()));
      assert.deepEqual(
        hosts.flatMap(({ errors }) => errors),
        [],
      );
    });
  }

  /** A guard behind a relay, and a call of its own that has been approved. */
  async function withApprovedCall(t, timeoutMs) {
    const line = await relay(t, await server.createDatabase());
    const { store, installation, guard: patient } = await started(t, line.url, { timeoutMs: 60_000 });
    await installation.replace(policy, by);
    const call = { identity: ada, tool: tool("merge"), callId: "c1" };
    const { approvalId } = await patient.run(call, assert.fail);
    await patient.approve(approvalId, by);
    await patient.flush();
    const guard = createGuard({ store, timeoutMs, onError() {} });
    const outcomes = async () => (await guard.activity({ type: "call", oldestFirst: true })).slice(1);
    return { line, guard, patient, call, outcomes };
  }

  test("a commit whose answer is lost is found, and its call runs once", async (t) => {
    const { line, guard, call, outcomes } = await withApprovedCall(t, 60_000);
    line.onQuestion = (text, { cutAtAnswer }) => text.includes("toolrank_commit") && cutAtAnswer();
    assert.equal((await guard.run(call, () => {})).status, "done");
    assert.deepEqual(
      (await outcomes()).map(({ outcome }) => outcome),
      ["run"],
    );
  });

  test("a commit that reaches the server after it was given up is never stored", async (t) => {
    const { line, guard, call, outcomes } = await withApprovedCall(t, 60_000);
    let deliver;
    line.onQuestion = (text, { cutAndHold }) =>
      text.includes("toolrank_commit") && (deliver ??= cutAndHold());
    assert.equal((await guard.run(call, assert.fail)).reason, "store_unavailable");
    line.onQuestion = undefined;
    assert.match(await deliver(), /was not stored/);
    assert.equal((await guard.run(call, () => {})).status, "done");
    assert.deepEqual(
      (await outcomes()).map(({ outcome }) => outcome),
      ["blocked", "run"],
    );
  });

  test("a commit that is found only after an outage gives its approval back, and corrects its event", async (t) => {
    const { line, guard, patient, call, outcomes } = await withApprovedCall(t, 1000);
    line.onQuestion = (text, { cutAtAnswer }) =>
      text.includes("toolrank_commit") && cutAtAnswer(() => (line.down = true));
    assert.equal((await guard.run(call, assert.fail)).reason, "store_unavailable");
    [line.onQuestion, line.down] = [undefined, false];
    await until(async () => (await patient.findApproval(call).catch(() => {}))?.state === "approved");
    assert.equal((await patient.run(call, () => {})).status, "done");
    await until(async () => (await outcomes()).length === 3);
    const [late, correction, real] = await outcomes();
    assert.deepEqual(
      [late.outcome, correction.corrects, correction.reason, real.outcome],
      ["run", late.id, "store_unavailable", "run"],
    );
  });
});
