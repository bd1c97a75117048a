import assert from "node:assert/strict";
import { test } from "node:test";
import { changesBetween, compile, edit, fingerprint } from "toolrank";
import { add, builtins, ref, rule, tool } from "./setup.js";

const TEXT = `{
  "$schema": "./policy.schema.json",
  "rules": [
    { "scope": { "role": "dev" }, "target": { "connector": "git" }, "decision": "allow" },

    {
      "note": "Hard to undo: \\"}], \\\\",
      "decision": "approval",
      "scope": "global",
      "target": {"tool":"merge", "connector":"git"}
    },
    { "scope": { "role": "ops" }, "target": { "category": "code" }, "decision": "allow" }
  ],
  "connectors": [{ "id": "git", "categories": ["code"] }, { "id": "docs", "label": "D\\u00f6cs" }],
  "roles": [{ "id": "dev" }, { "id": "ops" }, { "id": "root", "system": true }],
  "version": 1
}
`;
const before = compile(TEXT, { builtins });
const note = before.document.rules[1].note;
const edited = (...edits) => edit(before, edits);
const set = (tools, decision, more) => ({ op: "set_tools", tools, decision, ...more });
const decide = (policy, roles, name) => policy.for({ id: "ada", roles }).decide(tool(name)).decision;
const pin = (name, text) => ({ ...ref(name), fingerprint: fingerprint(tool(name, text)) });

test("a changed decision changes one word of the text", () => {
  assert.equal(edited(set([ref("merge")], "block")).text, TEXT.replace('"approval"', '"block"'));
  assert.equal(edited(set([ref("merge")], "approval")), before);
});

test("a new entry is one new line, in the file's own line ends and indent", () => {
  const line =
    ',\n    { "scope": "global", "target": { "connector": "git", "tool": "push" }, "decision": "block" }';
  const after = TEXT.replace("\n  ],", `${line}\n  ],`).replace(
    '"version": 1',
    '"version": 1,\n  "baseline": [\n    { "connector": "docs", "tool": "a" }\n  ]',
  );
  for (const saved of [
    (text) => text,
    (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
    (text) => text.replaceAll("  ", "\t").trimEnd(),
  ]) {
    const edits = [...add("push"), { op: "add_baseline", tools: [ref("a", "docs")] }];
    assert.equal(edit(compile(saved(TEXT)), edits).text, saved(after));
  }
  assert.equal(edit(edited(...add("push")), [{ op: "remove_rule", rule: rule("push") }]).text, TEXT);
});

test("a tool gets one value, and keeps its notes unless told otherwise", () => {
  const twice = edited({ op: "add_rule", rule: rule("merge", "block", { note: "Frozen" }) });
  const rulesAfter = (more) =>
    edit(twice, [set([ref("merge"), ref("merge")], "allow", more)]).document.rules.filter(
      ({ target }) => target.tool,
    );
  assert.deepEqual(rulesAfter({ note: undefined }), [rule("merge", "allow", { note: `${note}\nFrozen` })]);
  assert.deepEqual(rulesAfter({ note: "Fine" }), [rule("merge", "allow", { note: "Fine" })]);
  assert.deepEqual(rulesAfter({ note: "" }), [rule("merge", "allow")]);
  assert.equal(
    edited({ op: "add_rule", rule: rule("merge", "approval", { note: "More" }) }).document.rules[1].note,
    `${note}\nMore`,
  );
  assert.equal(
    edited({ op: "set_note", rule: rule("merge", "approval"), note: "New" }).document.rules[1].note,
    "New",
  );
  const reset = edited({ op: "reset_tools", tools: [ref("merge"), ref("never ruled")], discardNotes: true });
  assert.deepEqual(changesBetween(before, reset).removed.rules, [before.document.rules[1]]);
});

test("closing a connector leaves a person's other roles alone", () => {
  const closed = edited({ op: "close_connector", role: "dev", connector: "git" });
  assert.deepEqual([decide(closed, ["dev"], "a"), decide(closed, ["dev", "ops"], "a")], ["block", "allow"]);
  assert.equal(
    decide(edit(closed, [{ op: "open_connector", role: "dev", connector: "git" }]), ["dev"], "a"),
    "allow",
  );
});

test("a built-in is tightened and reset, and a retired one's rule can only go", () => {
  const web = [ref("web", "builtin")];
  const tight = edited(set(web, "block"));
  const verdict = (policy) =>
    policy.for({ id: "ada" }).decide({ connector: "builtin", name: "web" }).decision;
  assert.deepEqual(
    [verdict(tight), verdict(edit(tight, [{ op: "reset_tools", tools: web }]))],
    ["block", "allow"],
  );
  const retired = edit(compile(tight.text), add("push"));
  assert.equal(edit(retired, [{ op: "reset_tools", tools: web }]).text, edited(...add("push")).text);
});

test("settings change one by one", () => {
  const { connectors, roles } = edited(
    { op: "update_connector", id: "git", label: "Git", unreviewed: "block" },
    { op: "update_connector", id: "docs", label: "", categories: ["code", "text"] },
    { op: "update_role", id: "root", system: false },
    { op: "add_role", role: { id: "new" } },
    { op: "update_role", id: "new", label: "New", system: true },
  ).document;
  assert.deepEqual(connectors, [
    { id: "git", categories: ["code"], label: "Git", unreviewed: "block" },
    { id: "docs", categories: ["code", "text"] },
  ]);
  assert.deepEqual(roles.slice(2), [{ id: "root" }, { id: "new", label: "New", system: true }]);
});

test("a pin replaces the tool's earlier ones in place", () => {
  const pinned = edited({ op: "pin", pins: [pin("a", "1"), pin("b", "1"), pin("a", "2"), pin("a", "2")] });
  assert.deepEqual(pinned.document.pins, [pin("a", "1"), pin("b", "1"), pin("a", "2")]);
  assert.deepEqual(edit(pinned, [{ op: "pin", pins: [pin("a", "3")] }]).document.pins, [
    pin("a", "3"),
    pin("b", "1"),
  ]);
  assert.deepEqual(edit(pinned, [{ op: "unpin", tools: [ref("a")] }]).document.pins, [pin("b", "1")]);
});

test("cascade takes along exactly what depends on a connector or a role", () => {
  const full = edited(
    { op: "add_baseline", tools: [ref("a"), ref("a", "docs")] },
    { op: "pin", pins: [pin("a")] },
  );
  const { rules, baseline, pins } = edit(full, [
    { op: "remove_connector", id: "git", cascade: true },
  ]).document;
  assert.deepEqual({ rules, baseline, pins }, { rules: [], baseline: [ref("a", "docs")], pins: [] });
  const shared = edited(
    { op: "update_connector", id: "docs", categories: ["code"] },
    { op: "remove_connector", id: "git", cascade: true },
  );
  assert.deepEqual(shared.document.rules, before.document.rules.slice(2));
  assert.deepEqual(
    edited({ op: "remove_role", id: "dev", cascade: true }).document.rules,
    before.document.rules.slice(1),
  );
});

const forDev = (target, decision) => ({ op: "add_rule", rule: { scope: { role: "dev" }, target, decision } });
for (const [edits, code, path, message] of [
  [[forDev(ref("web", "builtin"), "block")], "ROLE_TOOL_UNSUPPORTED", "/0/rule/target/tool"],
  [[...add("a"), forDev({ connector: "git" }, "approval")], "ROLE_APPROVAL_UNSUPPORTED", "/1/rule/decision"],
  [[set([ref("a"), ref("write_file", "builtin")], "allow")], "BUILTIN_LOOSEN_UNSUPPORTED", "/0/tools/1"],
  [[set([ref("write_file", "builtin")], "block")], "BUILTIN_FIXED", "/0/tools/0"],
  [[set([ref("wbe", "builtin")], "block")], "UNKNOWN_REFERENCE", "/0/tools/0/tool", /Did you mean "web"/],
  [
    [{ op: "add_rule", rule: { ...rule("x"), target: ref("x", "builtin") } }],
    "UNKNOWN_REFERENCE",
    "/0/rule/target/tool",
  ],
  [[set([ref("a", "gti")], "block")], "UNKNOWN_REFERENCE", "/0/tools/0/connector", /Did you mean "git"/],
  [[{ op: "close_connector", role: "deb", connector: "git" }], "UNKNOWN_REFERENCE", "/0/role"],
  [[{ op: "close_connector", role: "ops", connector: "git" }], "INVALID", "/0", /stay open.*"code"/],
  [[{ op: "close_connector", role: "root", connector: "git" }], "INVALID", "/0", /system role/],
  [
    [forDev({ connector: "docs" }, "block"), { op: "open_connector", role: "dev", connector: "docs" }],
    "INVALID",
    "/1",
    /blocks/,
  ],
  [[{ op: "reset_tools", tools: [ref("merge")] }], "INVALID", "/0/tools/0", /Hard to undo.*discardNotes/],
  [[{ op: "remove_connector", id: "git" }], "UNKNOWN_REFERENCE", "/0", /\(3\).*cascade/],
  [[{ op: "remove_role", id: "dev" }], "UNKNOWN_REFERENCE", "/0", /cascade/],
  [[{ op: "remove_rule", rule: rule("merge", "block") }], "UNKNOWN_REFERENCE", "/0/rule"],
  [[{ op: "remove_baseline", tools: [ref("a")] }], "UNKNOWN_REFERENCE", "/0/tools/0"],
  [
    [
      { op: "close_connector", role: "dev", connector: "git" },
      { op: "update_connector", id: "git", categories: [] },
    ],
    "UNKNOWN_REFERENCE",
    "/rules/2/target/category",
  ],
  [[{ op: "add_connector", connector: { id: "git" } }], "INVALID", "/0/connector/id", /twice/],
  [[{ op: "add_baseline", tools: [ref("web", "builtin")] }], "INVALID", "/0/tools/0/connector"],
  [[{ op: "pin", pins: [{ ...ref("a"), fingerprint: "abc" }] }], "INVALID", "/0/pins/0/fingerprint"],
  [add(undefined, "allow"), "INVALID", "/0/rule/target/tool"],
  [[set([ref("a")], undefined)], "INVALID", "/0/decision", /missing/],
  [[set([ref("a")], "block", { notes: "x" })], "INVALID", "/0/notes"],
  [[{ op: "set_tool" }], "INVALID", "/0/op", /Did you mean "set_tools"/],
  ['[{"op":"unpin","tools":[],"tools":[]}]', "INVALID", "/0/tools", /repeated/],
  [{ op: "unpin", tools: [] }, "INVALID", "", /a list of edits/],
  [Array(10_001).fill({ op: "unpin", tools: [] }), "TOO_LARGE", ""],
]) {
  test(`refuses ${JSON.stringify(edits).slice(0, 110)}`, () => {
    assert.throws(
      () => edit(before, edits),
      (error) => {
        assert.deepEqual(
          [error.name, error.code, error.issues[0].path],
          ["PolicyError", `TOOL_POLICY_${code}`, path],
        );
        if (message) assert.match(error.issues[0].message, message);
        return true;
      },
    );
  });
}
