// Analysis against `decide`, asked about every set of roles, every kind of grant and every tool.
import assert from "node:assert/strict";
import { test } from "node:test";
import { accessTable, compile, diff, lint, whoCanUse } from "toolrank";
import { sized } from "../support/size.js";
import { compileValid, definitionWith, everyDecision, PEOPLE, strictness, TOOLS, worlds } from "./worlds.js";

const ROUNDS = Number(process.env.ROUNDS ?? sized(240, 1_500));

function concerns(change, person, tool) {
  const hasTool = change.tools.some(({ name }) => name === tool.name) || change.otherTools !== null;
  const hasPerson =
    !change.audience.startsWith("role") || change.roles.some((role) => person.roles.includes(role));
  return change.connector === tool.connector && hasTool && hasPerson;
}

function checkChange(before, after, change, direction) {
  const { identity, tool, fingerprint } = change.witness;
  assert.ok(identity.roles.length <= 2 && identity.grants.length <= 1);
  const real = { ...(fingerprint && definitionWith(fingerprint)), ...tool };
  assert.deepEqual(before.for(identity).decide(real), change.witness.before);
  assert.deepEqual(after.for(identity).decide(real), change.witness.after);
  assert.equal(
    Math.sign(strictness(change.witness.after.decision) - strictness(change.witness.before.decision)),
    direction,
  );
  assert.ok(change.causes.length > 0);
  for (const { side, rule } of change.causes) {
    assert.ok(rule === null || { before, after }[side].document.rules[rule]);
  }

  const others = change.otherTools === null ? [] : [{ name: "never named", ...change.otherTools }];
  for (const entry of [...change.tools, ...others]) {
    const listed = { connector: change.connector, name: entry.name, ...definitionWith(entry.fingerprint) };
    const grants = identity.grants.map(({ connector }) => ({ connector, tool: entry.name }));
    const decisions = [before, after].map(
      (policy) => policy.for({ ...identity, grants }).decide(listed).decision,
    );
    assert.deepEqual(decisions, [entry.before, entry.after]);
    assert.equal(Math.sign(strictness(entry.after) - strictness(entry.before)), direction);
  }
}

test("diff finds exactly the changes that brute force does, and each witness replays", () => {
  const seen = new Set();
  for (let seed = 1; seed <= ROUNDS; seed++) {
    const random = worlds(seed);
    const first = random.world();
    const before = compileValid(first);
    const after = compileValid(seed % 10 === 0 ? random.world() : random.edited(first));
    const catalog = seed % 2 ? random.catalog() : undefined;
    const result = diff(before, after, { catalog });
    const [earlier, later] = [everyDecision(before), everyDecision(after)];
    const found = new Set();
    PEOPLE.forEach((person, row) =>
      TOOLS.forEach((tool, column) => {
        const direction = Math.sign(strictness(later[row][column]) - strictness(earlier[row][column]));
        if (direction === 0) return;
        found.add(direction);
        const changes = direction < 0 ? result.widenings : result.narrowings;
        if (!changes.some((change) => concerns(change, person, tool))) {
          assert.fail(`Seed ${seed} misses ${JSON.stringify({ roles: person.roles, tool })}`);
        }
      }),
    );
    assert.deepEqual([result.widens, result.narrows], [found.has(-1), found.has(1)], `seed ${seed}`);
    for (const change of result.widenings) checkChange(before, after, change, -1);
    for (const change of result.narrowings) checkChange(before, after, change, 1);
    for (const { audience, witness, byPin } of result.widenings)
      seen.add(`${audience} ${witness.identity.roles.length}`).add(`pin ${byPin}`);
    seen.add(`widens ${result.widens}`);

    for (const tool of catalog ?? []) {
      const shifts = PEOPLE.map((person) =>
        [before, after].map((policy) => policy.for(person).decide(tool).decision).join(" "),
      );
      const isIn = (list) =>
        list.some(({ connector, name }) => connector === tool.connector && name === tool.name);
      assert.equal(
        isIn(result.blockedTools),
        shifts.some((shift) => /^a\w+ block/.test(shift)),
        `seed ${seed}`,
      );
      assert.equal(isIn(result.approvalTools), shifts.includes("allow approval"), `seed ${seed}`);
    }
  }
  const kinds =
    "access 0,access 1,everyone 0,pin false,pin true,role 1,role_with_access 1,role_with_access 2,widens false,widens true";
  assert.deepEqual([...seen].sort(), kinds.split(","));
});

test("dead rules can go, alone, in part or together, and lint misses none", () => {
  const codes = new Set();
  for (let seed = 1; seed <= ROUNDS / 3; seed++) {
    const random = worlds(seed);
    const world = random.world();
    const policy = compileValid(world);
    const { document, builtins } = world;
    const without = (indexes) =>
      compile(
        { ...document, rules: document.rules.filter((_, index) => !indexes.includes(index)) },
        { builtins },
      );
    const expected = everyDecision(policy).join();
    const canGo = (indexes) => everyDecision(without(indexes)).join() === expected;
    const findings = lint(policy).filter(({ dead }) => dead);
    const dead = [...new Set(findings.map(({ rule }) => rule))];
    for (const { code } of findings) codes.add(code);

    for (const part of [
      dead,
      ...dead.map((index) => [index]),
      dead.filter(() => random.below(2)),
      dead.filter(() => random.below(2)),
    ]) {
      assert.ok(canGo(part), `Seed ${seed}: removing ${part} changes a decision`);
    }
    // A rule that could go and is not called dead must depend on one that is.
    document.rules.forEach((_, index) => {
      if (dead.includes(index) || !canGo([index])) return;
      const subsets = [
        dead,
        ...dead.map((other) => [other]),
        ...dead.map((other) => dead.filter((kept) => kept !== other)),
      ];
      assert.ok(
        subsets.some((part) => !canGo([...part, index])),
        `Seed ${seed}: rule ${index} is dead too`,
      );
    });
  }
  for (const code of [
    "allow_under_approval",
    "conflicting_rule",
    "global_allow",
    "overridden_rule",
    "redundant_rule",
    "repeated_rule",
    "undeclared_builtin",
  ]) {
    assert.ok(codes.has(code), code);
  }
});

test("the table, who can use a tool, and closed connectors agree with decide", () => {
  for (let seed = 1; seed <= ROUNDS / 3; seed++) {
    const random = worlds(seed);
    const policy = compileValid(random.world());
    const catalog = random.catalog();
    const decide = (roles, tool) => policy.for({ id: "p", roles }).decide(tool);
    const table = accessTable(policy, { catalog });

    for (const tool of catalog) {
      const row = table.connectors.find(({ id }) => id === tool.connector);
      const { decisions } = row.tools.find(({ name }) => name === tool.name);
      assert.equal(decisions.closed, decide([], tool).decision);
      for (const { role, standing, counts } of row.cells) {
        assert.equal(decisions[standing], decide([role], tool).decision);
        assert.equal(row.otherTools[standing], decide([role], { connector: row.id, name: "later" }).decision);
        const allowed = catalog.filter(
          (other) => other.connector === row.id && decide([role], other).decision === "allow",
        );
        assert.equal(counts.allow, allowed.length);
      }

      const users = whoCanUse(policy, tool);
      const opening = users.roles.map(({ role }) => role);
      for (const { roles } of PEOPLE) {
        const isOpened = users.everyone.decision !== "block" || roles.some((role) => opening.includes(role));
        const isBlocked = users.blockedRoles.some(({ role }) => roles.includes(role));
        assert.equal(isOpened && !isBlocked, decide(roles, tool).decision !== "block");
      }
    }

    const closed = policy.document.connectors.flatMap(({ id }, index) => {
      const isOpen = ({ roles }) =>
        TOOLS.some((tool) => tool.connector === id && decide(roles, tool).decision !== "block");
      return PEOPLE.some(isOpen) ? [] : `/connectors/${index}`;
    });
    const reported = lint(policy).filter(({ code }) => code === "closed_connector");
    assert.deepEqual(reported.map(({ path }) => path).sort(), closed);
  }
});
