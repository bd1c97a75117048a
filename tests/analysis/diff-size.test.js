// A short policy can change a great deal. The report stays small, and its counts stay exact.
import assert from "node:assert/strict";
import { test } from "node:test";
import { accessTable, compile, diff, testPolicy } from "toolrank";
import { everyone, forRole } from "./build.js";

const MOST_BYTES = 8 << 20;
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const long = (index) => `${index}`.padEnd(500, "x");

test("many system roles with long names on many connectors", () => {
  const connectors = many(6_000, (index) => ({ id: `c${index}` }));
  const roles = many(100, (index) => ({ id: long(index), system: true }));
  const result = diff(compile({ version: 1 }), compile({ version: 1, connectors, roles }));
  // Each connector opens to the system roles, and to anyone with a grant.
  assert.deepEqual([result.widens, result.certain, result.counts.widenings], [true, true, 12_000]);
  assert.equal(result.summary, "Access widens: 12000 widenings.");
  assert.ok(result.widenings.length > 0 && JSON.stringify(result).length < MOST_BYTES);
});

test("a flood of narrowings leaves room for the one widening", () => {
  const connectors = many(6_000, (index) => ({ id: long(index) }));
  const baseline = connectors.map(({ id }) => ({ connector: id, tool: "one" }));
  const before = compile({ version: 1, connectors, baseline });
  const result = diff(before, compile({ version: 1, connectors: [{ id: "new" }] }));
  assert.deepEqual(result.counts, {
    widenings: 1,
    narrowings: 12_000,
    blockedTools: 6_000,
    approvalTools: 0,
  });
  assert.equal(result.widenings[0].connector, "new");
  assert.ok(result.blockedTools.length < 6_000 && JSON.stringify(result).length < MOST_BYTES);
});

test("many tasks of a playbook with a long label", () => {
  const tasks = many(2_000, (index) => ({ id: `t${index}`, tools: [{ connector: "c", tool: "one" }] }));
  const playbooks = [{ id: "p", label: "x".repeat(100_000), tasks }];
  const sides = [[], [everyone("block", "c")]].map((rules) =>
    compile({ version: 1, connectors: [{ id: "c" }], rules }),
  );
  const { impact } = diff(...sides, { playbooks });
  assert.equal(impact.counts.blockedTasks, 2_000);
  assert.match(impact.summary, /^2000 playbook tasks will fail/);
  assert.ok(JSON.stringify(impact).length < MOST_BYTES);
});

test("roles that have the same rules are counted together and named in order", () => {
  const categories = many(7, (index) => `k${index}`);
  const connectors = many(20, (index) => ({
    id: `c${index}`,
    categories: [categories[index % 7], `own${index}`, `own${index + 3}`],
  }));
  const roles = many(700, (index) => ({ id: `r${index}` }));
  const ownOf = (index) => [categories[index % 7], `own${index % 23}`];
  const rules = roles.flatMap(({ id }, index) =>
    ownOf(index).map((category) => forRole(id, "allow", `#${category}`)),
  );
  const { widenings } = diff(
    compile({ version: 1, connectors, roles }),
    compile({ version: 1, connectors, roles, rules }),
  );
  assert.equal(widenings.length, 20);
  for (const [position, change] of widenings.entries()) {
    const expected = roles.filter((_, index) =>
      ownOf(index).some((own) => connectors[position].categories.includes(own)),
    );
    assert.deepEqual(
      [change.roleCount, change.roles],
      [expected.length, expected.slice(0, 100).map(({ id }) => id)],
    );
  }
});

test("a diff that runs out of steps says so, and says that it widens", () => {
  const connectors = many(3_000, (index) => ({ id: `c${index}` }));
  const conditions = many(3_000, (index) => ({
    id: `n${index}`,
    target: { category: "external" },
    decision: "block",
  }));
  const [before, after] = [[], conditions].map((list) =>
    compile({ version: 1, connectors, conditions: list }),
  );
  const tasks = many(9_000, (index) => ({ id: `t${index}`, tools: [{ connector: "c0", tool: "one" }] }));
  const playbooks = [{ id: "p", tasks }];
  const { widens, certain, complete, summary, impact } = diff(before, after, { playbooks });
  assert.deepEqual([widens, certain, complete], [true, false, false]);
  assert.match(summary, /reached its limit/);
  assert.ok(impact.counts.conditionalTasks > 0);
  assert.equal(impact.counts.blockedTasks + impact.counts.conditionalTasks, 9_000);
  assert.ok(JSON.stringify(accessTable(after).connectors).length < MOST_BYTES);
});

test("judging a witness against thousands of budgets counts towards the diff's steps", () => {
  const document = { version: 1, connectors: [{ id: "c" }], roles: [{ id: "admin", system: true }] };
  const budgets = many(2_000, (index) => ({
    id: `b${index}`,
    target: { connector: "c" },
    decision: "block",
    per: "person",
    seconds: 60,
    max: 5_000 + index,
  }));
  const result = diff(compile({ ...document, budgets }), compile(document));
  assert.deepEqual([result.widens, result.complete], [true, false]);
  // Each of these witnesses takes ten million comparisons to judge.
  assert.ok(result.widenings.filter(({ certain }) => certain).length <= 2);
});

test("the width of a made-up call counts towards the diff's steps", () => {
  const withMax = (max) => {
    const budget = { target: { connector: "c" }, decision: "block", per: "person", seconds: 60, max };
    const budgets = many(2_000, (index) => ({ ...budget, id: `b${index}`, sum: `/a${index}` }));
    return compile({ version: 1, connectors: [{ id: "c" }], budgets });
  };
  const { widens, complete, widenings } = diff(withMax(5), withMax(6));
  assert.deepEqual([widens, complete], [true, false]);
  // Judging one such call takes four million comparisons.
  assert.ok(widenings.length <= 15, `${widenings.length} calls were made up`);
});

test("thousands of failing policy tests are all reported, and the first are explained", () => {
  const tool = { connector: "c", name: "one" };
  const tests = many(3_000, () => ({ identity: { id: "ada" }, tool, expect: "allow" }));
  const condition = (index) => ({ id: `n${index}`, target: { connector: "c" }, decision: "block" });
  const explained = [0, 1_000].map((count) => {
    const policy = compile({ version: 1, connectors: [{ id: "c" }], conditions: many(count, condition) });
    const report = testPolicy(policy, tests);
    assert.deepEqual([report.failed, report.results.filter(({ passed }) => !passed).length], [3_000, 3_000]);
    assert.ok(report.results[0].explanation && JSON.stringify(report).length < MOST_BYTES);
    return report.results.filter(({ explanation }) => explanation).length;
  });
  assert.ok(explained[0] === 1_000 && explained[1] < 100, String(explained));
});

test("a table whose exceptions would not fit is refused, and names the limit", () => {
  const roles = many(100, (index) => ({ id: long(index), system: true }));
  const unless = roles.map(({ id }) => ({ role: id }));
  const conditions = [{ id: "n", target: { category: "external" }, decision: "block", unless }];
  const tableOf = (count) =>
    accessTable(
      compile({ version: 1, connectors: many(count, (index) => ({ id: `c${index}` })), roles, conditions }),
    );
  assert.equal(tableOf(10).connectors[9].otherExceptions.length, 100);
  assert.throws(() => tableOf(6_000), { code: "TOOL_POLICY_TOO_LARGE", message: /32 MiB/ });
});

test("a long pointer makes each step of the search count for more", () => {
  const connectors = many(60, (index) => ({ id: `c${index}` }));
  const isComplete = (key) => {
    const conditions = many(100, (index) => ({
      id: `n${index}`,
      target: { category: "external" },
      decision: "approval",
      unless: [{ arg: `/${key}`, max: 0 }],
    }));
    const document = { version: 1, connectors };
    return diff(compile({ ...document, conditions }), compile(document)).complete;
  };
  assert.deepEqual(["amount", "a".repeat(2_000)].map(isComplete), [true, false]);
});

test("a budget on a category is compared in full for each of thousands of connectors", () => {
  const connectors = many(8_000, (index) => ({ id: `c${index}` }));
  const budget = { id: "b", target: { category: "external" }, decision: "block", per: "person", seconds: 60 };
  const [before, after] = [3, 2].map((max) =>
    compile({ version: 1, connectors, budgets: [{ ...budget, max }] }),
  );
  const { widens, complete, counts } = diff(before, after);
  assert.deepEqual([widens, complete, counts.narrowings], [false, true, 8_000]);
});
