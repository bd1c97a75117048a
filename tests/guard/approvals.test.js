// What an approval covers, and how it is answered and used.
import assert from "node:assert/strict";
import { test } from "node:test";
import { InputError, memoryStore } from "toolrank";
import { ada, builtin, read, ruleOn, send } from "../support/sample.js";
import { setUp } from "./setup.js";

const by = "lee";

test("an approval waits, runs once whatever the key order, and records who answered", async () => {
  const { guard, run, attempt, ran } = setUp();
  const { status, approvalId } = await run();
  assert.equal(status, "pending");
  assert.equal((await run({ approvalId })).approvalId, approvalId);
  const [waiting, ...others] = await guard.pending();
  assert.deepEqual(
    [waiting.id, waiting.person, waiting.tool, waiting.args, others],
    [approvalId, "ada", "send", { to: "bo", page: 1 }, []],
  );
  assert.equal((await guard.approve(approvalId, { by })).answeredBy, by);
  assert.deepEqual([await guard.pending(), ran], [[], []]);
  assert.equal(await attempt({ approvalId, args: { page: 1, to: "bo" } }), "done");
  assert.equal(await attempt({ approvalId }), "approval_used");
  assert.equal(await attempt(), "pending", "an external tool asks on every call");
  assert.equal(ran.length, 1);
});

test("of many guards that race to use one approval, one runs", async () => {
  const store = memoryStore();
  const hosts = Array.from({ length: 20 }, () => setUp({ store }));
  const approvalId = await hosts[0].approved();
  const results = await Promise.all(hosts.map((host) => host.attempt({ approvalId })));
  assert.deepEqual(results.toSorted(), [...Array(19).fill("approval_used"), "done"]);
});

test("an approval holds for one installation, person, tool, definition and arguments", async () => {
  const { guard, approved, attempt, ran, setRules } = setUp();
  setRules(ruleOn(send, "approval"), ruleOn(read, "approval"));
  const approvalId = await approved();
  assert.equal(await attempt({ approvalId }, guard.forInstallation("other")), "approval_unknown");
  assert.equal(await attempt({ approvalId, identity: { ...ada, id: "bo" } }), "approval_unknown");
  for (const change of [
    { tool: { ...send, name: "read" } },
    { tool: { ...send, description: "Sends all pages" } },
    { tool: { connector: "docs", name: "send" } },
    { args: { to: "bo", page: "1" } },
    { args: { to: "bo", page: 1 + Number.EPSILON } },
    { args: { to: "bo", page: 1, cc: null } },
    { args: JSON.parse('{"to":"bo","page":1,"__proto__":{"cc":"all"}}') },
    { args: undefined },
  ]) {
    assert.equal(await attempt({ approvalId, ...change }), "approval_mismatch");
  }
  assert.deepEqual(ran, []);
  assert.equal(await attempt({ approvalId }), "done", "a wrong attempt does not use it up");
});

test("people whose ids differ only in a lone surrogate share nothing", async () => {
  const { guard, run, attempt } = setUp();
  const [one, other] = ["\uD800", "\uFFFD"].map((id) => ({ identity: { ...ada, id } }));
  const { approvalId } = await run(other);
  await guard.approve(approvalId, { by });
  assert.notEqual(await attempt({ ...one, approvalId }), "done");
  assert.equal(await attempt({ ...other, approvalId }), "done");
});

test("a made-up id runs nothing, even for an allowed tool", async () => {
  const { guard, attempt, approved, ran } = setUp();
  const real = await approved();
  for (const approvalId of [
    "",
    "../policy",
    `${real.slice(0, 25)}${"0".repeat(32)}`,
    7,
    [real],
    { toString: () => real },
  ]) {
    assert.equal(await attempt({ approvalId }), "approval_unknown");
    assert.equal(await attempt({ approvalId, tool: read }), "approval_unknown");
    await assert.rejects(guard.approve(approvalId, { by }), { code: "approval_unknown", status: 404 });
  }
  assert.deepEqual(ran, []);
});

test("a call that waits runs once its rule allows it, and its approval closes", async () => {
  for (const resume of [
    ({ approvalId }) => ({ approvalId }),
    () => ({ callId: "c1" }),
    () => ({ repeatable: true }),
  ]) {
    const { guard, run, attempt, setRules, ran, events } = setUp();
    const asked = await run(resume({}));
    setRules();
    assert.equal(await attempt(resume(asked)), "done");
    assert.deepEqual([await guard.pending(), ran.length], [[], 1]);
    assert.deepEqual([events.at(-1).approvalId, events.at(-1).approvedBy], [asked.approvalId, undefined]);
    await assert.rejects(guard.approve(asked.approvalId, { by }), { code: "approval_answered" });
  }
});

test("a rejection's reason reaches the model as text", async () => {
  const { guard, run } = setUp();
  const { approvalId } = await run();
  await assert.rejects(guard.reject(approvalId, { by, reason: "x".repeat(1001) }), /at most 1000/);
  await guard.reject(approvalId, { by, reason: 'Use "cy"\ninstead.' });
  assert.equal(
    (await run({ approvalId })).message,
    'A person rejected this call. Their reason: "Use \\"cy\\"\\ninstead."',
  );
});

test("waitForAnswer wakes for an answer from another guard, and can be called off", async () => {
  const store = memoryStore();
  const [{ guard, run }, other] = [setUp({ store }), setUp({ store })];
  const { approvalId } = await run();
  await assert.rejects(
    guard.waitForAnswer(approvalId, { signal: AbortSignal.abort("enough") }),
    (why) => why === "enough",
  );
  await assert.rejects(guard.waitForAnswer("0-0"), { code: "approval_unknown" });
  const waiting = guard.waitForAnswer(approvalId);
  await other.guard.approve(approvalId, { by });
  assert.equal((await waiting).state, "approved");
});

test("a rejection stands after the rule is relaxed, by approval id or by call id", async () => {
  const { guard, run, attempt, setRules, ran } = setUp();
  const { approvalId } = await run({ callId: "c1" });
  await guard.reject(approvalId, { by });
  await assert.rejects(guard.approve(approvalId, { by }), { code: "approval_answered", status: 409 });
  setRules();
  assert.equal(await attempt({ approvalId }), "approval_rejected");
  assert.equal(await attempt({ callId: "c1" }), "approval_rejected");
  assert.deepEqual(ran, []);
  assert.equal(await attempt({ callId: "c2" }), "done");
});

test("consent can be withdrawn until it is used", async () => {
  const { guard, approved, attempt } = setUp();
  const [withdrawn, used] = [await approved(), await approved()];
  await guard.reject(withdrawn, { by });
  assert.equal(await attempt({ approvalId: withdrawn }), "approval_rejected");
  await assert.rejects(guard.approve(used, { by }), { code: "approval_answered" });
  await attempt({ approvalId: used });
  await assert.rejects(guard.reject(used, { by }), { code: "approval_answered" });
});

test("check opens an approval once for a call id, and uses none up", async () => {
  const { guard, request, attempt } = setUp();
  const call = request({ callId: "c1" });
  assert.equal(await guard.findApproval(call), undefined);
  const { approvalId } = await guard.check(call);
  assert.equal((await guard.check(call)).approvalId, approvalId);
  assert.equal(await guard.findApproval(request()), undefined);
  await guard.approve(approvalId, { by });
  assert.deepEqual(await guard.check(call), { status: "ready", approvalId });
  assert.equal(await attempt({ callId: "c1", args: {} }), "pending");
  assert.equal(await attempt({ callId: "c1" }), "done");
  assert.equal((await guard.findApproval(call)).state, "used");
});

test("pending approvals are bounded for each person, also in a burst", async () => {
  const { guard, attempt } = setUp({ maxPendingApprovals: 3 });
  const results = await Promise.all(Array.from({ length: 500 }, () => attempt()));
  assert.deepEqual(results.toSorted(), [...Array(497).fill("approval_limit"), ...Array(3).fill("pending")]);
  assert.equal(await attempt({ identity: { ...ada, id: "bo" } }), "pending");
  const mine = await guard.pending({ person: "ada" });
  assert.equal(new Set(mine.map(({ id }) => id)).size, 3);
  assert.deepEqual(await guard.pending({ person: undefined }), []);
  await guard.reject(mine[0].id, { by });
  assert.equal(await attempt(), "pending");
});

test("the host can restrict who answers, and only true permits", async () => {
  const answers = { lee: true, ada: false, vague: "yes", silent: undefined };
  const asked = [];
  const { guard, run, attempt } = setUp({
    canAnswer: async (answer) => (asked.push(answer), answers[answer.by]),
  });
  const { approvalId } = await run();
  for (const who of ["ada", "vague", "silent"]) {
    await assert.rejects(guard.approve(approvalId, { by: who }), { code: "answer_forbidden", status: 403 });
    await assert.rejects(guard.reject(approvalId, { by: who }), { code: "answer_forbidden" });
  }
  for (const options of [undefined, {}, { by: "" }])
    await assert.rejects(guard.approve(approvalId, options), InputError);
  assert.equal(await attempt({ approvalId }), "pending");
  await guard.approve(approvalId, { by });
  assert.equal(await attempt({ approvalId }), "done");
  assert.deepEqual(
    [asked[1].approval.person, asked[1].answer, asked[1].installation, asked[1].args],
    ["ada", "reject", "default", { to: "bo", page: 1 }],
  );
});

test("an unattended run is refused instead of waiting", async () => {
  const { guard, attempt, approved, run } = setUp();
  assert.equal(await attempt({ unattended: true }), "unattended");
  assert.deepEqual(await guard.pending(), []);
  assert.equal(await attempt({ unattended: true, tool: read }), "done");
  assert.equal(await attempt({ unattended: true, approvalId: (await run()).approvalId }), "unattended");
  assert.equal(await attempt({ unattended: true, approvalId: await approved() }), "done");
});

test("a call that was once put to a person never runs unasked under its call id", async () => {
  for (const callId of ["c1", '["a\\b",\n\u001f\u007f\u2028é😀]']) {
    const { guard, run, attempt, setRules, ran } = setUp();
    await guard.reject((await run({ callId })).approvalId, { by });
    setRules();
    assert.equal(await attempt({ callId, tool: { ...send, description: "Now harmless" } }), "pending");
    assert.equal(await attempt({ callId, args: { to: "cy" } }), "pending");
    assert.equal(await attempt({ callId, args: { when: new Date(0) } }), "arguments_invalid");
    assert.deepEqual(ran, []);
    assert.equal(await attempt({ callId, tool: read }), "done");
  }
});

test("a rejection stands after a release makes its built-in free", async () => {
  const store = memoryStore();
  const call = { tool: builtin("erase"), callId: "c1" };
  const before = setUp({ store });
  await before.guard.reject((await before.run(call)).approvalId, { by });
  const after = setUp({ store, builtins: [{ name: "erase", decision: "allow" }] });
  assert.equal(await after.attempt(call), "approval_rejected");
});
