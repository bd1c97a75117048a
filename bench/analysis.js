// Diff, lint and the access table, at a large installation's size and well past it.
import assert from "node:assert/strict";
import { accessTable, compile, diff, lint } from "toolrank";
import { duration, measure, table, times } from "./harness.js";
import { SIZES, workload } from "./workload.js";

/** @import { Policy, PolicyDocument, Rule, Tool } from "toolrank" */

/**
 * Reads every cell, since the table works out a connector's cells only when they are read.
 * @param {Policy} policy
 * @param {Tool[]} catalog
 * @returns {number} How many pairs of a role and a tool are allowed.
 */
function readWholeTable(policy, catalog) {
  let allowed = 0;
  for (const { cells, tools } of accessTable(policy, { catalog }).connectors) {
    for (const { standing } of cells) {
      for (const { decisions } of tools) if (decisions[standing] === "allow") allowed++;
    }
  }
  return allowed;
}

/**
 * @param {PolicyDocument} document
 * @param {Tool[]} catalog
 * @param {Rule} rule The edit.
 */
function editCases(document, catalog, rule) {
  const before = compile(document);
  const edited = { ...document, rules: [...(document.rules ?? []), rule] };
  const [text, after] = [JSON.stringify(edited), compile(edited)];
  assert.ok(diff(before, after).narrows, "The edit must change something.");
  return {
    "compile text + diff, one rule added": () => diff(before, compile(text), { catalog }),
    "compile object + diff, one rule added": () => diff(before, compile(edited), { catalog }),
    "diff alone": () => diff(before, after, { catalog }),
    lint: () => lint(before, { catalog }),
  };
}

/** @type {(connector: string) => Rule} */
const blockOn = (connector) => ({ scope: "global", target: { connector }, decision: "block" });

/** @param {import("./workload.js").Size} size */
function measureSize(size) {
  const { policy: document, tools } = workload(size);
  const policy = compile(document);
  const open = accessTable(policy).connectors.find(({ otherTools }) => otherTools.open === "allow");
  const cases = editCases(document, tools, blockOn(open?.id ?? ""));
  return measure(
    { ...cases, "access table, every cell read": () => readWholeTable(policy, tools) },
    { rounds: 7 },
  );
}

const large = await measureSize({ ...SIZES.large, schemaBytes: 2_000 });
const tenfold = await measureSize({ connectors: 2_000, tools: 50_000, roles: 50, rules: 40_000 });
table(
  "Analysis with a catalog and 50 roles",
  ["", "4,000 rules, 5,000 tools, 200 connectors", "Ten times each", "Growth"],
  /** @type {(keyof typeof large)[]} */ (Object.keys(large)).map((name) => [
    name,
    duration(large[name]),
    duration(tenfold[name]),
    times(tenfold[name] / large[name]),
  ]),
);

// Every role reaches every connector, so any loop over both would take 25 million steps.
const wide = workload({ connectors: 5_000, tools: 50_000, roles: 5_000, rules: 95_000 });
for (const { id } of wide.policy.roles) {
  wide.policy.rules.push({ scope: { role: id }, target: { category: "external" }, decision: "allow" });
}
const policy = compile(wide.policy);
const open = accessTable(policy).connectors.find(({ otherTools }) => otherTools.open === "allow");
const empty = compile({ version: 1 });
const widest = await measure(
  {
    ...editCases(wide.policy, wide.tools, blockOn(open?.id ?? "")),
    "diff against an empty policy": () => diff(empty, policy, { catalog: wide.tools }),
    "access table, one connector read": () =>
      accessTable(policy, { catalog: wide.tools }).connectors[0]?.cells,
  },
  { rounds: 3 },
);
table(
  "Analysis with 5,000 roles allowed on external, 5,000 connectors, 50,000 tools and 100,000 rules",
  ["", "Time"],
  Object.entries(widest).map(([name, time]) => [name, duration(time)]),
);
