import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { after, before, describe, test } from "node:test";
import pg from "pg";
import { createGuard, openInstallation } from "toolrank";
import { postgresStore } from "toolrank/postgres";
import { runSql, startPostgres, withoutPostgres } from "../support/postgres.js";
import { ada, add, by, policy, tool, until } from "./setup.js";

test("anything but a pool or a URL is refused", () => {
  for (const database of [undefined, "", "localhost", {}, new pg.Client()])
    assert.throws(() => postgresStore(database), { name: "InputError" });
});

/** Stands between a pool and the server. While `hung`, it passes nothing on. */
async function relay(t, url) {
  const target = new URL(url);
  const state = { hung: false, received: 0, answered: 0 };
  const sockets = new Set();
  const server = createServer((client) => {
    const upstream = connect(Number(target.port), target.hostname);
    client.on("data", (data) => (state.hung ? state.received++ : upstream.write(data)));
    upstream.on("data", (data) => ((state.answered += data.length), client.write(data)));
    for (const socket of [client, upstream]) {
      sockets.add(socket.on("error", () => {}).on("close", () => (client.destroy(), upstream.destroy())));
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  return Object.assign(state, { url: url.replace(`:${target.port}/`, `:${server.address().port}/`) });
}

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
    const writes = Array.from({ length: 300 }, (_, index) =>
      store.write("a", `late/${index}`, "x", undefined),
    );
    const settling = Promise.allSettled(writes);
    await until(() => line.received > 0);
    assert.ok(pool.waitingCount <= 2);
    assert.deepEqual(new Set((await settling).map(({ status }) => status)), new Set(["rejected"]));

    line.hung = false;
    await until(answers);
    await until(() => pool.idleCount === pool.totalCount);
    await until(async () => (await answers()).length === 0);
  });

  test("an unchanged policy's text is not sent again", async (t) => {
    const line = await relay(t, await server.createDatabase());
    const { store } = await started(t, line.url);
    await store.write("a", "policy", "x".repeat(1_000_000), undefined);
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
    await Promise.all(opened.map(({ store }, index) => store.write(`${index}`, "key", "x", undefined)));
    assert.equal((await opened[0].store.installations()).length, 8);

    await runSql(url, "UPDATE toolrank_format SET version = 2");
    await assert.rejects((await started(t, url)).store.write("a", "key", "x", undefined), /later toolrank/);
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
    await store.append("a", "log", ["x"], 1);
    assert.deepEqual(await store.entries("a", "log", 1), ["x"]);
  });
});
