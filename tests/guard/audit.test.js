import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { memoryStore } from "toolrank";
import { ada, read, ruleOn, send } from "../support/sample.js";
import { setUp } from "./setup.js";

test("each bind, decision, call and answer reaches the hook and the store", async () => {
  const store = memoryStore();
  const { guard, approved, run, events } = setUp({ store });
  await guard.bind(ada, [read, send, { connector: "crm", name: "list" }]);
  await guard.decide(null, read);
  const approvalId = await approved();
  await run({ approvalId });
  await run({ approvalId });

  const { revision } = events[0];
  assert.match(revision, /^\w+$/);
  const who = { version: 1, installation: "default", person: "ada" };
  const call = {
    ...who,
    type: "call",
    roles: ["staff"],
    revision,
    connector: "docs",
    tool: "send",
    verdict: { decision: "approval", reason: "global_approval", rule: 1 },
    rule: ruleOn(send, "approval"),
    argsDigest: createHash("sha256").update('{"page":1,"to":"bo"}').digest("hex"),
    approvalId,
  };
  const invalid = { decision: "block", reason: "identity_invalid", rule: null };
  assert.deepEqual(
    events.map(({ at, ...event }) => (assert.ok(at <= Date.now()), event)),
    [
      { ...who, type: "bind", roles: ["staff"], revision, counts: { allow: 1, approval: 1, block: 1 } },
      {
        ...who,
        type: "decision",
        person: null,
        roles: [],
        revision,
        connector: "docs",
        tool: "read",
        verdict: invalid,
        rule: null,
      },
      { ...call, outcome: "pending" },
      { ...who, type: "answer", approvalId, connector: "docs", tool: "send", by: "lee", answer: "approve" },
      { ...call, outcome: "run" },
      { ...call, outcome: "blocked", reason: "approval_used" },
    ],
  );
  await guard.flush();
  assert.deepEqual(await setUp({ store }).guard.activity(), events.toReversed());
  assert.deepEqual(await guard.forInstallation("other").activity(), []);
});

test("the revision follows the policy", async () => {
  const { guard, events, setRules } = setUp();
  for (const rules of [[], [ruleOn(read, "block")], [], [{}]]) {
    setRules(...rules);
    await guard.decide(ada, read);
  }
  const [first, second, third, unreadable] = events.map(({ revision }) => revision);
  assert.notEqual(first, second);
  assert.deepEqual([third, unreadable], [first, null]);
});

test("argument values appear only on request, and a hook cannot change a call", async () => {
  const meddle = (event) => {
    for (const change of [() => (event.args.to = "all"), () => event.roles.push("admin")])
      assert.throws(change, TypeError);
  };
  const { guard, run, ran, errors } = setUp({ auditArguments: true, onAudit: meddle });
  await run({ tool: read });
  assert.deepEqual(
    [ran[0], (await guard.activity())[0].args],
    [
      { to: "bo", page: 1 },
      { to: "bo", page: 1 },
    ],
  );
  assert.deepEqual(errors, []);
});

test("retention is bounded, and a loop that never yields to timers drops nothing", async () => {
  const store = memoryStore();
  const { guard, errors } = setUp({ store, auditRetention: 100 });
  for (let id = 0; id < 30_000; id++) await guard.decide({ id: `p${id}` }, read);
  const kept = await guard.activity({ limit: 1e6 });
  assert.deepEqual([kept.length, kept[0].person, errors], [100, "p29999", []]);
  assert.ok((await store.entries("default", "audit", 1e6)).length <= 200);
});

test("nor does such a loop drop any on a store that needs real I/O", async () => {
  const store = memoryStore();
  const { append } = store;
  store.append = (...args) => new Promise((resolve) => setTimeout(() => resolve(append(...args)), 5));
  const { guard, errors } = setUp({ store, auditRetention: 50_000, timeoutMs: 60_000 });
  for (let round = 0; round < 45_000; round++) await guard.decide(ada, read);
  assert.deepEqual([(await guard.activity({ limit: 1e6 })).length, errors], [45_000, []]);
});

test("an outage of the store changes no decision, is reported, and loses no event", async () => {
  const store = memoryStore();
  const { append } = store;
  const { guard, attempt, errors, events } = setUp({ store });
  store.append = () => Promise.reject(new Error("down"));
  assert.equal(await attempt({ tool: read }), "done");
  await guard.flush();
  assert.equal(errors[0].message, "down");
  store.append = append;
  await guard.decide(ada, send);
  assert.deepEqual(await guard.activity(), events.toReversed());
});

test("events that an outage held back are stored when it ends, with no further event", async () => {
  const store = memoryStore();
  const { append } = store;
  const { guard, errors } = setUp({ store });
  store.append = () => Promise.reject(new Error("down"));
  await guard.decide(ada, read);
  const pause = () => new Promise((resolve) => setTimeout(resolve, 20));
  while (errors.length === 0) await pause();
  store.append = append;
  for (let tries = 0; tries < 500 && (await store.entries("default", "audit", 9)).length === 0; tries++)
    await pause();
  assert.equal((await store.entries("default", "audit", 9)).length, 1);
});

test("an installation whose log cannot be written costs no other its events", async () => {
  const store = memoryStore();
  const { append } = store;
  store.append = (id, ...rest) =>
    id === "broken" ? Promise.reject(new Error("denied")) : append(id, ...rest);
  const { guard } = setUp({ store });
  const broken = guard.forInstallation("broken");
  for (let round = 0; round < 21_000; round++) await broken.decide(ada, read);
  await guard.flush();
  await guard.decide(ada, read);
  assert.equal((await guard.activity()).length, 1);
  store.append = append;
  await guard.flush();
});
