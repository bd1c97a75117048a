// The policy, its previews, and the catalog.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fingerprint, openInstallation } from "toolrank";
import { ada, add, DAY, policy, ref, rule, tool, write } from "../../state/setup.js";
import { started } from "../setup.js";

const playbooks = [{ id: "release", runAs: ada, tasks: [{ id: "ship", tools: [ref("push")] }] }];

test("concurrent additions all succeed", async () => {
  const { call, get } = await started();
  const rules = Array.from({ length: 60 }, (_, index) => rule(`t${index % 50}`));
  for (const { status } of await Promise.all(rules.map((one) => call("POST /rules", one))))
    assert.equal(status, 201);
  assert.equal((await get("/rules")).rules.length, policy.rules.length + 50);
});

test("an invalid rule gets its code, and a path into the body", async () => {
  const { call, get } = await started();
  const dev = { role: "dev" };
  for (const [body, code, path] of [
    [rule("a", "block", { scope: dev }), "ROLE_TOOL_UNSUPPORTED", "/target/tool"],
    [
      { scope: dev, target: { connector: "git" }, decision: "approval" },
      "ROLE_APPROVAL_UNSUPPORTED",
      "/decision",
    ],
    [rule("a", "allow", { target: ref("write_file", "builtin") }), "BUILTIN_LOOSEN_UNSUPPORTED", "/decision"],
    [rule("a", "block", { target: ref("write_file", "builtin") }), "BUILTIN_FIXED", "/target/tool"],
    [rule("a", "block", { target: ref("a", "gti") }), "UNKNOWN_REFERENCE", "/target/connector"],
    [rule(null, "allow"), "INVALID", "/target/tool"],
    [JSON.stringify(rule("a")).replace("{", '{"decision":"allow",'), "INVALID", ""],
    ...["", "{", "null", "[]", `${JSON.stringify(rule("a"))}}]`, Buffer.from([0x22, 0xe9, 0x22])].map(
      (text) => [text, "INVALID", ""],
    ),
    ["[".repeat(100_000), "TOO_LARGE", ""],
  ]) {
    const { status, body: error } = await call("POST /rules", body);
    assert.deepEqual([status, error.code, error.issues[0].path], [400, `TOOL_POLICY_${code}`, path]);
  }
  const { body } = await call("POST /edits", { edits: [...add("a"), ...add("b*")] });
  assert.equal(body.issues[0].path, "/edits/1/rule/target/tool");
  assert.deepEqual((await get("/rules")).rules, policy.rules);
});

test("a stale revision is refused, however it is sent", async () => {
  const { call, outcome, get } = await started();
  const first = await call("GET /policy");
  const stale = { "If-Match": first.headers.get("ETag") };
  assert.equal(await outcome("GET /policy", undefined, { "If-None-Match": stale["If-Match"] }), "304");
  const racing = await Promise.all(
    ["a", "b"].map((name) => outcome("POST /edits", { edits: add(name) }, stale)),
  );
  assert.deepEqual(racing.toSorted(), ["200", "412 STALE_REVISION"]);

  assert.equal(
    await outcome("POST /edits", { edits: [], revision: first.body.revision }),
    "409 STALE_REVISION",
  );
  assert.equal(await outcome("POST /edits", { edits: [], revison: "x" }), "400 TOOL_POLICY_INVALID");
  for (const [route, body] of [
    ["PUT /policy", policy],
    ["DELETE /rules/0"],
    ["POST /history/1/rollback"],
    ["POST /rules", rule("c")],
  ])
    assert.equal(await outcome(route, body, stale), "412 STALE_REVISION");
  assert.equal(await outcome("PUT /policy", policy, { "If-None-Match": "*" }), "412 STALE_REVISION");
  assert.equal(await outcome("PUT /policy", policy), "428 REVISION_REQUIRED");
  assert.equal(await outcome("DELETE /rules/0"), "428 REVISION_REQUIRED");

  const removed = await call("DELETE /rules/2", undefined, {
    "If-Match": `W/"${(await get("/rules")).revision}"`,
  });
  assert.deepEqual((await get("/rules")).rules, policy.rules);
  assert.equal(
    await outcome("DELETE /rules/2", undefined, { "If-Match": removed.headers.get("ETag") }),
    "404 NOT_FOUND",
  );
});

test("a broken policy can be read, and repaired", async () => {
  const { store, outcome, get } = await started();
  await write(store, "default", "policy", '{ "version": 1, "rulez": [] }', (await get("/policy")).revision);
  const { revision, text, issues } = await get("/policy");
  assert.equal(issues[0].path, "/rulez");
  for (const [route, body] of [["GET /rules"], ["GET /lint"], ["POST /rules", rule("a")]])
    assert.equal(await outcome(route, body), "409 POLICY_UNUSABLE");
  assert.equal(await outcome("PUT /policy", text.replace("rulez", "rules"), { "If-Match": revision }), "200");
  assert.equal(await outcome("POST /history/1/rollback", { message: "Back" }), "200");
  assert.deepEqual(
    (await get("/history?limit=3")).entries.map(({ kind }) => kind),
    ["rollback", "replace", "outside"],
  );
  assert.equal((await get("/history/2")).text, text);
  assert.equal(await outcome("GET /history?limit=-1"), "400 TOOL_POLICY_INVALID");
});

test("a preview shows the effect on tools and playbooks, and saves nothing", async () => {
  const { call, outcome, get } = await started();
  await call("POST /catalog", { version: 1, tools: [tool("push"), tool("merge")] });
  assert.equal(await outcome("PUT /playbooks", playbooks), "200");
  assert.equal(await outcome("PUT /playbooks", []), "428 REVISION_REQUIRED");
  assert.equal(await outcome("PUT /playbooks", [{}], { "If-Match": "*" }), "400 TOOL_POLICY_INVALID");
  assert.deepEqual(
    (await get("/lint")).findings.filter(({ severity }) => severity !== "note"),
    [],
  );

  const edits = [...add("push"), ...add("pusj")];
  const { body } = await call("POST /preview", { edits });
  assert.deepEqual([body.diff.widens, body.diff.impact.blockedTasks.length], [false, 1]);
  assert.ok(body.findings.some(({ message }) => message.includes('"pusj"')));
  assert.equal((await get("/history")).entries.length, 1);

  await call("POST /edits", { edits, revision: body.revision });
  assert.equal((await get("/policy")).text, body.text);
  for (const change of [{ rollback: 1 }, { policy }])
    assert.equal((await call("POST /preview", change)).body.diff.widens, true);
  assert.equal(await outcome("POST /preview", { edits, policy }), "400 TOOL_POLICY_INVALID");
});

test("the host's playbooks cannot be replaced", async () => {
  const { outcome, get } = await started({ playbooks: async (id) => (id === "default" ? playbooks : []) });
  assert.deepEqual(await get("/playbooks"), { playbooks, revision: null, editable: false });
  assert.deepEqual((await get("/playbooks", "other")).playbooks, []);
  assert.equal(await outcome("PUT /playbooks", []), "409 PLAYBOOKS_FIXED");
});

test("marks are cleared, and every installation is cleaned up", async (t) => {
  t.mock.timers.enable({ apis: ["Date"] });
  const { store, admin, call, outcome, get } = await started({ mcpCatalogUnseenDays: 3 });
  for (const tools of [[tool("a")], [tool("a", "Other"), tool("b")]]) await call("POST /catalog", { tools });
  const marks = async () => (await get("/catalog")).tools.map(({ mark }) => mark);
  assert.deepEqual(await marks(), ["changed", "new"]);
  const opened = { ...ref("a"), fingerprint: fingerprint(tool("a", "Other")) };
  assert.equal(await outcome("POST /catalog/reviews", { tools: [opened] }), "204");
  assert.equal(await outcome("POST /catalog/reviews", { tools: [null] }), "400 TOOL_POLICY_INVALID");
  assert.deepEqual(await marks(), [null, "new"]);

  for (const installation of ["x", "y"]) await openInstallation({ store, installation }).observe([tool("c")]);
  t.mock.timers.tick(4 * DAY);
  assert.deepEqual((await call("POST /catalog/cleanup")).body, { removed: 2 });
  assert.deepEqual(await admin.cleanUp({ installation: "x" }), { removed: 1 });
  assert.deepEqual(await admin.cleanUp(), { removed: 1 });
});

test("tools can be removed from the catalog", async () => {
  const { installation, call, get } = await started();
  await installation.observe([tool("push"), tool("pull")]);
  assert.deepEqual(
    (await call("POST /catalog/removals", { tools: [{ connector: "git", tool: "push" }] })).body,
    { removed: 1 },
  );
  assert.deepEqual(
    (await get("/catalog")).tools.map(({ name }) => name),
    ["pull"],
  );
});
