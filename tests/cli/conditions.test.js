// The commands of analysis, on a policy with conditions and under a floor.
import assert from "node:assert/strict";
import { test } from "node:test";
import { project } from "./project.js";

const [refund, send] = [
  { connector: "billing", tool: "refund" },
  { connector: "mail", tool: "send" },
];
const policy = {
  version: 1,
  connectors: [{ id: "billing" }, { id: "mail" }],
  roles: [{ id: "staff", system: true }, { id: "manager" }],
  labels: [{ id: "untrusted", targets: [{ connector: "mail", tool: "read" }] }],
  conditions: [
    {
      id: "large",
      target: refund,
      decision: "approval",
      unless: [{ arg: "/amount", max: 500 }],
      approvers: ["manager"],
    },
    {
      id: "no-leaks",
      target: send,
      decision: "approval",
      unless: [{ notAfter: "untrusted" }, { arg: "/to", from: ["person"] }],
    },
  ],
  budgets: [{ id: "rate", target: send, decision: "block", per: "person", seconds: 60, max: 1 }],
};
const ceiling = { id: "ceiling", target: refund, decision: "block", unless: [{ arg: "/amount", max: 900 }] };
const floor = { version: 1, conditions: [ceiling] };
const toolOf = ({ connector, tool }) => ({ connector, name: tool });
const read = { tool: { connector: "mail", name: "read" } };
const files = { "policy.json": policy, "floor.json": floor };
const words = (line, ...more) => [...line.split(" "), ...more];

test("explain says which value failed which test, and where the condition is", async () => {
  const { run } = project({ ...files, "args.json": '\uFEFF{ "amount": 950 }\r\n' });
  const explain = (...more) => run(words("explain billing refund --role staff", ...more));
  assert.match(
    (await explain("--args", '{"amount": 20}')).stdout,
    /^Allowed[^]*large does not apply\n +Passed: /,
  );
  const { stdout, code } = await explain("--args", "args.json", "--floor", "floor.json");
  assert.equal(code, 0);
  assert.match(stdout, /^Blocked.*\[condition\]/);
  assert.match(
    stdout,
    /policy\.json:\d+:5 +condition large applies: approval by manager\n +Failed: 950 in \/amount .*500/,
  );
  assert.match(stdout, /floor\.json:4:5 +condition ceiling applies: block\n +Failed: .*950.*900/);
  assert.match((await explain()).stdout, /^Needs approval[^]*Add --args/);
  const { decision, id } = JSON.parse((await explain("--args", '{"amount": "20"}', "--json")).stdout);
  assert.deepEqual([decision, id], ["approval", "large"]);
});

test("explain judges by the history, budgets included", async () => {
  const { run } = project({ ...files, "history.json": [read] });
  const explain = async (...more) =>
    (await run(words("explain mail send --role staff --args", '{"to":"bo@example.org"}', ...more))).stdout;
  assert.match(await explain("--history", "[]"), /^Allowed/);
  assert.match(
    await explain("--history", "history.json"),
    /^Needs approval[^]*mail\/read[^]*bo@example\.org/,
  );
  assert.match(await explain("--history", JSON.stringify([{ said: "To bo@example.org" }, read])), /^Allowed/);
  assert.match(
    await explain("--history", JSON.stringify([{ tool: toolOf(send) }])),
    /^Blocked[^]*budget rate applies/,
  );
  assert.match(await explain(), /^Blocked[^]*Add --history/);
});

test("a faulty call or floor is placed in its own text", async () => {
  const { run } = project({
    ...files,
    "history.json": [{ sayd: "Hello" }],
    "bad.json": { version: 1, conditions: [{ ...ceiling, decision: "allow" }] },
  });
  for (const [more, message] of [
    [["--args", "{amount: 5}"], /^--args:1:2: Not valid JSON/],
    [["--args", '{"amount": 5, "amount": 950}'], /^--args:.*repeat/],
    [["--args", "[5]"], /^--args:1:1: .*object/],
    [["--args", "amount=5"], /Give --args as JSON, or as a file/],
    [["--history", "history.json"], /^history\.json:3:5: .*"said"/],
    [["--floor", "bad.json"], /^bad\.json:10:7: /],
    [["--floor", "policy.json"], /looks like a policy, and not a floor/],
  ]) {
    const { code, stdout, stderr } = await run(words("explain billing refund", ...more));
    assert.deepEqual([code, stdout], [2, ""], more.join(" "));
    assert.match(stderr, message);
  }
});

test("policy tests take arguments and history, and run under the floor", async () => {
  const identity = { id: "ada", roles: ["staff"] };
  const tests = [
    { identity, tool: toolOf(refund), args: { amount: 500 }, expect: "allow" },
    {
      identity,
      tool: toolOf(send),
      args: { to: "a@example.org" },
      history: [read],
      expect: "approval",
      id: "no-leaks",
    },
    { identity, tool: toolOf(refund), args: { amount: 950 }, expect: "block", id: "ceiling" },
  ];
  const { run, write } = project({ ...files, "policy.test.json": tests });
  assert.deepEqual(await run("test --floor floor.json"), {
    code: 0,
    stdout: "3 passed, 0 failed.\n",
    stderr: "",
  });
  const { code, stdout } = await run("test");
  assert.equal(code, 1);
  assert.match(
    stdout,
    /Expected block by ceiling, got approval by large\.[^]*Failed: .*950[^]*2 passed, 1 failed/,
  );

  write("policy.test.json", [
    { ...tests[1], id: "large" },
    { identity, tool: toolOf(refund), expect: "approval" },
    { identity, tool: toolOf(send), args: {}, expect: "block" },
  ]);
  assert.match(
    (await run("test")).stdout,
    /got approval by no-leaks[^]*warning: .*"large".*"args"[^]*warning: .*"rate".*"history"[^]*2 passed, 1 failed/,
  );
});

test("a mistyped call in a test's history is pointed out", async () => {
  const after = (tool) => ({
    identity: { id: "ada", roles: ["staff"] },
    tool: toolOf(send),
    args: {},
    history: [{ tool }],
    expect: "allow",
  });
  const { run } = project({
    ...files,
    "catalog.json": { version: 1, tools: [toolOf(send), read.tool] },
    "policy.test.json": [
      after({ connector: "mail", name: "raed" }),
      after({ connector: "email", name: "read" }),
    ],
  });
  assert.match(
    (await run("test --catalog catalog.json")).stdout,
    /Did you mean "read"[^]*"email", which the policy does not know/,
  );
});

test("a grant that has ended opens nothing in a policy test", async () => {
  const withGrant = (expiresAt, expect) => ({
    identity: { id: "ada", grants: [{ ...refund, expiresAt }] },
    tool: toolOf(refund),
    args: { amount: 1 },
    expect,
  });
  const tests = [
    withGrant("2999-01-01T00:00Z", "allow"),
    withGrant("2020-01-01T00:00Z", "block"),
    withGrant("soon", "block"),
  ];
  assert.equal(
    (await project({ ...files, "policy.test.json": tests }).run("test")).stdout,
    "3 passed, 0 failed.\n",
  );
});

test("lint places a finding in the floor's own file", async () => {
  const inputSchema = { type: "object", properties: { amount: { type: "number" } } };
  const tools = [{ ...toolOf(refund), inputSchema }, toolOf(send), read.tool];
  const { run } = project({
    ...files,
    "catalog.json": { version: 1, tools },
    "floor.json": { version: 1, conditions: [{ ...ceiling, unless: [{ arg: "/amuont", max: 900 }] }] },
  });
  assert.deepEqual(await run("lint --catalog catalog.json"), {
    code: 0,
    stdout: "No findings.\n",
    stderr: "",
  });
  const { code, stdout } = await run("lint --catalog catalog.json --floor floor.json");
  assert.equal(code, 1);
  assert.match(stdout, /^floor\.json:13:11: warning: .*Did you mean "\/amount"\? \[unknown_argument\]/);
  const [{ file, line }] = JSON.parse(
    (await run("lint --catalog catalog.json --floor floor.json --json")).stdout,
  );
  assert.deepEqual([file, line], ["floor.json", 13]);
});

test("lint counts the findings that it leaves out", async () => {
  const rule = { scope: "global", target: refund, decision: "block" };
  const { run } = project({
    "policy.json": { ...policy, rules: Array(1_201).fill(rule), conditions: [], labels: [] },
  });
  assert.match((await run("lint")).stdout, /leaves out 200 more findings[^]*\n1200 warnings\./);
});
