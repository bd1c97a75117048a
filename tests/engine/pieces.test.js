// The engine starts as its core, and gains the extension when an administrator's function first needs it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { sized } from "../support/size.js";

const prelude = `
  import * as toolrank from "toolrank";
  const modules = [];
  WebAssembly.Instance = class extends WebAssembly.Instance {
    constructor(module, imports) {
      super(module, imports);
      modules.push("memory" in this.exports ? "core" : "extension");
    }
  };
  const { ada, policyWith, read, ruleOn, send } = await import(${JSON.stringify(import.meta.resolve("../support/sample.js"))});
  const [before, after] = [policyWith(), policyWith(ruleOn(send, "approval"))].map((document) => toolrank.compile(document));
  const access = after.for(ada);
  const store = toolrank.memoryStore();
  const installation = toolrank.openInstallation({ store });
  const guard = toolrank.createGuard({ loadPolicy: () => after.text, store, onError(error) { throw error; } });
  await guard.bind(ada, [read, send]);
  await guard.flush();`;

function run(conditions, expression) {
  const script = `${prelude}
    const result = await (${expression});
    console.log(JSON.stringify({ result, later: access.explain(send), modules }, (key, value) => (/At$/.test(key) ? 0 : value)));`;
  const flags = [`--conditions=${conditions}`, "--input-type=module", "--eval", script];
  return JSON.parse(execFileSync(process.execPath, flags, { encoding: "utf8" }));
}

const CASES = [
  ["toolrank.diff(before, after, { catalog: [read, send], playbooks: [] })", ["core"]],
  ["guard.run({ identity: ada, tool: send }, () => {}).then(({ status }) => status)", ["core"]],
  ...[
    "toolrank.lint(after, { catalog: [read] })",
    "toolrank.accessTable(after)",
    "toolrank.whoCanUse(after, send)",
    "toolrank.testPolicy(after, [{ identity: ada, tool: { connector: 'docs', name: 'send' }, expect: 'allow' }])",
    "toolrank.readPlaybooks([])",
    "toolrank.readCatalog({ version: 1, tools: [read] })",
    "toolrank.edit(after, [{ op: 'add_role', role: { id: 'guest' } }]).text",
    "toolrank.changesBetween(before, after)",
    "installation.replace(after.text, { by: 'bo' }).then(({ changes }) => changes)",
    "installation.catalog()",
    "installation.review([{ connector: 'docs', tool: 'read' }])",
    "installation.cleanUp()",
  ].map((administrative) => [administrative, ["core", "extension"]]),
];

// Unpacking the browsers' build is slow, so `npm test` compares only every fourth case with it.
for (const [index, [expression, modules]] of CASES.entries()) {
  test(`only the pieces that it needs are loaded: ${expression}`, () => {
    const inNode = run("node", expression);
    if (index % sized(4, 1) === 0) assert.deepEqual(run("browser", expression), inNode);
    assert.deepEqual(inNode.modules, modules);
  });
}
