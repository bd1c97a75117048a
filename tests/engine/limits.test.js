import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { compile } from "toolrank";
import { ada, policyWith, ruleOn, thrownBy } from "../support/sample.js";
import { sized } from "../support/size.js";

const tool = (index) => ({ connector: "docs", name: `tool_${index}` });

let memory;
WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(module, imports) {
    super(module, imports);
    memory = this.exports.memory;
  }
};

test("wasm memory grows in few steps, since V8 collects garbage at each", () => {
  const sizes = new Set();
  for (let index = 0; index < 2_000; index++) {
    compile(policyWith(ruleOn(tool(index), "block")));
    sizes.add(memory.buffer.byteLength);
  }
  assert.ok(sizes.size > 1 && sizes.size < 10, [...sizes].join());
});

test("16 MB and 100,000 rules are within the limits", () => {
  const rules = Array.from({ length: 100_000 }, (_, index) => ({
    ...ruleOn(tool(index), "block"),
    note: "n".repeat(90),
  }));
  const document = policyWith();
  document.rules = document.rules.concat(rules);
  const policy = compile(document);
  assert.ok(policy.text.length > 16 << 20);
  assert.deepEqual(policy.for(ada).decide(tool(99_999)), {
    decision: "block",
    reason: "global_block",
    rule: 100_000,
  });
});

test("the last connector, role and rule of very long lists keep their own verdicts", () => {
  const length = sized(70_000, 200_000);
  const [last, beforeLast] = [length - 1, length - 2];
  const ids = Array.from({ length }, (_, index) => ({ id: `${index}` }));
  const rules = ids.map(({ id }) => ({ scope: { role: id }, target: { connector: id }, decision: "allow" }));
  const access = compile({ version: 1, connectors: ids, roles: ids, rules }).for({
    id: "ada",
    roles: [`${last}`],
  });
  assert.equal(access.decide({ connector: `${last}`, name: "x" }).rule, last);
  assert.equal(access.decide({ connector: `${beforeLast}`, name: "x" }).reason, "connector_closed");
});

test("a document full of unknown names gives an issue for each", () => {
  const connectors = Array.from({ length: 5_000 }, (_, index) => ({ id: `connector_${index}` }));
  const baseline = Array.from({ length: 50_000 }, (_, index) => ({
    connector: `conector_${index}`,
    tool: "x",
  }));
  const { issues, message } = thrownBy(() => compile({ version: 1, connectors, baseline }));
  assert.equal(issues.length, 50_000);
  assert.match(issues[0].message, /Did you mean "connector_0"/);
  assert.ok(message.length < 1000);
});

const pastLimits = {
  "long text": () => " ".repeat(200 << 20),
  "long text in few characters": () => `{"version":1,"$schema":"${"€".repeat(12 << 20)}"}`,
  "long bytes": () => new Uint8Array(600 << 20),
  "many values": () => `[${"0,".repeat(5e6)}0]`,
  "many small objects": () => `[${'{"":0},'.repeat(4e6)}0]`,
  "deep text": () => "[".repeat(1e6),
  "a deep object": () => Array.from({ length: 1e5 }).reduce((inner) => ({ inner }), {}),
  "a cycle": () => ((document) => Object.assign(document, { rules: [document] }))({ version: 1 }),
  "an object that repeats itself": () => Array.from({ length: 60 }).reduce((inner) => [inner, inner], 0),
  "one long string, many times": () => ({ version: 1, roles: Array(1e4).fill({ id: "r".repeat(1 << 20) }) }),
  "a vast sparse list": () => ({ version: 1, rules: Array(2 ** 32 - 1) }),
  "a long list": () => ({ version: 1, roles: Array(250_001).fill({}) }),
  "many categories": () => ({ version: 1, connectors: [{ id: "a", categories: Array(1001).fill("c") }] }),
};
for (const [name, make] of Object.entries(pastLimits)) {
  test(`${name} is refused under a memory cap`, () => {
    const script = `
      import { compile } from "toolrank";
      try { compile((${make})()); } catch (error) { console.log(error.code); }`;
    // 4,096 wasm pages are 256 MiB.
    const flags = ["--max-old-space-size=384", "--wasm-max-mem-pages=4096", "--input-type=module"];
    assert.equal(
      execFileSync(process.execPath, [...flags, "--eval", script], { encoding: "utf8" }),
      "TOOL_POLICY_TOO_LARGE\n",
    );
  });
}
