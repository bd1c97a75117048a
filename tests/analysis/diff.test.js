import assert from "node:assert/strict";
import { test } from "node:test";
import { compile, diff, fingerprint } from "toolrank";
import { everyone, forRole, policyWith, refusal, toolsOf } from "./build.js";

const catalog = toolsOf(
  "approvals",
  "approve reject list get search create update comment assign export archive",
);
const open = forRole("finance", "allow", "approvals");
const gate = everyone("approval", "approvals approve");
const sentences = ({ widenings, narrowings }) => [...widenings, ...narrowings].map(({ summary }) => summary);

test("a role that gains a connector is one change, with its tools, its rule and a witness", () => {
  const result = diff(policyWith([gate]), policyWith([gate, open]), { catalog: { tools: catalog } });
  assert.deepEqual(sentences(result), ["finance gains approvals: 11 tools, 1 needs approval"]);
  const [{ audience, roles, tools, otherTools, causes, witness }] = result.widenings;
  assert.deepEqual([audience, roles, otherTools], ["role", ["finance"], { before: "block", after: "allow" }]);
  assert.deepEqual(
    tools.map(({ name }) => name),
    catalog.map(({ name }) => name),
  );
  assert.deepEqual(
    causes.map(({ side, rule }) => [side, rule]),
    [["after", 1]],
  );
  assert.deepEqual(witness.identity, { id: "someone", roles: ["finance"], grants: [] });
  assert.deepEqual(witness.after, { decision: "allow", reason: "role_allow", rule: 1 });
});

const strict = (unreviewed) => ({ connectors: [{ id: "approvals", unreviewed }] });
const listed = { baseline: [{ connector: "approvals", tool: "list" }] };
const SENTENCES = [
  [
    [[open]],
    [[]],
    "finance loses approvals: 11 tools",
    /allows the connector "approvals" for the role "finance" no longer/,
  ],
  [
    [[open]],
    [[open, gate]],
    "Anyone with access now needs approval for 1 tool of approvals: approve",
    /requires approval.*now applies/,
  ],
  [
    [[]],
    [[everyone("block", "#money")]],
    "Anyone with a grant loses approvals: 11 tools",
    /blocks the category "money"/,
  ],
  [[[open]], [[open], listed], "Everyone gains 1 tool of approvals: list", /joined the baseline/],
  [
    [[open], strict("approval")],
    [[open]],
    "Anyone with access no longer needs approval on approvals: 11 tools",
    /unreviewed tools is now looser/,
  ],
  [
    [[open], strict("block")],
    [[open, gate], strict("block")],
    "Anyone with access gains 1 tool of approvals: approve; 1 needs approval",
    /requires approval.*now applies/,
  ],
  [
    [[]],
    [[], { roles: [{ id: "intern", system: true }] }],
    "intern gains approvals: 11 tools",
    /now a system role/,
  ],
  [
    [[open, everyone("block", "approvals get"), gate]],
    [[open]],
    "Anyone with access gains 1 tool of approvals, and no longer needs approval for 1 more",
    /blocks the tool "get"/,
  ],
  [
    [[]],
    [[], { builtins: [{ name: "fetch", decision: "allow" }] }],
    "Everyone gains 1 tool of builtin: fetch",
    /now declares a built-in/,
  ],
];
for (const [before, after, sentence, cause] of SENTENCES) {
  test(sentence, () => {
    const result = diff(policyWith(...before), policyWith(...after), { catalog });
    assert.deepEqual(sentences(result), [sentence]);
    assert.match((result.widenings[0] ?? result.narrowings[0]).causes[0].summary, cause);
  });
}

test("order, notes, labels and repeated rules change nothing", () => {
  const result = diff(policyWith([open, gate]), policyWith([{ ...gate, note: "Why" }, open, open]));
  assert.deepEqual(
    [result.widens, result.narrows, result.summary],
    [false, false, "No decision changes for anyone."],
  );
});

test("lifting a block that only bites beside another role needs both roles to show", () => {
  const { widenings } = diff(policyWith([open, forRole("intern", "block", "approvals")]), policyWith([open]));
  assert.deepEqual(
    widenings.map(({ audience, witness }) => [audience, witness.identity.roles]),
    [["role_with_access", ["intern", "finance"]]],
  );
});

test("a change to tools that no server has shown gets an invented witness", () => {
  const rules = [open, everyone("allow", "approvals new_tool")];
  const result = diff(policyWith(rules, strict("block")), policyWith(rules), {
    catalog: toolsOf("approvals", "new_tool"),
  });
  assert.deepEqual(sentences(result), ["Anyone with access gains approvals: tools added later"]);
  assert.deepEqual(result.widenings[0].witness.tool, { connector: "approvals", name: "new_tool_2" });
});

test("removing, changing or adding to a pin widens, and the witness says which definition", () => {
  const [old, present] = ["old", "present"].map((description) => ({
    connector: "approvals",
    name: "get",
    description,
  }));
  const pinned = (...tools) =>
    policyWith([open], {
      pins: tools.map((tool) => ({ connector: "approvals", tool: "get", fingerprint: fingerprint(tool) })),
    });

  const removed = diff(pinned(old), pinned());
  assert.deepEqual(
    [removed.widens, removed.narrows, removed.widenings[0].witness.fingerprint],
    [true, false, null],
  );
  const changed = diff(pinned(old), pinned(present));
  assert.equal(changed.widenings[0].witness.fingerprint, fingerprint(present));
  assert.equal(changed.narrowings[0].witness.fingerprint, fingerprint(old));

  const added = diff(pinned(old), pinned(old, present), { catalog: [present] });
  assert.deepEqual(
    [added.narrows, added.widenings[0].byPin, added.widenings[0].witness.tool],
    [false, true, present],
  );
  assert.deepEqual(diff(pinned(), pinned(present), { catalog: [present] }).blockedTools, []);
  assert.deepEqual(diff(pinned(), pinned(old), { catalog: [present] }).blockedTools, [
    { connector: "approvals", name: "get" },
  ]);

  // The same object with another definition is another tool.
  present.description = "old";
  assert.deepEqual(diff(pinned(), pinned(old), { catalog: [present] }).blockedTools, []);
});

test("no definition is read unless its tool is pinned", () => {
  const untouchable = catalog.map((tool) => ({
    ...tool,
    get inputSchema() {
      return assert.fail("read");
    },
  }));
  assert.equal(
    diff(policyWith([]), policyWith([open]), { catalog: untouchable }).widenings[0].tools.length,
    11,
  );
});

test("odd names stay apart, and names that are not valid are never gained", () => {
  const odd = ["__proto__", "a\u001b[2Jb", "a*", "", "\ud800", "\ufffd", "\ufffd", "x".repeat(513)].map(
    (name) => ({ connector: "approvals", name }),
  );
  const [change] = diff(policyWith([]), policyWith([open]), { catalog: odd }).widenings;
  assert.deepEqual(
    change.tools.map(({ name }) => name),
    ["__proto__", "a\u001b[2Jb", "\ufffd"],
  );
  const blocked = diff(policyWith([open]), policyWith([open, everyone("block", "approvals a\u001b[2Jb")]));
  assert.deepEqual(sentences(blocked), ['Anyone with access loses 1 tool of approvals: "a\\u001b[2Jb"']);
});

test("many roles on many connectors are folded, so the result grows with the connectors alone", () => {
  const ids = (prefix) => Array.from({ length: 1_000 }, (_, index) => ({ id: `${prefix}${index}` }));
  const declared = { version: 1, connectors: ids("c"), roles: ids("r") };
  const rules = declared.roles.map(({ id }) => forRole(id, "allow", "#external"));
  const { widenings } = diff(
    compile(declared),
    compile({ ...declared, rules: [...rules, forRole("r0", "block", "c999")] }),
  );
  assert.equal(widenings.length, 1_000);
  assert.equal(
    widenings[0].summary,
    "r0, r1, r2 and 997 more gain c0: every tool that the policy does not name",
  );
  assert.deepEqual(
    [widenings[999].roleCount, widenings[999].roles.length, widenings[999].roles.at(-1)],
    [999, 100, "r100"],
  );
});

test("bad input is refused with its path", () => {
  const policy = policyWith([]);
  assert.throws(() => diff(policy.document, policy), refusal("", /compiled policy/));
  assert.throws(() => diff(policy, policy, { catalog: null }), refusal("/catalog", /list of tools/));
  assert.throws(
    () => diff(policy, policy, { catalog: [{ name: "get" }] }),
    refusal("/catalog/0", /connector/),
  );
  assert.throws(
    () => diff(policy, policy, { playbooks: [{ id: "p" }] }),
    refusal("/playbooks/0/tasks", /missing/),
  );
});
