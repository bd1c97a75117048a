// The guard digests arguments outside the engine. A fingerprint is the engine's digest of the same form.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { fingerprint } from "toolrank";
import { random } from "../support/random.js";
import { read } from "../support/sample.js";
import { setUp } from "./setup.js";

const KEYS = [
  "a",
  "B",
  "b",
  "",
  "9",
  "10",
  "01",
  "-1",
  "é",
  "😀",
  "\uffff",
  '"',
  "\n",
  "__proto__",
  "toJSON",
];
const SCALARS = [
  null,
  true,
  0,
  -0,
  1e21,
  1e-7,
  0.1,
  -5,
  "",
  "plain",
  '"\\\0\u001f\u007f\u2028',
  "😀",
  "\\ud800",
];

function valueFrom(chance, depth = 0) {
  const { below, pick, some, many, shuffled } = chance;
  const inner = () => valueFrom(chance, depth + 1);
  if (depth > 3 || below(3) === 0) return pick(SCALARS);
  if (below(2) === 0) return many(4, inner);
  const keys = some(below(4) === 0 ? KEYS : KEYS.slice(0, 4));
  return Object.fromEntries(shuffled(keys).map((key) => [key, inner()]));
}

async function digestOf(args) {
  const { run, events } = setUp();
  await run({ tool: read, args });
  return events[0].argsDigest;
}

test("the digest of any arguments is the one that the engine gives for the same data", async () => {
  const { run, events } = setUp();
  for (let seed = 0; seed < 1_000; seed++) {
    const args = { inputSchema: { value: valueFrom(random(seed)) } };
    await run({ tool: read, args });
    assert.equal(`v1:${events.at(-1).argsDigest}`, fingerprint(args), `seed ${seed}`);
  }
});

test("keys are sorted as text, also where they are numbers", async () => {
  const wanted = createHash("sha256").update('[{"10":1,"9":2,"a":3},{"a":1,"b":2},{"a":2,"c":1}]');
  assert.equal(
    await digestOf([
      { a: 3, 9: 2, 10: 1 },
      { b: 2, a: 1 },
      { c: 1, a: 2 },
    ]),
    wanted.digest("hex"),
  );
});

test("arguments with half of a surrogate pair have no digest, so no approval can cover another half", async () => {
  for (const args of [{ to: "\ud800" }, { "\udc00": 1 }, { list: [{ a: 1 }, { a: "\ud83d" }] }])
    assert.equal(await digestOf(args), null);
});

test("a plain call that ran does not speak for a later one that has a rejection, or a new policy", async () => {
  const { guard, run, attempt, setRules } = setUp();
  const { approvalId } = await run({ callId: "one" });
  await guard.reject(approvalId, { by: "lee" });
  setRules();
  assert.equal(await attempt(), "done");
  assert.equal(await attempt({ callId: "one" }), "approval_rejected");
  assert.equal(await attempt({ approvalId }), "approval_rejected");
  assert.equal(await attempt({ identity: { id: "bo" } }), "connector_closed");
  setRules({ scope: "global", target: { connector: "docs" }, decision: "block" });
  assert.equal(await attempt(), "global_block");
});

test("many small objects with a large number as their key take little room", async () => {
  const text = `{"rows":[${'{"1000":1,"__proto__":2},'.repeat(20_000)}0]}`;
  const { guard, request } = setUp();
  const call = request({ tool: read, args: JSON.parse(text) });
  const before = process.memoryUsage().heapUsed;
  const { value } = await guard.run(call, (copy) => copy);
  // With room for every number up to its key, each would take 12 KB.
  assert.ok(process.memoryUsage().heapUsed - before < 100e6);
  assert.equal(JSON.stringify(value), text);
});
