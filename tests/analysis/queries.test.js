import assert from "node:assert/strict";
import { test } from "node:test";
import { accessTable, fingerprint, readBuiltins, readCatalog, testPolicy, whoCanUse } from "toolrank";
import { everyone, forRole, policyWith, refusal, toolsOf } from "./build.js";

const rules = [
  forRole("finance", "allow", "#money"),
  forRole("intern", "block", "approvals"),
  everyone("approval", "approvals approve"),
  everyone("block", "approvals gone"),
];
const roles = [{ id: "finance" }, { id: "intern" }, { id: "guest" }, { id: "admin", system: true }];
const policy = policyWith(rules, { roles, builtins: [{ name: "shell", decision: "approval" }] });
const catalog = [...toolsOf("approvals", "approve search"), ...toolsOf("stray", "run")];
const approve = { connector: "approvals", name: "approve" };

test("the table gives each role's standing, its rule and its counts, and survives JSON", () => {
  const table = JSON.parse(JSON.stringify(accessTable(policy, { catalog })));
  assert.deepEqual(
    table.connectors.map(({ id, declared }) => [id, declared]),
    [
      ["approvals", true],
      ["stray", false],
      ["builtin", true],
    ],
  );
  const [{ cells, tools }, stray, builtin] = table.connectors;
  const [usable, none] = [
    { allow: 1, approval: 1, block: 0 },
    { allow: 0, approval: 0, block: 2 },
  ];
  assert.deepEqual(cells, [
    { role: "finance", standing: "open", rule: 0, counts: usable },
    { role: "intern", standing: "blocked", rule: 1, counts: none },
    { role: "guest", standing: "closed", rule: null, counts: none },
    { role: "admin", standing: "open", rule: null, counts: usable },
  ]);
  assert.deepEqual(
    tools.map(({ name, inCatalog }) => [name, inCatalog]),
    [
      ["approve", true],
      ["search", true],
      ["gone", false],
    ],
  );
  assert.deepEqual([stray.cells[3].counts.block, builtin.cells[1].counts.approval], [1, 1]);
  assert.equal(accessTable(policyWith([rules[0], everyone("block", "#money")])).connectors[0].globalBlock, 1);
});

test("who can use a tool, in a sentence", () => {
  const said = (connector, name) => whoCanUse(policy, { connector, name }).summary;
  assert.equal(
    said("approvals", "approve"),
    "finance and admin, and anyone with a grant, can use it, with approval. It is blocked for intern.",
  );
  assert.equal(said("builtin", "shell"), "Everyone can use it, with approval.");
  assert.match(said("approvals", "gone"), /^Nobody can use it\. Blocked: a rule blocks/);
  assert.match(said("approvals", "a*"), /^Nobody.*not a valid name/);
  assert.equal(whoCanUse(policyWith([]), approve).summary, "Only people with a grant can use it.");
  assert.throws(() => whoCanUse(policy, "approve"), refusal("", /connector/));
});

test("a pinned tool without a definition counts as accepted, and with a changed one as blocked", () => {
  const pins = [
    { connector: "approvals", tool: "approve", fingerprint: fingerprint({ description: "old" }) },
  ];
  const pinned = policyWith(rules, { pins });
  const changed = { ...approve, description: "new" };
  assert.equal(whoCanUse(pinned, approve).withGrant.decision, "approval");
  assert.equal(whoCanUse(pinned, changed).withGrant.reason, "definition_changed");
  const check = (tool, options) =>
    testPolicy(pinned, [{ identity: { id: "a", roles: ["finance"] }, tool, expect: "approval" }], options)
      .passed;
  assert.deepEqual(
    [
      check(approve),
      check(approve, { catalog: [changed] }),
      check({ ...approve, fingerprint: fingerprint(changed) }),
    ],
    [1, 0, 0],
  );
});

test("a failed policy test carries the explanation, and a wrong reason fails too", () => {
  const identity = { id: "ada", roles: ["finance", "intern"] };
  const report = testPolicy(policy, {
    version: 1,
    tests: [
      { identity, tool: approve, expect: "block" },
      { name: "Finance approves", identity, tool: approve, expect: "approval" },
      { identity, tool: approve, expect: "block", reason: "global_block" },
      {
        identity: { id: "bo", grants: [{ connector: "approvals", tool: "approve" }] },
        tool: approve,
        expect: "approval",
      },
    ],
  });
  assert.deepEqual(
    [report.passed, report.failed, report.results.map(({ passed }) => passed)],
    [2, 2, [true, false, false, true]],
  );
  assert.deepEqual(report.results[1].explanation, policy.for(identity).explain(approve));
  assert.deepEqual(
    [report.results[0].name, report.results[1].path],
    ["ada on approve of approvals", "/tests/1"],
  );
});

test("a policy test that would pass on a typing slip says so", () => {
  const warnings = (role, connector, name, reason) =>
    testPolicy(
      policy,
      [{ identity: { id: "a", roles: [role] }, tool: { connector, name }, expect: "block", reason }],
      { catalog },
    ).results[0].warnings.join();
  assert.match(warnings("intren", "approvals", "search"), /does not declare: intren/);
  assert.match(warnings("intern", "aprovals", "search"), /does not know/);
  assert.match(warnings("intern", "approvals", "serch"), /Did you mean "search"/);
  assert.equal(warnings("intern", "stray", "run", "unknown_connector"), "");
});

test("faulty or missing policy tests are refused", () => {
  assert.throws(() => testPolicy(policy, { version: 1, tests: [] }), refusal("/tests", /no tests/));
  assert.throws(
    () => testPolicy(policy, [{ identity: { id: "a" }, tool: approve, expect: "deny" }]),
    refusal("/0/expect", /"block"/),
  );
  assert.throws(
    () => testPolicy(policy, '{"version":1,"tests":[],"tests":[]}'),
    refusal("/tests", /repeated/),
  );
});

test("a catalog is read from a saved file, or from a server's own list", () => {
  const saved = { version: 1, tools: catalog };
  assert.deepEqual(readCatalog(`\uFEFF${JSON.stringify(saved)}`), saved);
  assert.deepEqual(readCatalog(catalog), saved);
  const tools = [{ name: "run", connector: "builtin", description: "cut \ud83d, \\ud83d" }];
  const expected = { version: 1, tools: [{ ...tools[0], connector: "ci" }] };
  assert.deepEqual(readCatalog({ tools }, { connector: "ci" }), expected);
  assert.deepEqual(readCatalog({ jsonrpc: "2.0", id: 1, result: { tools } }, { connector: "ci" }), expected);
});

test("a faulty or partial catalog is refused with a path", () => {
  assert.throws(() => readCatalog({ version: 2, tools: [] }), refusal("/version", /not supported/));
  assert.throws(() => readCatalog(policy.text), refusal("", /Give a catalog/));
  assert.throws(
    () => readCatalog({ tools: [{ name: "run" }] }),
    refusal("/tools/0/connector", /connector's id/),
  );
  assert.throws(() => readCatalog('{"tools":[],"tools":7}'), refusal("/tools", /repeated/));
  assert.throws(
    () => readCatalog({ result: { tools: [7] } }, { connector: "ci" }),
    refusal("/result/tools/0/name", /string/),
  );
  assert.throws(
    () => readCatalog({ tools: [], nextCursor: "2" }, { connector: "ci" }),
    refusal("/nextCursor", /one page/),
  );
  assert.throws(() => readCatalog({ tools: [] }, { connector: "builtin" }), refusal("", /reserved/));
});

test("built-ins are read from text, and a repeated field is refused", () => {
  assert.deepEqual(readBuiltins(`\uFEFF${JSON.stringify(policy.builtins)}`), policy.builtins);
  assert.throws(
    () => readBuiltins('[{"name":"a","decision":"block","decision":"allow"}]'),
    refusal("/0/decision", /repeated/),
  );
});
