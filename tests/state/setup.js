import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { after, before, describe } from "node:test";
import { memoryStore, openInstallation } from "toolrank";
import { fileStore } from "toolrank/files";
import { postgresStore } from "toolrank/postgres";
import { startPostgres, withoutPostgres } from "../support/postgres.js";
import { scratch } from "../support/scratch.js";

export const DAY = 86_400_000;
export const by = { by: "ada" };
export const ada = { id: "ada", roles: ["dev"] };
export const builtins = [
  { name: "write_file", decision: "approval", rememberable: true },
  { name: "web", decision: "allow", tightenable: true },
];

export const ref = (tool, connector = "git") => ({ connector, tool });
export const rule = (tool, decision = "block", more) => ({
  scope: "global",
  target: ref(tool),
  decision,
  ...more,
});
export const add = (tool, decision) => [{ op: "add_rule", rule: rule(tool, decision) }];
export const tool = (name, description = `Runs ${name}.`, more) => ({
  connector: "git",
  name,
  description,
  ...more,
});

export const policy = {
  version: 1,
  connectors: [{ id: "git" }],
  roles: [{ id: "dev" }],
  rules: [
    { scope: { role: "dev" }, target: { connector: "git" }, decision: "allow" },
    rule("merge", "approval"),
  ],
};

/** An installation in memory that has saved `policy` once. */
export async function installed() {
  const store = memoryStore();
  const installation = openInstallation({ store, builtins });
  return { store, installation, first: await installation.replace(policy, by) };
}

/** A store that calls `spy(method, ...args)` before each call. The spy may wait, or throw. */
export function spied(store, spy) {
  const wrap = ([name, method]) => [name, async (...args) => (await spy(name, ...args), method(...args))];
  return Object.fromEntries(Object.entries(store).map(wrap));
}

/** Replaces a record as another program might, provided that it still has this revision. */
export function write(store, installation, key, text, revision) {
  const change = {
    installation,
    id: crypto.randomUUID(),
    expected: [{ key, revision }],
    writes: [{ key, text }],
  };
  return store.commit(change, 60_000);
}

/** A store that calls `spy(key, text)` before it commits each write. */
export function watchingWrites(store, spy) {
  return spied(store, (method, change) => {
    if (method === "commit") for (const { key, text } of change.writes ?? []) spy(key, text);
  });
}

/** Defines tests for each durable store. `fresh(t)` gives an empty one, and its place for other processes. */
export function onDurableStores(define) {
  describe("files", () => {
    define(async () => {
      const place = join(scratch(), "policy.json");
      return { place, store: fileStore(place) };
    });
  });
  describe("PostgreSQL", { skip: withoutPostgres() }, () => {
    let server;
    before(async () => (server = await startPostgres()));
    after(() => server?.close());
    define(async (t) => {
      const place = await server.createDatabase();
      const store = postgresStore(place);
      t.after(() => store.close());
      return { place, store };
    });
  });
}

export function onEachStore(define) {
  describe("memory", () => define(async () => ({ store: memoryStore() })));
  onDurableStores(define);
}

/** Another process on the same store. `ask` runs one of worker.js's jobs there. */
export async function worker(t, place) {
  const child = fork(new URL("worker.js", import.meta.url), [place], { execArgv: [] });
  const exited = once(child, "exit");
  const kill = () => (child.kill("SIGKILL"), exited);
  t.after(kill);
  await once(child, "message");
  return {
    child,
    kill,
    async ask(job, ...args) {
      child.send({ job, args });
      const [{ result, error }] = await once(child, "message");
      if (error) throw new Error(error);
      return result;
    },
  };
}
