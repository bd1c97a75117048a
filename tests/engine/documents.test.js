import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import Ajv from "ajv";
import * as toolrank from "toolrank";
import { runCases } from "../support/cases.js";
import { ada, policyWith, read, ruleOn, send, thrownBy } from "../support/sample.js";

const { compile, createGuard, InputError, PolicyError } = toolrank;
const cases = JSON.parse(readFileSync(new URL("../cases.json", import.meta.url), "utf8"));
const refusal = (source) => {
  const error = thrownBy(() => compile(source));
  assert.ok(error instanceof PolicyError, error);
  return error;
};

const everyField = () => ({
  $schema: "policy.schema.json",
  version: 1,
  connectors: [{ id: "docs", label: "Docs", categories: ["text"], unreviewed: "block" }],
  roles: [{ id: "staff", label: "Staff", system: false }],
  baseline: [{ connector: "docs", tool: "read" }],
  rules: [
    { scope: { role: "staff" }, target: { category: "text" }, decision: "allow", note: "Why" },
    ruleOn(send, "block"),
  ],
  pins: [{ connector: "docs", tool: "read", fingerprint: toolrank.fingerprint(read) }],
});

/** Each property of `everyField`, in a fresh copy that the caller may spoil. */
function* properties(path = []) {
  const at = (document) => path.reduce((value, key) => value[key], document);
  const value = at(everyField());
  if (typeof value !== "object") return;
  for (const key of Object.keys(value)) {
    const document = everyField();
    yield { document, parent: at(document), key, pointer: `/${[...path, key].join("/")}` };
    yield* properties([...path, key]);
  }
}

test("the worked cases hold through the package", async () => {
  const { ran, failures } = await runCases(toolrank, cases);
  assert.deepEqual(failures, []);
  assert.ok(ran > 150);
});

test("a PolicyError is a real error with a status, a code and issues", () => {
  const error = refusal(policyWith({ ...ruleOn(read, "block"), target: { connector: "dcos" } }));
  assert.ok(error instanceof Error);
  assert.deepEqual(
    [error.name, error.status, error.code],
    ["PolicyError", 400, "TOOL_POLICY_UNKNOWN_REFERENCE"],
  );
  assert.deepEqual(Object.keys(error.issues[0]), ["code", "path", "message"]);
  assert.match(error.message, /\/rules\/1\/target\/connector: .*"dcos".*Did you mean "docs"\?/);
});

test("a misspelt key, anywhere, is an error with its path and the right spelling", () => {
  for (const { document, parent, key, pointer } of properties()) {
    if (Array.isArray(parent)) continue;
    parent[`${key}s`] = parent[key];
    const [issue] = refusal(document).issues;
    assert.deepEqual([issue.code, issue.path], ["TOOL_POLICY_INVALID", `${pointer}s`]);
    assert.ok(issue.message.includes(`Did you mean "${key}"?`), issue.message);
  }
});

test("no value that JSON would drop or change is read as absent", () => {
  class Target {
    get tool() {
      return "read";
    }
  }
  for (const value of [
    null,
    undefined,
    NaN,
    () => "read",
    Symbol("read"),
    1n,
    new Date(0),
    new Set(),
    new Target(),
  ]) {
    for (const { document, parent, key, pointer } of properties()) {
      parent[key] = value;
      if (value === undefined && ["$schema", "label", "note"].includes(key)) {
        assert.equal(compile(document).for(ada).decide(send).reason, "global_block");
      } else {
        const [issue] = refusal(document).issues;
        assert.deepEqual([issue.code, issue.path], ["TOOL_POLICY_INVALID", pointer]);
      }
    }
  }
});

test("an empty, null or missing list never widens access", () => {
  const outsider = { id: "bo" };
  for (const none of [[], null, undefined]) {
    assert.deepEqual(
      compile(policyWith())
        .for({ ...outsider, roles: none, grants: none })
        .filter([read]),
      [],
    );
    assert.deepEqual(compile(policyWith()).for(ada).filter(none), []);
    assert.deepEqual(
      compile({ version: 1 }, { builtins: none })
        .for(ada)
        .filter([{ connector: "builtin", name: "clock" }]),
      [],
    );
  }
  for (const lists of [{}, { rules: [] }, { baseline: [] }, { roles: [], pins: [] }]) {
    const policy = compile({ version: 1, connectors: [{ id: "docs", categories: [] }], ...lists });
    assert.equal(policy.for(ada).decide(read).reason, "connector_closed");
  }
});

test("text loads as editors save it", () => {
  const text = JSON.stringify(policyWith(ruleOn(send, "block")), null, "\t");
  const saved = [
    text,
    `\uFEFF${text}`,
    `${text.replaceAll("\n", "\r\n")}\r\n`,
    text.replace('"version": 1', '"version": 1.0'),
  ];
  for (const source of [...saved, ...saved.map((form) => Buffer.from(form))]) {
    const policy = compile(source);
    assert.deepEqual(policy.for(ada).filter([read, send]), [read]);
    assert.deepEqual(policy.document, JSON.parse(text));
  }
});

test("text that is not JSON gives the line, the column and the cause", () => {
  const utf16 = Buffer.from('\uFEFF{"version":1}', "utf16le");
  for (const [source, message] of [
    ['{\r\n  "version": 1,\r\n}', /line 3, column 1: trailing comma/],
    ['{\n  "é😀": 1 x', /line 2, column 11:/],
    ['{\n  // why\n  "version": 1\n}', /line 2, column 3.*no comments/],
    ["{ “version”: 1 }", /column 3.*straight double quotes/],
    ['{\u00a0"version": 1 }', /no-break space/],
    ['{ "version": 1', /ends early/],
    [" \n", /empty/],
    ['```json\n{ "version": 1 }\n```', /Markdown fence/],
    ['{\n<<<<<<< HEAD\n"version": 1\n}', /line 2.*merge conflict/],
    ["version: 1", /not YAML/],
    ["./policy.json", /name of a file/],
    ['{ "version": "1" }', /without quotes/],
    [utf16, /UTF-8/],
    [utf16.toString(), /UTF-16/],
    ['{"version":1,"roles":[{"id":"\ud800"}]}', /surrogate/],
  ]) {
    assert.match(refusal(source).message, message);
  }
});

test("every proper prefix of a policy is refused", () => {
  const text = JSON.stringify(everyField());
  for (let end = 0; end < text.length; end++)
    assert.equal(refusal(text.slice(0, end)).code, "TOOL_POLICY_INVALID");
});

test("outside text stays text in a message", () => {
  const hostile = "\u001b[2J\u202e\n\u009b";
  const error = refusal({
    version: 1,
    [hostile]: 1,
    rules: [{ ...ruleOn(read, "block"), target: { connector: hostile } }],
  });
  assert.equal(error.issues.length, 2);
  assert.doesNotMatch(error.message, /\p{C}/u);
});

test("a name holds 512 UTF-16 units, in a policy and in a tool alike", () => {
  for (const longest of ["a".repeat(512), "é".repeat(512), "😀".repeat(256)]) {
    const tool = { connector: "docs", name: longest };
    const access = compile(policyWith(ruleOn(tool, "approval"))).for(ada);
    assert.equal(access.decide(tool).decision, "approval");
    const longer = { ...tool, name: `${longest}a` };
    assert.equal(access.decide(longer).reason, "tool_invalid");
    assert.equal(refusal(policyWith(ruleOn(longer, "block"))).issues[0].path, "/rules/1/target/tool");
  }
});

test("plain objects of any origin load, and the policy keeps its own copy", () => {
  const document = policyWith();
  for (const source of [
    runInNewContext(`(${JSON.stringify(document)})`),
    Object.assign(Object.create(null), document),
  ]) {
    assert.equal(compile(source).for(ada).decide(read).decision, "allow");
  }
  const policy = compile(document);
  document.rules.push(ruleOn(read, "block"));
  assert.equal(policy.for(ada).decide(read).decision, "allow");
  assert.throws(() => policy.document.rules.pop(), TypeError);
  assert.equal(refusal(JSON.parse('{"version":1,"__proto__":{"rules":[]}}')).issues[0].path, "/__proto__");
});

test("invalid or repeated built-ins make compile and createGuard throw", () => {
  const clock = { name: "clock", decision: "allow" };
  for (const [builtins, path] of [
    [[clock, clock], "/builtins/1/name"],
    [[{ ...clock, decision: "ask" }], "/builtins/0/decision"],
    [[{ ...clock, tightenible: true }], "/builtins/0/tightenible"],
    [[{ ...clock, rememberable: "no" }], "/builtins/0/rememberable"],
    [[{ ...clock, name: "*" }], "/builtins/0/name"],
    [clock, "/builtins"],
  ]) {
    for (const make of [
      () => compile({ version: 1 }, { builtins }),
      () => createGuard({ loadPolicy: policyWith, builtins }),
    ]) {
      const error = thrownBy(make);
      assert.ok(error instanceof InputError);
      assert.equal(error.issues[0].path, path);
    }
  }
});

test("the JSON Schema accepts what the engine accepts, and catches wrong shapes", () => {
  const accepts = new Ajv({ validateFormats: false }).compile(
    createRequire(import.meta.url)("toolrank/policy.schema.json"),
  );
  for (const policy of [
    { version: 1 },
    everyField(),
    ...cases.groups.flatMap((group) => group.policy ?? []),
  ]) {
    assert.ok(accepts(policy), JSON.stringify(accepts.errors));
  }
  for (const { document, parent, key, pointer } of properties()) {
    const kept = parent[key];
    parent[key] = null;
    assert.ok(!accepts(document), pointer);
    Object.assign(parent, { [key]: kept, extra: 1 });
    assert.equal(accepts(document), Array.isArray(parent), pointer);
  }
  assert.ok(!accepts({ version: 2 }));
});
