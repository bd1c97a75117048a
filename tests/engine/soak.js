// Prints the megabytes in use, on the heap and in wasm, after each tenth of a scenario.
import assert from "node:assert/strict";
import { compile, createGuard } from "toolrank";
import { ada, policyWith, read, ruleOn } from "../support/sample.js";

const tools = Array.from({ length: 100 }, (_, index) => ({ connector: "docs", name: `tool_${index}` }));
const base = JSON.stringify(
  policyWith(...tools.map((tool) => ruleOn(tool, "approval")), ruleOn(read, "block")),
);
/** A policy of its own for each step. */
const text = (step) => base.replace('"read"', `"read_${step}"`);

const scenarios = {
  // 10,000 replacements and 10 million decisions.
  "decisions and replacements"() {
    let current;
    const guard = createGuard({ loadPolicy: () => current, auditRetention: 1000 });
    const thousand = Array.from({ length: 10 }, () => tools).flat();
    return async (step) => {
      current = text(step);
      assert.equal((await guard.bind(ada, thousand)).length, 1000);
    };
  },
  "dropped compiles"() {
    const kept = compile(base).for(ada);
    return (step) => {
      compile(text(step));
      // A long-lived policy is evicted along the way, and must keep working.
      if (step % 1000 === 0) assert.equal(kept.explain(read).reason, "global_block");
    };
  },
  "endless names and role sets"() {
    const roles = Array.from({ length: 200 }, (_, index) => ({ id: `r${index}` }));
    const policy = compile({ ...policyWith(), roles: [{ id: "staff" }, ...roles] });
    const access = policy.for(ada);
    return (step) => {
      for (let index = 0; index < 40; index++) {
        const tool = { connector: "docs", name: `${step}_${index}`.padEnd(200, "x") };
        assert.equal(access.decide(tool).decision, "allow");
        const roles = [`r${step % 200}`, `r${Math.floor(step / 200)}`, `r${index}`];
        assert.equal(policy.for({ id: "bo", roles }).decide(tool).decision, "block");
      }
    };
  },
  "refused policies": () => (step) => assert.throws(() => compile(text(step).replace('"block"', '"deny"'))),
};

const work = scenarios[process.argv[2]]();
const megabytes = [];
let most = 0;
for (let step = 1; step <= 10_000; step++) {
  const working = work(step);
  if (working) await working;
  if (step % 100 !== 0) continue;
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  most = Math.max(most, (heapUsed + external) / 2 ** 20);
  if (step % 1000 === 0) megabytes.push(Math.round(most));
}
console.log(JSON.stringify(megabytes));
