import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { fingerprint, memoryStore } from "toolrank";
import { ada, builtin, read, ruleOn, send } from "../support/sample.js";
import { until } from "../support/until.js";
import { setUp } from "./setup.js";

const byId = (events) => new Map(events.map((event) => [event.id, { ...event, cursor: undefined }]));
const down = () => Promise.reject(new Error("down"));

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
    grant: "absent",
    fingerprint: fingerprint(send),
    unattended: false,
    argsDigest: createHash("sha256").update('{"page":1,"to":"bo"}').digest("hex"),
    approvalId,
  };
  const invalid = { decision: "block", reason: "identity_invalid", rule: null };
  assert.deepEqual(
    events.map(({ at, id, ...event }) => (assert.ok(at <= Date.now() && id), event)),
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
        grant: "absent",
        fingerprint: fingerprint(read),
        verdict: invalid,
        rule: null,
      },
      { ...call, outcome: "pending" },
      { ...who, type: "answer", approvalId, connector: "docs", tool: "send", by: "lee", answer: "approve" },
      { ...call, outcome: "run", approvedBy: "lee" },
      { ...call, outcome: "blocked", reason: "approval_used" },
    ],
  );
  await guard.flush();
  assert.deepEqual(byId(await setUp({ store }).guard.activity()), byId(events));
  assert.equal(byId(events).size, events.length);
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

test("no value keeps the arguments of a call that runs out of a trail that records them", async () => {
  const { guard, attempt } = setUp({ auditArguments: true });
  const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));
  for (const odd of [Infinity, "\ud800", nested(101), new Date(0)]) {
    assert.equal(await attempt({ tool: read, args: { path: "/payroll", odd } }), "done");
    assert.equal(JSON.parse((await guard.activity())[0].argsText).path, "/payroll");
  }
  for (const odd of [nested(100_000), "x".repeat(9 << 20), 1n])
    assert.equal(await attempt({ tool: read, args: { path: "/payroll", odd } }), "arguments_invalid");
});

test("a call's event is in the store before its tool starts", async () => {
  const store = memoryStore();
  const { guard, request } = setUp({ store });
  const identity = { id: "bo", grants: [{ connector: "docs", tool: "read" }] };
  const { value } = await guard.run(request({ identity, tool: read, unattended: true }), () =>
    store.events("default", { limit: 9 }),
  );
  const { outcome, grant, unattended } = JSON.parse(value[0].text);
  assert.deepEqual([value.length, outcome, grant, unattended], [1, "run", "held", true]);
});

test("while events cannot be stored only fixed built-ins run, and every attempt is recorded later", async () => {
  const store = memoryStore();
  const { commit } = store;
  const { guard, attempt, errors, events } = setUp({ store });
  store.commit = down;
  const tools = [
    read,
    send,
    builtin("fetch"),
    builtin("save"),
    builtin("clock"),
    { connector: "crm", name: "x" },
  ];
  const outcomes = [];
  for (const tool of tools) outcomes.push(await attempt({ tool, callId: "c" }));
  assert.deepEqual(outcomes, [...Array(4).fill("store_unavailable"), "done", "unknown_connector"]);
  await guard.flush();
  assert.equal(errors[0].message, "down");
  store.commit = commit;
  assert.deepEqual([byId(await guard.activity()), events.length], [byId(events), 6]);
  assert.deepEqual(await guard.pending(), []);
});

test("a commit that lands after its call was refused is corrected, and its approval still runs once", async () => {
  const store = memoryStore();
  const { commit } = store;
  const { guard, approved, attempt, ran } = setUp({ store, timeoutMs: 40 });
  const approvalId = await approved();
  let land;
  store.commit = (change) => new Promise((resolve) => (land = () => resolve(commit(change))));
  assert.equal(await attempt({ approvalId }), "store_unavailable");
  store.commit = commit;
  land();
  assert.deepEqual(
    [await attempt({ approvalId }), await attempt({ approvalId }), ran.length],
    ["done", "approval_used", 1],
  );
  const events = await guard.activity({ type: "call" });
  const corrected = events.flatMap(({ corrects }) => corrects ?? []);
  assert.equal(events.filter(({ id, outcome }) => outcome === "run" && !corrected.includes(id)).length, 1);
});

test("binds that are stored late are stored once", async () => {
  const store = memoryStore();
  const { commit } = store;
  const { guard } = setUp({ store, timeoutMs: 20 });
  let land;
  store.commit = (change) => new Promise((resolve) => (land = () => resolve(commit(change))));
  await guard.bind(ada, []);
  await guard.flush();
  store.commit = commit;
  land();
  await guard.flush();
  assert.equal((await guard.activity()).length, 1);
});

test("an answer is stored with its effect or not at all, and a refused one is recorded", async () => {
  const store = memoryStore();
  const { commit } = store;
  const { guard, run, attempt } = setUp({ store, canAnswer: ({ by }) => by !== "ada" });
  const { approvalId } = await run();
  store.commit = down;
  await assert.rejects(guard.approve(approvalId, { by: "lee" }), /down/);
  store.commit = commit;
  assert.equal(await attempt({ approvalId }), "pending");
  await assert.rejects(guard.approve(approvalId, { by: { id: "ada", roles: ["staff"] } }));
  await guard.reject(approvalId, { by: "lee", reason: "No." });
  await assert.rejects(guard.approve(approvalId, { by: "cy" }));
  await assert.rejects(guard.approve("made-up", { by: "cy" }));
  const answers = (await guard.activity({ oldestFirst: true })).filter(({ type }) => type !== "call");
  assert.deepEqual(
    answers.map((event) => [event.type, event.person, event.by, event.reason ?? event.rejectionReason]),
    [
      ["refused_answer", "ada", "ada", "answer_forbidden"],
      ["answer", "ada", "lee", "No."],
      ["refused_answer", "ada", "cy", "approval_answered"],
      ["refused_answer", null, "cy", "approval_unknown"],
    ],
  );
});

test("binds and decisions are bounded apart, by the bound that was set and not by a default", async () => {
  const store = memoryStore();
  const { guard, errors, run } = setUp({ store, auditRetention: 100 });
  await run({ tool: read });
  for (let id = 0; id < 12_000; id++) await guard.bind({ id: `p${id}` }, []);
  await guard.flush();
  await guard.cleanUp();
  const kept = await guard.activity({ limit: 1e6 });
  assert.deepEqual([kept.length, kept[0].person, kept.at(-1).type, errors], [101, "p11999", "call", []]);

  const generous = setUp({ store, auditRetention: 50_000 }).guard;
  for (let id = 0; id < 12_000; id++) await generous.decide(ada, read);
  await generous.flush();
  await setUp({ store }).guard.cleanUp();
  assert.equal((await guard.activity({ limit: 1e6 })).length, 12_101);
});

test("a loop that never yields to timers drops nothing on a store that needs real I/O", async () => {
  const store = memoryStore();
  const { commit } = store;
  store.commit = (change) => new Promise((resolve) => setTimeout(() => resolve(commit(change)), 5));
  const { guard, errors } = setUp({ store, auditRetention: 50_000, timeoutMs: 60_000 });
  for (let round = 0; round < 25_000; round++) await guard.decide(ada, read);
  assert.deepEqual([(await guard.activity({ limit: 1e6 })).length, errors], [25_000, []]);
});

test("events that an outage held back are stored when it ends, with no further event", async () => {
  const store = memoryStore();
  const { commit } = store;
  const { guard, errors } = setUp({ store });
  store.commit = down;
  await guard.decide(ada, read);
  await until(() => errors.length > 0);
  store.commit = commit;
  await until(async () => (await store.events("default", { limit: 9 })).length === 1);
});

test("an installation whose events cannot be written costs no other its events", async () => {
  const store = memoryStore();
  const { commit } = store;
  store.commit = (change) => (change.installation === "broken" ? down() : commit(change));
  const { guard } = setUp({ store });
  const broken = guard.forInstallation("broken");
  for (let round = 0; round < 21_000; round++) await broken.decide(ada, read);
  await guard.flush();
  await guard.decide(ada, read);
  assert.equal((await guard.activity()).length, 1);
  store.commit = commit;
  await guard.flush();
});
