import assert from "node:assert/strict";
import { test } from "node:test";
import { accessTable, diff, lint, readBuiltins, readCatalog, readPlaybooks, testPolicy } from "toolrank";
import { everyone, policyWith, refusal, toolsOf } from "./build.js";

const policy = policyWith([everyone("block", "approvals aprove")]);
const tools = toolsOf("approvals", "approve");
const tests = [{ identity: { id: "ada" }, tool: tools[0], expect: "block" }];

test("options that would be ignored are refused", () => {
  const calls = [
    (options) => lint(policy, options),
    (options) => accessTable(policy, options),
    (options) => diff(policy, policy, options),
    (options) => testPolicy(policy, tests, options),
    (options) => readCatalog({ tools }, options),
  ];
  for (const call of calls) {
    assert.throws(() => call({ catalogue: tools }), refusal("/catalogue", /Unknown option/));
    assert.throws(() => call({ tools }), refusal("/tools", /Unknown option/));
    for (const bare of [tools, "approvals"])
      assert.throws(() => call(bare), refusal("", /Give the options as \{/));
  }
  assert.throws(() => diff(policy, policy, { playbook: [] }), refusal("/playbook", /catalog, playbooks/));
});

test("every file can be given as the bytes that readFile gives", () => {
  const readers = [
    [readCatalog, { version: 1, tools }],
    [readPlaybooks, [{ id: "café", tasks: [] }]],
    [readBuiltins, [{ name: "fetch", decision: "allow" }]],
    [(input) => testPolicy(policy, input), tests],
  ];
  for (const [read, data] of readers) {
    const text = `\uFEFF${JSON.stringify(data)}\r\n`;
    assert.deepEqual(read(Buffer.from(text)), read(data));
    assert.throws(() => read(Buffer.from(text, "utf16le")), refusal("", /not UTF-8/));
  }
});

test("a saved catalog's tools are not moved to another connector", () => {
  assert.throws(() => readCatalog({ version: 1, tools }, { connector: "ci" }), refusal("", /saved catalog/));
  assert.equal(readCatalog({ tools }, { connector: "ci" }).tools[0].connector, "ci");
});
