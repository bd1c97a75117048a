import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { alias, compile, fingerprint, fromConnector, InputError } from "toolrank";
import { random } from "../support/random.js";
import { ada, builtin, policyWith, read, ruleOn, send } from "../support/sample.js";

const throwing = (base, key) =>
  Object.defineProperty({ ...base }, key, {
    get() {
      throw new Error("unreadable");
    },
  });

test("what throws when read is blocked, however often", () => {
  const policy = compile(policyWith());
  const { proxy: revoked, revoke } = Proxy.revocable({}, {});
  revoke();
  const identities = [
    revoked,
    ...["id", "roles", "grants"].map((key) => throwing(ada, key)),
    { ...ada, grants: [throwing({}, "tool")] },
  ];
  const tools = [revoked, undefined, throwing(read, "name"), throwing(read, "connector")];
  for (let round = 0; round < 5_000; round++) {
    for (const identity of identities)
      assert.equal(policy.for(identity).decide(read).reason, "identity_invalid");
    for (const tool of tools) assert.equal(policy.for(ada).decide(tool).reason, "tool_invalid");
  }
  for (const tool of tools) assert.equal(policy.for(ada).explain(tool).reason, "tool_invalid");
  assert.deepEqual(policy.for(ada).filter([...tools, read]), [read]);
});

test("values that only convert to a known name are not that name", () => {
  const access = compile(policyWith(ruleOn({ connector: "docs", name: "1" }, "allow"))).for(ada);
  for (const name of ["read", "1", "undefined", "null"])
    assert.equal(access.decide({ connector: "docs", name }).decision, "allow");
  for (const name of [["read"], Object("read"), { toString: () => "read" }, 1, undefined, null]) {
    assert.equal(access.decide({ connector: "docs", name }).reason, "tool_invalid");
  }
  access.decide({ connector: "other", name: "read" });
  for (const connector of [["docs"], Object("docs"), undefined]) {
    assert.equal(access.decide({ connector, name: "read" }).reason, "tool_invalid");
  }
});

test("a lone surrogate never meets U+FFFD or any declared name", () => {
  const policy = compile({
    version: 1,
    connectors: [{ id: "\uFFFD" }],
    roles: [{ id: "\uFFFD", system: true }],
    baseline: [{ connector: "\uFFFD", tool: "\uFFFD" }],
  });
  const tool = { connector: "\uFFFD", name: "x" };
  assert.equal(policy.for(ada).decide({ ...tool, name: "\uD800" }).reason, "tool_invalid");
  assert.equal(policy.for(ada).decide({ connector: "\uDC00", name: "\uFFFD" }).reason, "tool_invalid");
  const pretender = policy.for({ id: "bo", roles: ["\uD800"] });
  assert.equal(pretender.decide(tool).reason, "connector_closed");
  assert.equal(pretender.explain(tool).reason, "connector_closed");
  assert.equal(
    policy.for({ id: "bo", grants: [{ connector: "\uD800", tool: "x" }] }).decide(tool).reason,
    "grants_invalid",
  );
});

test("an identity is read once, and a tool at every decision", () => {
  const identity = { id: "ada", roles: [], grants: [] };
  const policy = compile(policyWith(ruleOn(send, "block")));
  const access = policy.for(identity);
  identity.roles.push("staff");
  identity.grants.push({ connector: "docs", tool: "read" });
  assert.equal(access.decide(read).reason, "connector_closed");
  const tool = { ...read };
  assert.equal(policy.for(identity).decide(tool).reason, "grant");
  tool.name = "send";
  assert.equal(policy.for(identity).decide(tool).reason, "global_block");
});

test("one person's grant is never remembered for another with the same roles", () => {
  const policy = compile(policyWith());
  const people = [
    [{ id: "bo", grants: [{ connector: "docs", tool: "read" }] }, "grant"],
    [{ id: "cy" }, "connector_closed"],
    [{ id: "di", grants: [{}] }, "grants_invalid"],
  ].map(([identity, reason]) => [policy.for(identity), reason]);
  for (const [access, reason] of [...people, ...people]) assert.equal(access.decide(read).reason, reason);
});

test("the order in which tools are asked about never changes an answer", () => {
  const tools = ["docs", "crm"].flatMap((connector) =>
    ["read", "send", "drop", "*", undefined].map((name) => ({ connector, name })),
  );
  const document = policyWith(ruleOn(send, "approval"), ruleOn({ ...send, name: "drop" }, "block"));
  const wanted = new Map(tools.map((tool) => [tool, compile(document).for(ada).decide(tool)]));
  const [policy, { many, pick }] = [compile(document), random(2)];
  const access = policy.for(ada);
  for (let round = 0; round < 2_000; round++) {
    const asked = many(12, () => pick(tools.slice(0, 6)));
    if (round % 2)
      assert.deepEqual(
        policy.for(ada).filter(asked),
        asked.filter((tool) => wanted.get(tool).decision !== "block"),
      );
    else for (const tool of asked) assert.equal(access.decide(tool), wanted.get(tool));
  }
});

test("verdicts are frozen, since they are shared", () => {
  const verdict = compile(policyWith()).for({ id: "bo" }).decide(read);
  assert.throws(() => (verdict.decision = "allow"), TypeError);
});

test("filter takes any iterable", () => {
  const access = compile(policyWith(ruleOn(send, "block"))).for(ada);
  assert.deepEqual(access.filter(new Set([send, read])), [read]);
});

test("explain gives each matching rule, why it lost, and the ignored roles", () => {
  const onDocs = (scope, decision) => ({ scope, target: { connector: "docs" }, decision });
  const document = policyWith(
    onDocs("global", "approval"),
    ruleOn(send, "approval"),
    ruleOn(send, "approval"),
    ruleOn(send, "allow"),
  );
  document.roles.push({ id: "intern" });
  document.rules.push(onDocs({ role: "intern" }, "block"), ruleOn(read, "block"));
  const outcomes = (identity) =>
    compile(document)
      .for(identity)
      .explain(send)
      .matches.map(({ index, rank, outcome }) => [index, rank, outcome]);
  assert.deepEqual(outcomes(ada), [
    [2, 3, "decided"],
    [3, 3, "later"],
    [1, 3, "broader"],
    [0, 4, "outranked"],
    [4, 5, "outranked"],
  ]);
  assert.deepEqual(outcomes({ id: "bo" }), [
    [2, 3, "preempted"],
    [3, 3, "preempted"],
    [1, 3, "preempted"],
    [4, 5, "review_only"],
  ]);
  const { summary, ignoredRoles, matches } = compile(document)
    .for({ id: "bo", roles: ["Staff", "intern"] })
    .explain(send);
  assert.equal(summary, 'Blocked: a rule blocks the connector "docs" for the role "intern".');
  assert.deepEqual(ignoredRoles, ["Staff"]);
  assert.deepEqual(matches[0].rule, document.rules[5]);
});

test("fromConnector overrides the server's claim, and refuses builtin", () => {
  const listed = [{ name: "clock", connector: "builtin", description: "Tells the time" }];
  assert.deepEqual(fromConnector("docs", listed), [{ ...listed[0], connector: "docs" }]);
  assert.equal(listed[0].connector, "builtin");
  for (const id of ["builtin", "", "*", undefined, "\uD800"])
    assert.throws(() => fromConnector(id, listed), InputError);
  assert.throws(() => fromConnector("docs", { tools: listed }), /list of tools/);
});

test("a fingerprint is the SHA-256 of RFC 8785 canonical JSON", () => {
  // Keys sort by UTF-16 unit, which puts the emoji before U+FB33, and numbers print as in JavaScript.
  const inputSchema = {
    "\uFB33": 1e21,
    "😀": 1e-7,
    b: [1e2, -0, 0.1 + 0.2, 2 ** 53 + 2, 5e-324],
    a: '\u001f"\n€\u007f',
    10: null,
    9: true,
  };
  const canonical = `{"inputSchema":{"10":null,"9":true,"a":"\\u001f\\"\\n€\u007f","b":[100,0,0.30000000000000004,9007199254740994,5e-324],"😀":1e-7,"\uFB33":1e+21},"title":"T"}`;
  const wanted = `v1:${createHash("sha256").update(canonical).digest("hex")}`;
  assert.equal(fingerprint({ title: "T", name: "any", _meta: {}, description: null, inputSchema }), wanted);
  assert.equal(fingerprint({ name: "bare" }), undefined);
  assert.match(fingerprint({ description: "cut \uD83D" }), /^v1:/);
});

test("a pinned tool that is changed in place is blocked at the next decision", () => {
  const tool = { ...read, inputSchema: { properties: {} } };
  const pins = [{ connector: "docs", tool: "read", fingerprint: fingerprint(tool) }];
  const access = compile({ ...policyWith(), pins }).for(ada);
  assert.equal(access.decide(tool).decision, "allow");
  tool.inputSchema.properties.secret = {};
  assert.equal(access.decide(tool).reason, "definition_changed");
  tool.inputSchema.properties.secret = tool.inputSchema;
  assert.equal(access.explain(tool).reason, "definition_changed");
  delete tool.inputSchema.properties.secret;
  assert.equal(access.decide(tool).decision, "allow");
});

test("aliases are readable, and stay what they are in every release", () => {
  assert.equal(alias({ connector: "my_server", name: "get-env" }), "my_server__get-env");
  assert.equal(alias(builtin("write_file")), "write_file");
  const digest = createHash("sha256").update("4:docsfoo.bar").digest("hex").slice(0, 24);
  assert.equal(alias({ connector: "docs", name: "foo.bar" }), `_docs_foo_bar_${digest}`);
  assert.throws(() => alias({ connector: "docs", name: "\uD800" }), InputError);
});

test("aliases fit every provider, and no two tools share one", () => {
  const { pick, many } = random(1);
  const name = () =>
    pick(["a", "_", "builtin", "1"]) +
    many(3, () => pick(["a", "_", "__", "-", ".", "é", "😀", "b".repeat(29)])).join("");
  const owners = new Map();
  const claim = (tool) => {
    const [given, owner] = [alias(tool), JSON.stringify(tool)];
    assert.match(given, /^[A-Za-z_][A-Za-z0-9_-]{0,62}$/);
    assert.equal(owners.get(given) ?? owner, owner, given);
    owners.set(given, owner);
    return given;
  };
  // A built-in named after another tool's alias must not take it either.
  for (let round = 0; round < 50_000; round++) claim(builtin(claim({ connector: name(), name: name() })));
  assert.ok(owners.size > 20_000);
});
