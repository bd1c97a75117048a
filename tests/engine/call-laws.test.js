import assert from "node:assert/strict";
import { test } from "node:test";
import { compile } from "toolrank";
import { sized } from "../support/size.js";
import { builtins, callWorld, tools } from "./call-worlds.js";
import { referenceCall, strictness } from "./reference-calls.js";

/** Checks a law on each seeded world. The law gives a check for one call. */
function law(name, prepare, seeds = sized(20, 100)) {
  test(name, () => {
    for (let seed = 0; seed < seeds; seed++) {
      const world = callWorld(seed);
      const { document, floor } = world;
      const compiled = (changed, itsFloor = floor) => compile(changed, { builtins, floor: itsFloor });
      const [policy, check] = [compiled(document), prepare({ ...world, compiled })];
      for (let round = 0; round < 8; round++) {
        const [person, call] = [world.person(), world.call()];
        const access = policy.for(person);
        for (const tool of tools) {
          try {
            check({ verdict: access.decide(tool, call), person, tool, call, access });
          } catch (cause) {
            throw new Error(`Seed ${seed}: ${JSON.stringify({ person, tool, call })}`, { cause });
          }
        }
      }
    }
  });
}

const named = ({ id, kind, floor }) => ({ id, kind, floor });
const reached = new Set();

law(
  "decide, explain and filter agree with the reference model",
  ({ document, floor }) =>
    ({ verdict, person, tool, call, access }) => {
      const wanted = referenceCall(document, builtins, person, tool, { ...call, floor });
      assert.deepEqual(verdict, wanted.verdict);
      assert.equal(access.filter([tool]).length, wanted.hidden ? 0 : 1);

      const {
        decision,
        reason,
        rule,
        id,
        floor: isFloor,
        ranked,
        conditions = [],
      } = access.explain(tool, call);
      assert.deepEqual(
        { decision, reason, rule, id, floor: isFloor },
        { id: undefined, floor: undefined, ...verdict },
      );
      if (ranked.decision === "block") return;
      assert.deepEqual(conditions.filter(({ applies }) => applies).map(named), wanted.applied.map(named));

      if (id !== undefined) reached.add(`${decision} by ${isFloor ? "the floor's " : ""}${reason}`);
      for (const { test: written, passed } of conditions.flatMap(({ tests }) => tests)) {
        const kinds = Object.keys(written).filter((key) => key !== "arg");
        if (kinds.length === 1) reached.add(`${kinds[0]} ${passed}`);
      }
    },
  400,
);

test("the seeded worlds reach each verdict, and pass and fail each kind of test by itself", () => {
  assert.equal(reached.size, 8 + 2 * 11, [...reached].join(", "));
});

law("order never matters, even to which condition is named", ({ document, floor, shuffled, compiled }) => {
  const reordered = (lists) => ({
    ...lists,
    labels: shuffled(lists.labels),
    budgets: shuffled(lists.budgets),
    conditions: shuffled(lists.conditions).map((entry) =>
      Object.assign({}, entry, entry.unless && { unless: shuffled(entry.unless) }),
    ),
  });
  const other = compiled(reordered(document), reordered(floor));
  return ({ verdict, person, tool, call }) => assert.deepEqual(other.for(person).decide(tool, call), verdict);
});

law("adding a condition or a budget never loosens a call", ({ document, condition, budget, compiled }) => {
  const others = [
    compiled({ ...document, conditions: [...document.conditions, condition()] }),
    compiled({ ...document, budgets: [...document.budgets, budget()] }),
  ];
  return ({ verdict, person, tool, call }) => {
    for (const other of others)
      assert.ok(strictness(other.for(person).decide(tool, call)) >= strictness(verdict));
  };
});

law(
  "what is unknown is judged at least as strictly as anything known",
  () =>
    ({ verdict, tool, call, access }) => {
      for (const less of [undefined, { args: call.args }, { history: call.history }]) {
        assert.ok(strictness(access.decide(tool, less)) >= strictness(verdict));
      }
    },
);

law("a hidden tool is blocked for every call", () => ({ verdict, tool, access }) => {
  assert.ok(access.filter([tool]).length === 1 || verdict.decision === "block");
});

law("no policy gives less strictness than the floor does alone", ({ document, compiled }) => {
  const connectors = document.connectors.map(({ id }) => ({ id }));
  const open = compiled({ version: 1, connectors, roles: [{ id: "anyone", system: true }] });
  return ({ verdict, person, tool, call }) => {
    const byFloor = open.for({ ...person, roles: [...person.roles, "anyone"] }).decide(tool, call);
    assert.ok(strictness(verdict) >= strictness(byFloor));
  };
});
