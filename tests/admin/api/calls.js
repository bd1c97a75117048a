// What calls leave behind: approvals, the audit trail and usage.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createGuard } from "toolrank";
import { ada, by, builtins, policy, tool } from "../../state/setup.js";
import { started, succeeded } from "../setup.js";

test("approvals are listed and answered, by those whom the host permits", async () => {
  const { store, outcome, get } = await started({
    canAnswer: (answer) => answer.approval.person !== answer.by,
  });
  const guard = createGuard({ store, builtins });
  const ask = async (id, asked = tool("merge")) => {
    const call = { identity: { ...ada, id }, tool: asked, args: { branch: id } };
    const { approvalId } = await guard.run(call, assert.fail);
    return {
      path: `POST /approvals/${approvalId}`,
      resume: () => guard.run({ ...call, approvalId }, () => "ran"),
    };
  };
  const [own, good, bad] = [await ask("ada"), await ask("bo"), await ask("cy")];
  assert.equal((await get("/approvals")).approvals.length, 3);
  assert.deepEqual(
    (await get("/approvals?person=bo")).approvals.map(({ args }) => args),
    [{ branch: "bo" }],
  );

  assert.equal(await outcome(`${own.path}/approve`), "403 answer_forbidden");
  assert.equal(await outcome(`${good.path}/approve`, undefined, {}, "other"), "404 approval_unknown");
  assert.equal(await outcome(`${good.path}/approve`, { by: "someone else" }), "400 TOOL_POLICY_INVALID");
  assert.equal(await outcome(`${good.path}/approve`, { remember: true }), "400 not_rememberable");
  assert.equal(await outcome(`${good.path}/approve`), "200");
  assert.equal(await outcome(`${bad.path}/reject`), "200");
  assert.equal(await outcome(`${bad.path}/approve`), "409 approval_answered");
  assert.deepEqual([(await good.resume()).value, (await bad.resume()).reason], ["ran", "approval_rejected"]);

  const builtin = await ask("bo", { connector: "builtin", name: "write_file" });
  assert.equal(await outcome(`${builtin.path}/approve`, { remember: true }), "200");
  await guard.bind(ada, [tool("push")]);
  await guard.flush();
  const answers = (await get("/activity")).events.filter(({ type }) => type === "answer");
  assert.deepEqual(
    answers.map(({ by, answer }) => `${by} ${answer}`),
    ["ada always", "ada reject", "ada approve"],
  );

  const others = await Promise.all(
    ["policy", "history", "catalog", "approvals", "activity"].map((path) =>
      get(`/${path}${/approvals|activity/.test(path) ? "" : "?installation=default"}`, "other"),
    ),
  );
  assert.deepEqual(
    [
      others[0].text,
      others[1].entries,
      others[2].tools,
      others[3].approvals,
      others[4].events.map(({ type, person }) => [type, person]),
    ],
    [null, [], [], [], [["refused_answer", null]]],
  );
  for (const path of ["approvals", "activity"])
    assert.equal((await get(`/${path}?installation=default`, "other")).code, "TOOL_POLICY_INVALID");
});

test("the policy's approvers bind administrators, who can list what they may answer", async () => {
  const { store, installation, outcome, get } = await started();
  const condition = {
    id: "four-eyes",
    target: { connector: "git", tool: "push" },
    decision: "approval",
    approvers: ["lead"],
  };
  await installation.replace(
    { ...policy, roles: [...policy.roles, { id: "lead" }], conditions: [condition] },
    by,
  );
  const guard = createGuard({ store });
  const ask = async (id, args) =>
    (await guard.run({ identity: { ...ada, id }, tool: tool("push"), args }, assert.fail)).approvalId;
  const [own, other, large] = [
    await ask("mia"),
    await ask("bo", { n: 1 }),
    await ask("bo", { text: "x".repeat(2 << 20) }),
  ];

  const ids = async (query, as) =>
    (await get(`/approvals?${query}`, as)).approvals.map(({ id }) => id).toSorted();
  assert.deepEqual(await ids("answerable=true", "lead"), [other, large].toSorted());
  assert.deepEqual([await ids("answerable=true"), await ids("answerable=true", "viewer")], [[], []]);
  const first = await get("/approvals?person=bo&limit=1", "lead");
  const [{ applied, why, answerable }] = first.approvals;
  assert.deepEqual(
    [first.next, applied, why.length, answerable],
    [other, [{ id: "four-eyes", kind: "condition", approvers: ["lead"] }], 1, true],
  );
  const [second] = (await get(`/approvals?person=bo&limit=1&after=${first.next}`)).approvals;
  assert.deepEqual([second.id, second.args, second.argsOmitted], [large, undefined, true]);
  assert.equal((await get(`/approvals/${large}`)).args.text.length, 2 << 20);

  assert.equal(await outcome(`POST /approvals/${own}/approve`, {}, {}, "lead"), "403 answer_forbidden");
  assert.equal(await outcome(`POST /approvals/${other}/approve`), "403 answer_forbidden");
  assert.equal(await outcome(`POST /approvals/${other}/approve`, {}, {}, "lead"), "200");
  assert.deepEqual(await ids("status=approved"), [other]);
  assert.equal(await outcome(`POST /approvals/${other}/reject`, { reason: "Not today" }, {}, "lead"), "200");
  assert.equal((await get(`/approvals/${other}`)).rejectionReason, "Not today");
});

test("Always allow can be listed and revoked", async () => {
  const { store, outcome, get } = await started();
  const guard = createGuard({ store, builtins });
  const call = (id) =>
    guard.run({ identity: { id }, tool: { connector: "builtin", name: "write_file" } }, () => {});
  for (const id of ["bo", "cy"])
    await outcome(`POST /approvals/${(await call(id)).approvalId}/approve`, { remember: true });
  const { remembered } = await get("/remembered");
  assert.deepEqual(remembered.map(({ person, builtins }) => `${person} ${builtins}`).toSorted(), [
    "bo write_file",
    "cy write_file",
  ]);
  assert.equal(
    await outcome("DELETE /remembered?person=bo&builtin=write_file", undefined, {}, "viewer"),
    "403 READ_ONLY",
  );
  assert.equal(await outcome("DELETE /remembered?person=bo"), "400 TOOL_POLICY_INVALID");
  assert.equal(await outcome("DELETE /remembered?person=bo&builtin=write_file"), "204");
  assert.deepEqual([(await call("bo")).status, (await call("cy")).status], ["pending", "done"]);
  await outcome(
    `DELETE /remembered?key=${remembered.find(({ person }) => person === "cy").key}&builtin=write_file`,
  );
  assert.deepEqual((await get("/remembered")).remembered, []);
  assert.deepEqual(
    (await get("/activity?type=administration&person=bo")).events.map(({ action, by }) => [action, by]),
    [["forget", "ada"]],
  );
});

test("the audit trail is searched, counted, exported and given a retention", async () => {
  const { store, admin, outcome, get } = await started();
  const guard = createGuard({ store });
  for (const name of ["push", "merge", "push"])
    await guard.run({ identity: ada, tool: tool(name) }, () => {});
  const first = await get("/activity?outcome=run&limit=1&since=2020-01-01");
  const second = await get(`/activity?outcome=run&after=${first.next}`);
  assert.deepEqual([first.events.length, second.events.length, second.next], [1, 1, null]);
  assert.notEqual(first.events[0].id, second.events[0].id);
  assert.equal((await get("/activity?search=MERG")).events.length, 1);
  for (const query of ["persn=ada", "since=yesterday", "outcome=ran", "person=a&person=b", "after=x"])
    assert.equal(await outcome(`GET /activity?${query}`), "400 TOOL_POLICY_INVALID", query);
  const [{ run, pending, blocked }] = (await get("/activity/counts?buckets=1")).buckets;
  assert.deepEqual([run, pending, blocked], [2, 1, 0]);

  const headers = { Authorization: "Bearer viewer" };
  const file = await admin(
    new Request("http://admin.test/api/activity/export?format=csv&tool=push", { headers }),
  );
  assert.deepEqual(
    [file.headers.get("Content-Type"), (await file.text()).trim().split("\r\n").length],
    ["text/csv; charset=utf-8", 3],
  );
  succeeded.add("exportActivity");
  assert.equal(await outcome("GET /activity/export?format=xlsx"), "400 TOOL_POLICY_INVALID");

  assert.equal((await get("/retention")).days, null);
  assert.equal(await outcome("PUT /retention", {}), "400 TOOL_POLICY_INVALID");
  assert.equal(await outcome("PUT /retention", { days: 90 }), "200");
  assert.deepEqual([(await guard.retention()).days, (await get("/retention", "other")).days], [90, null]);
});

test("usage is read and reset, but not the floor's", async () => {
  const { store, installation, outcome, get } = await started();
  const budget = {
    id: "pushes",
    target: { connector: "git" },
    decision: "block",
    per: "person",
    seconds: 60,
    max: 1,
  };
  await installation.replace({ ...policy, budgets: [budget] }, by);
  const guard = createGuard({ store });
  const push = async (id, on = guard) =>
    (await on.run({ identity: { ...ada, id }, tool: tool("push") }, () => {})).status;
  await Promise.all([push("bo"), push("cy")]);
  assert.deepEqual(
    (await get("/usage?budget=pushes")).usage.find(({ person }) => person === "bo"),
    { id: "pushes", floor: false, per: "person", person: "bo", used: 1, max: 1, seconds: 60 },
  );
  assert.equal(await outcome("DELETE /usage?budget=pushes&persn=bo"), "400 TOOL_POLICY_INVALID");
  assert.equal(await outcome("DELETE /usage?budget=pushes&person=bo"), "204");
  assert.deepEqual([await push("bo"), await push("cy")], ["done", "blocked"]);

  const floored = createGuard({ store, loadFloor: () => ({ version: 1, budgets: [budget] }) });
  await push("di", floored);
  assert.equal(await outcome("DELETE /usage?budget=pushes&floor=true"), "400 TOOL_POLICY_INVALID");
  await outcome("DELETE /usage?budget=pushes");
  assert.deepEqual([await push("di", floored), await push("cy", floored)], ["blocked", "done"]);
});
