// The diff of conditions and budgets against `explain`, asked about every person and many calls.
import assert from "node:assert/strict";
import { test } from "node:test";
import { accessTable, diff, whoCanUse } from "toolrank";
import { sized } from "../support/size.js";
import { CALLED, callWorlds, compiled, PEOPLE, THEMES } from "./call-worlds.js";

const ROUNDS = Number(process.env.ROUNDS ?? sized(8, 40));
const APPROVERS = ["the asker", [], ["r"], ["s"]];

/** The ways in which a call gets to run: unasked, or with each kind of approver's answer. */
function waysToRun(access, tool, call) {
  const { decision } = access.decide(tool, call);
  if (decision !== "approval") return [false, ...APPROVERS].map(() => decision === "allow");
  const demands = (access.explain(tool, call).conditions ?? []).filter((one) => one.applies && one.approvers);
  const satisfies = (who, { approvers }) =>
    who !== "the asker" && (approvers === "others" || approvers.some((role) => who.includes(role)));
  return [false, ...APPROVERS.map((who) => demands.every((demand) => satisfies(who, demand)))];
}

function directions(accesses, tool, call) {
  const [before, after] = accesses.map((access) => waysToRun(access, tool, call));
  const exceeds = (one, other) => one.some((way, index) => way && !other[index]);
  return { widenings: exceeds(after, before), narrowings: exceeds(before, after) };
}

/** What the connector `a` shares with someone, worked out from the document. */
function shared(policy, { roles }) {
  const explanation = policy.for({ id: "p", roles }).explain(CALLED[1]);
  const isHeld = explanation.conditions?.some(({ kind, applies }) => kind === "condition" && applies);
  return explanation.ranked.decision === "allow" && !isHeld
    ? (policy.document.connectors[0].shares ?? [])
    : [];
}

function checkWitness(policies, list, { witness, kind, shares }, context) {
  const accesses = policies.map((policy) => policy.for(witness.identity));
  const verdicts = accesses.map((access) => access.decide(witness.tool, witness.call));
  assert.deepEqual(verdicts, [witness.before, witness.after], context);
  if (kind !== "shares") return assert.ok(directions(accesses, witness.tool, witness.call)[list], context);
  const [fewer, more] = (list === "widenings" ? policies : policies.toReversed()).map((policy) =>
    shared(policy, witness.identity),
  );
  assert.ok(
    shares.length > 0 && shares.every((share) => more.includes(share) && !fewer.includes(share)),
    context,
  );
}

for (const [name, theme] of Object.entries(THEMES)) {
  test(`${name}: diff misses nothing that brute force finds, and each witness replays`, () => {
    const seen = new Set();
    for (let seed = 1; seed <= ROUNDS * (name === "roles" ? 20 : 1); seed++) {
      const random = callWorlds(seed, theme);
      const first = random.world();
      const policies = [first, random.edited(first)].map(compiled);
      const result = diff(...policies);
      seen.add(result.widens);
      for (const list of ["widenings", "narrowings"]) {
        for (const change of result[list]) {
          const context = `Seed ${seed}: ${JSON.stringify(change)}`;
          if (change.certain) checkWitness(policies, list, change, context);
          else assert.ok(theme.budget || name === "shapes", context);
        }
      }
      const reports = (list, matches) =>
        result[list].some((change) => change.connector === "a" && matches(change));
      for (const person of PEOPLE) {
        const accesses = policies.map((policy) => policy.for(person));
        for (const tool of CALLED) {
          const hasTool = ({ tools, otherTools }) =>
            otherTools || tools.some((one) => one.name === tool.name);
          const unreported = ["widenings", "narrowings"].filter((list) => !reports(list, hasTool));
          for (const call of unreported.length > 0 ? theme.calls : []) {
            const found = directions(accesses, tool, { history: [], ...call });
            const missed = unreported.find((list) => found[list]);
            if (missed)
              assert.fail(`Seed ${seed} misses ${missed}: ${JSON.stringify({ person, tool, call })}`);
          }
        }
        const [before, after] = policies.map((policy) => shared(policy, person));
        for (const [list, more, fewer] of [
          ["widenings", after, before],
          ["narrowings", before, after],
        ]) {
          for (const share of more.filter((one) => !fewer.includes(one))) {
            assert.ok(
              reports(list, ({ shares }) => shares.includes(share)),
              `Seed ${seed} misses ${share} in ${list}`,
            );
          }
        }
      }
    }
    assert.equal(seen.size, 2);
  });
}

test("the table and whoCanUse give what each role's list of tools shows", () => {
  for (let seed = 1; seed <= ROUNDS * 10; seed++) {
    // With role tests alone, every call gets what the list shows.
    const policy = compiled(callWorlds(seed, THEMES.roles).world());
    const [row] = accessTable(policy, { catalog: CALLED }).connectors;
    for (const { role, standing, counts } of row.cells) {
      const expected = { allow: 0, approval: 0, block: 0 };
      for (const [index, tool] of CALLED.entries()) {
        const { decision } = policy.for({ id: "p", roles: [role] }).decide(tool);
        const { exceptions, decisions } = row.tools[index];
        assert.equal(exceptions?.find((one) => one.role === role)?.decision ?? decisions[standing], decision);
        assert.equal(
          whoCanUse(policy, tool).roles.find((one) => one.role === role)?.verdict.decision ?? "block",
          decision,
        );
        expected[decision]++;
      }
      assert.deepEqual(counts, expected);
    }
  }
});
