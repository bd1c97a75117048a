// The guard on its own memory, with a policy that is read again at every call.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { compile, createGuard } from "toolrank";
import { count, duration, measure, table, times } from "./harness.js";
import { reparsed, SIZES, workload } from "./workload.js";

const args = { title: "Quarterly report", labels: ["finance", "draft"], body: "Figures follow. ".repeat(20) };
const execute = () => "done";

for (const size of [SIZES.small, SIZES.large]) {
  const { policy, people, tools } = workload({ ...size, schemaBytes: 1_000 });
  const [identity, text] = [people[0], JSON.stringify(policy)];
  const access = compile(text).for(identity);
  const [allowed, risky] = ["allow", "approval"].map((decision) => {
    const found = tools.find((tool) => access.decide(tool).decision === decision);
    assert.ok(found);
    return found;
  });
  // Equal copies take turns, as from a database, and copying them is not timed.
  const [texts, objects] = [
    [reparsed(text), reparsed(text)],
    [policy, reparsed(policy)],
  ];
  let reads = 0;
  const sources = {
    "The same text": () => text,
    "Equal text": () => texts[reads++ % 2],
    "The same object": () => policy,
    "An equal object": () => objects[reads++ % 2],
  };

  /** @type {[string, number][][]} */
  const columns = [];
  for (const loadPolicy of Object.values(sources)) {
    const guard = createGuard({ loadPolicy, onError: assert.ifError });
    const approveAndRun = async () => {
      const request = { identity, tool: risky, args };
      const asked = await guard.run(request, execute);
      assert.ok(asked.status === "pending");
      await guard.approve(asked.approvalId, { by: identity.id });
      assert.equal((await guard.run({ ...request, approvalId: asked.approvalId }, execute)).status, "done");
    };
    assert.equal((await guard.run({ identity, tool: allowed, args }, execute)).status, "done");
    const cases = {
      decide: () => guard.decide(identity, allowed),
      bind: () => guard.bind(identity, tools),
      "run, allowed": () => guard.run({ identity, tool: allowed, args }, execute),
      "ask, approve and run": approveAndRun,
    };
    columns.push(Object.entries(await measure(cases, { rounds: 5, roundMs: 30 })));
    await guard.flush();
  }
  table(
    `${count(size.tools)} tools and ${count(size.rules)} rules, by what loadPolicy gives`,
    ["Work", ...Object.keys(sources)],
    columns[0].map(([work], index) => [work, ...columns.map((column) => duration(column[index][1]))]),
  );
}

// No guard can do less than to serialise the arguments, hash them and serialise an event.
const open =
  '{ "version": 1, "connectors": [{ "id": "docs" }], "roles": [{ "id": "staff", "system": true }] }';
const guard = createGuard({ loadPolicy: () => open, onError: assert.ifError });
const call = { identity: { id: "ada", roles: ["staff"] }, tool: { connector: "docs", name: "write" } };
assert.equal((await guard.run({ ...call, args }, execute)).status, "done");
const [event] = await guard.activity();
const INPUTS = {
  "A short text": args,
  "A long text": { ...args, body: "Figures follow. ".repeat(65_536) },
  "Rows of five fields": {
    rows: Array.from({ length: 10_000 }, (_, id) => ({
      name: `Row ${id}`,
      id,
      tags: ["a", "b"],
      paid: true,
      price: id / 7,
    })),
  },
};
const { identity, tool } = call;
const rows = [];
let calls = 0;
for (const [name, given] of Object.entries(INPUTS)) {
  const { plain, named, least } = await measure({
    plain: () => guard.run({ identity, tool, args: given }, execute),
    named: () => guard.run({ identity, tool, args: given, callId: `call-${calls++}` }, execute),
    least: async () => JSON.stringify({ ...event, argsDigest: hash("sha256", JSON.stringify(given)) }),
  });
  const size = count(JSON.stringify(given).length);
  rows.push([
    name,
    size,
    duration(least),
    ...[plain, named].flatMap((time) => [duration(time), times(time / least)]),
  ]);
}
table(
  "An allowed call over the least work (target 1.5x)",
  ["Arguments", "Characters", "Least work", "run", "Ratio", "With a callId", "Ratio"],
  rows,
);
