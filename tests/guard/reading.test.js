import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { compile, createGuard, InputError, memoryStore, PolicyError } from "toolrank";
import { ada, builtin, builtins, policyWith, read, ruleOn, send } from "../support/sample.js";
import { scratch } from "../support/scratch.js";

let compiles = 0;
WebAssembly.Instance = class extends WebAssembly.Instance {
  get exports() {
    const real = super.exports;
    return { ...real, compiled_new: (...args) => (compiles++, real.compiled_new(...args)) };
  }
};

const tools = [read, builtin("clock"), builtin("fetch")];
const reasonOf = async (guard, tool = read) => (await guard.decide(ada, tool)).reason;

test("the policy is read at every decision, and compiled only when it has changed", async () => {
  const forms = [
    (same) => same,
    structuredClone,
    JSON.stringify,
    (document) => Buffer.from(JSON.stringify(document)),
  ];
  for (const form of forms) {
    const document = policyWith();
    let reads = 0;
    const guard = createGuard({ loadPolicy: async () => (reads++, form(document)) });
    compiles = 0;
    for (let round = 0; round < 5; round++) assert.equal(await reasonOf(guard), "role_allow");
    assert.deepEqual([reads, compiles], [5, 1]);
    document.rules.push(ruleOn(read, "block"));
    assert.equal(await reasonOf(guard), "global_block");
    assert.deepEqual(await guard.bind(ada, [read, send]), [send]);
    assert.deepEqual([reads, compiles], [7, 2]);
  }
});

test("every kind of change made in place is seen", async () => {
  const changes = [
    [(document) => (document.rules[0].decision = "block"), "role_block"],
    [(document) => document.rules.pop(), "connector_closed"],
    [(document) => delete document.rules, "connector_closed"],
    [(document) => (document.connectors[0].unreviewed = "block"), "unreviewed"],
    [(document) => (document.rules[0].target.tool = undefined), "policy_unavailable"],
    [(document) => (document.rules[0].target = { category: "docs" }), "policy_unavailable"],
  ];
  for (const [change, reason] of changes) {
    const document = policyWith();
    const guard = createGuard({ loadPolicy: () => document, onError() {} });
    assert.equal(await reasonOf(guard), "role_allow");
    change(document);
    assert.equal(await reasonOf(guard), reason);
  }
});

test("a frozen policy is trusted to stay the same only if all of it is frozen data", async () => {
  const { rules, ...rest } = policyWith();
  const [connectors, roles] = [rest.connectors, rest.roles].map((list) =>
    Object.freeze(list.map(Object.freeze)),
  );
  const frozenRules = Object.freeze([
    Object.freeze({
      ...rules[0],
      scope: Object.freeze({ role: "staff" }),
      target: Object.freeze({ connector: "docs" }),
    }),
  ]);
  let current = frozenRules;
  const shallow = Object.freeze({ version: 1, connectors, roles, rules });
  const computed = Object.freeze({
    version: 1,
    connectors,
    roles,
    get rules() {
      return current;
    },
  });
  const guards = [shallow, computed].map((document) => createGuard({ loadPolicy: () => document }));
  for (const guard of guards) assert.equal(await reasonOf(guard), "role_allow");
  rules.pop();
  current = [];
  for (const guard of guards) assert.equal(await reasonOf(guard), "connector_closed");
});

const failures = {
  throws: () => assert.fail("the source is down"),
  rejects: () => Promise.reject("the source is down"),
  "rejects with what cannot be printed": () => Promise.reject(Object.create(null)),
  hangs: () => new Promise(() => {}),
  "gives nothing": () => undefined,
  "gives null": async () => null,
  "gives an invalid policy": () => policyWith({}),
};
for (const [name, fail] of Object.entries(failures)) {
  test(`a read that ${name} blocks all but fixed built-ins, is reported, and is forgotten`, async () => {
    const errors = [];
    let source = policyWith;
    const guard = createGuard({
      loadPolicy: () => source(),
      builtins,
      timeoutMs: 20,
      onError: (error) => errors.push(error),
    });
    assert.deepEqual(await guard.bind(ada, tools), tools);
    source = fail;
    assert.deepEqual(await guard.bind(ada, tools), [builtin("clock")]);
    assert.equal(await reasonOf(guard), "policy_unavailable");
    assert.equal((await guard.run({ identity: ada, tool: read }, assert.fail)).reason, "policy_unavailable");
    assert.equal(errors.length, 3);
    assert.ok(errors.every((error) => error instanceof Error));
    source = policyWith;
    assert.deepEqual(await guard.bind(ada, tools), tools);
    assert.equal(errors.length, 3);
  });
}

test("a policy file cut short while running blocks, and then recovers", async () => {
  const folder = scratch();
  const [file, text] = [join(folder, "policy.json"), JSON.stringify(policyWith(ruleOn(send, "block")))];
  const errors = [];
  const guard = createGuard({
    loadPolicy: () => readFile(file, "utf8"),
    onError: (error) => errors.push(error),
  });
  for (const end of [0, 1, text.lastIndexOf(',{"scope"'), text.length - 1]) {
    writeFileSync(file, text);
    assert.deepEqual(await guard.bind(ada, [read, send]), [read]);
    writeFileSync(file, text.slice(0, end));
    assert.deepEqual(await guard.bind(ada, [read, send]), []);
    assert.ok(errors.pop() instanceof PolicyError);
  }
});

test("a slow read that ends after a newer one changes no later decision", async () => {
  let release;
  const reads = [new Promise((resolve) => (release = resolve))];
  const guard = createGuard({ loadPolicy: () => reads.pop() ?? policyWith(ruleOn(read, "block")) });
  const slow = reasonOf(guard);
  assert.equal(await reasonOf(guard), "global_block");
  release(policyWith());
  await slow;
  assert.equal(await reasonOf(guard), "global_block");
});

test("failures go to the console by default, and a broken hook changes nothing", async (t) => {
  const logged = t.mock.method(console, "error", () => {});
  assert.equal(await reasonOf(createGuard({ loadPolicy: failures.throws })), "policy_unavailable");
  assert.match(logged.mock.calls[0].arguments.join(" "), /the source is down/);
  for (const hook of [failures.throws, failures.rejects]) {
    assert.equal(await reasonOf(createGuard({ loadPolicy: () => "", onError: hook })), "policy_unavailable");
    assert.equal(
      await reasonOf(createGuard({ loadPolicy: () => policyWith(), onAudit: hook, onError: hook })),
      "role_allow",
    );
  }
});

test("each installation gets its own policy, however few stay compiled", async () => {
  const loadPolicy = (id) => policyWith(ruleOn({ connector: "docs", name: id }, "block"));
  const guard = createGuard({ loadPolicy, maxCachedPolicies: 2 });
  const all = ["a", "b", "c"].map((name) => ({ connector: "docs", name }));
  for (const blocked of [...all, ...all]) {
    assert.deepEqual(
      await guard.forInstallation(blocked.name).bind(ada, all),
      all.filter((tool) => tool !== blocked),
    );
  }
});

test("options that could widen access by mistake are refused", () => {
  const loadPolicy = policyWith;
  for (const options of [
    undefined,
    {},
    { loadPolicy: policyWith() },
    { loadPolicy, canAnwser: () => false },
    { loadPolicy, approvalTtlMs: NaN },
    { loadPolicy, timeoutMs: Infinity },
    { store: "policy.json" },
    { store: memoryStore(), installation: undefined },
    { store: memoryStore(), installation: "" },
  ]) {
    assert.throws(() => createGuard(options), InputError);
  }
  assert.throws(() => createGuard({ loadPolicy }).forInstallation(undefined), InputError);
});

test("a newcomer's slips give no access, and say what is wrong", async () => {
  const errors = [];
  const guard = createGuard({
    loadPolicy: () => policyWith(ruleOn(send, "approval")),
    onError: ({ message }) => errors.push(message),
  });
  assert.deepEqual(
    [
      await guard.bind({ id: 7 }, [read]),
      await guard.bind(ada, [{ name: "read" }]),
      await guard.bind({ id: "bo" }, [read]),
    ],
    [[], [], []],
  );
  assert.deepEqual(
    errors.map((message) => /identity|fromConnector/.exec(message)[0]),
    ["identity", "fromConnector"],
  );
  assert.throws(() => compile(compile(policyWith())), /compiled already/);
  assert.throws(() => compile(Promise.resolve("{}")), /Await it/);
  for (const options of [builtins, { builtin: builtins }])
    assert.throws(() => compile(policyWith(), options), /\{ builtins, floor \}/);
});
