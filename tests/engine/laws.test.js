import assert from "node:assert/strict";
import { test } from "node:test";
import { compile } from "toolrank";
import { random } from "../support/random.js";
import { sized } from "../support/size.js";
import { reference, referenceFingerprint } from "./reference.js";

const DECISIONS = ["allow", "approval", "block"];
const CONNECTORS = ["a", "a_b", "__proto__", "external"];
const ROLES = ["r", "s", "constructor", "a"];
const NAMES = ["x", "b_x", "fetch", "toString"];
const DESCRIPTIONS = ["Reads", "Reads, then deletes"];
const builtins = [
  { name: "x", decision: "approval" },
  { name: "fetch", decision: "allow", tightenable: true },
  { name: "b_x", decision: "approval", tightenable: true },
];
const tools = [...CONNECTORS, "builtin", "undeclared", ""].flatMap((connector) =>
  [...NAMES, "new", "*"]
    .map((name) => ({ connector, name }))
    .concat(DESCRIPTIONS.map((description) => ({ connector, name: "x", description }))),
);

const SEEDS = sized(75, 300);

function world(seed) {
  const { below, pick, some, many, shuffled } = random(seed);
  const connectors = CONNECTORS.map((id) => ({
    id,
    categories: some(["a", "c"]),
    unreviewed: pick(["allow", ...DECISIONS]),
  }));
  const categories = ["external", ...connectors.flatMap((connector) => connector.categories)];
  const toolRef = () => ({ connector: pick(CONNECTORS), tool: pick(NAMES) });
  const endingGrant = () => ({ ...toolRef(), expiresAt: pick([null, 1, 8e15]) });
  const group = () => (below(3) ? { connector: pick(CONNECTORS) } : { category: pick(categories) });
  const rule = (decision) =>
    pick([
      () => ({ scope: "global", target: toolRef(), decision: decision ?? pick(DECISIONS) }),
      () => ({
        scope: "global",
        target: group(),
        decision: decision ?? pick(["allow", "approval", ...DECISIONS]),
      }),
      () => ({ scope: { role: pick(ROLES) }, target: group(), decision: decision ?? "allow" }),
      () => ({
        scope: { role: pick(ROLES) },
        target: group(),
        decision: decision ?? pick(["allow", "block"]),
      }),
      () => ({
        scope: "global",
        target: { connector: "builtin", tool: pick(["fetch", "b_x", "retired"]) },
        decision: decision ?? pick(["approval", "block"]),
      }),
    ])();
  const document = {
    version: 1,
    connectors,
    roles: ROLES.map((id) => ({ id, system: below(6) === 0 })),
    baseline: many(2, toolRef),
    rules: many(14, () => rule()),
    pins: many(3, () => ({
      ...toolRef(),
      fingerprint: referenceFingerprint({ description: pick(DESCRIPTIONS) }),
    })),
  };
  const people = Array.from({ length: 8 }, () => ({
    id: below(20) ? "ada" : "",
    roles: shuffled(some([...ROLES, ...ROLES, "undeclared"])),
    grants: pick([
      undefined,
      null,
      [],
      many(4, toolRef),
      many(4, endingGrant),
      [toolRef(), { connector: "a" }],
    ]),
  }));
  return { document, people, rule, some, shuffled, policy: compile(document, { builtins }) };
}

/** Checks a law on each seeded world. The law gives a check for one person and one tool. */
function law(name, prepare) {
  test(name, () => {
    for (let seed = 0; seed < SEEDS; seed++) {
      const made = world(seed);
      const check = prepare(made);
      for (const person of made.people) {
        const access = made.policy.for(person);
        for (const tool of tools) {
          try {
            check(access.decide(tool), person, tool, access);
          } catch (cause) {
            throw new Error(`Seed ${seed}: ${JSON.stringify({ person, tool })}`, { cause });
          }
        }
      }
    }
  });
}

const reached = new Set();
law("the engine agrees with the reference model", ({ document }) => (verdict, person, tool) => {
  assert.deepEqual(verdict, reference(document, builtins, person, tool));
  reached.add(`${verdict.decision} ${verdict.reason}`);
});

test("the seeded worlds reach every row of the table that a readable policy without conditions has", () => {
  assert.equal(reached.size, 18, [...reached].join(", "));
});

law("order never matters", ({ document, shuffled }) => {
  const lists = ["connectors", "roles", "baseline", "rules", "pins"].map((list) => [
    list,
    shuffled(document[list]),
  ]);
  const other = compile({ version: 1, ...Object.fromEntries(lists) }, { builtins });
  return ({ decision, reason }, person, tool) => {
    const moved = other.for({ ...person, roles: person.roles.toReversed() }).decide(tool);
    assert.deepEqual([moved.decision, moved.reason], [decision, reason]);
  };
});

law("a global block is final", ({ document, some, shuffled }) => {
  const targets = some(CONNECTORS).map((connector, index) =>
    index ? { connector, tool: "x" } : { connector },
  );
  const blocks = targets.map((target) => ({ scope: "global", target, decision: "block" }));
  const other = compile({ ...document, rules: shuffled([...document.rules, ...blocks]) }, { builtins });
  return ({ decision }, person, tool) => {
    const covered = targets.some(
      ({ connector, tool: name = tool.name }) => connector === tool.connector && name === tool.name,
    );
    assert.equal(other.for(person).decide(tool).decision, covered ? "block" : decision);
  };
});

law("adding a block never widens", ({ document, rule }) => {
  const other = compile({ ...document, rules: [...document.rules, rule("block")] }, { builtins });
  return ({ decision }, person, tool) =>
    assert.ok([decision, "block"].includes(other.for(person).decide(tool).decision));
});

law("filter, decide and explain agree", () => (verdict, _, tool, access) => {
  assert.equal(access.filter([tool]).includes(tool), verdict.decision !== "block");
  const { decision, reason, rule, matches } = access.explain(tool);
  assert.deepEqual({ decision, reason, rule }, verdict);
  const winners = matches.filter(({ outcome }) => outcome === "decided");
  assert.deepEqual(winners, rule === null ? [] : [matches[0]]);
  assert.equal(winners[0]?.index ?? null, rule);
});

test("a tool that was not discovered is never returned", () => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const { policy, document, people, some, shuffled } = world(seed);
    for (const person of people) {
      const discovered = shuffled(some(tools));
      const wanted = discovered.filter(
        (tool) => reference(document, builtins, person, tool).decision !== "block",
      );
      const found = policy.for(person).filter(discovered);
      assert.equal(found.length, wanted.length);
      assert.ok(found.every((tool, index) => tool === wanted[index]));
    }
  }
});
