// What comes before the first decision, beside cedar-wasm: compiling, starting and downloading.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compile } from "toolrank";
import { root } from "../scripts/shell.js";
import { bytes, count, duration, measure, median, table, times } from "./harness.js";
import { decisionOf, policySet, question } from "./peers/cedar-policies.js";
import { browserBundle, BUDGETED, BUNDLE_BUDGET, gzipped } from "./support/bundle.js";
import { installPeers } from "./support/set-up.js";
import { against } from "./support/targets.js";
import { SIZES, workload } from "./workload.js";

await installPeers();
const { preparse } = await import("./peers/cedar-wasm.js");

const PROCESSES = 7;

/**
 * @param {import("./workload.js").Size} size
 * @returns {number[]} The median nanoseconds of toolrank and of Cedar.
 */
function firstDecision(size) {
  const { policy, people, tools } = workload(size);
  const [person, set] = [people[0], policySet(policy)];
  const [tool] = compile(policy).for(person).filter(tools);
  const categories = policy.connectors.find(({ id }) => id === tool.connector)?.categories ?? [];
  /** @param {object} input */
  const start = (input) =>
    JSON.parse(
      execFileSync(process.execPath, [join(root, "bench/support/first-decision.js")], {
        input: JSON.stringify(input),
        encoding: "utf8",
      }),
    );
  const runs = Array.from({ length: PROCESSES }, () => {
    const ours = start({ engine: "toolrank", text: JSON.stringify(policy), person, tool });
    const theirs = start({ engine: "cedar", text: set.text, question: question(person, tool, categories) });
    assert.equal(decisionOf(theirs.answer, set.marks), ours.answer.decision);
    return [ours.nanoseconds, theirs.nanoseconds];
  });
  return [0, 1].map((engine) => median(runs.map((run) => run[engine])));
}

const { policy } = workload(SIZES.large);
const [text, cedarText] = [JSON.stringify(policy), policySet(policy).text];
const compiling = await measure({
  text: () => compile(text),
  object: () => compile(policy),
  cedar: () => preparse("policy", cedarText),
});

/** @type {(work: string, pair: number[], target: number) => string[]} */
const row = (work, [ours, theirs], target) => [
  work,
  duration(ours),
  duration(theirs),
  ...against(theirs / ours, target),
];
const rules = count(policy.rules.length);
table(
  "Compiling and starting, with one Cedar policy for each rule",
  ["Work", "toolrank", "cedar-wasm", "Ratio", "Target", "Result"],
  [
    row(`compile ${rules} rules from text`, [compiling.text, compiling.cedar], 10),
    row(`compile ${rules} rules from an object`, [compiling.object, compiling.cedar], 10),
    ...[SIZES.small, SIZES.large].map((size) =>
      row(`import to first decision, ${count(size.rules)} rules`, firstDecision(size), 3),
    ),
  ],
);

const peers = join(root, "bench/peers");
const cedarWasm = readFileSync(join(peers, "node_modules/@cedar-policy/cedar-wasm/web/cedar_wasm_bg.wasm"));
const cedarGlue = `export { initSync, preparsePolicySet, statefulIsAuthorized } from "@cedar-policy/cedar-wasm/web";`;
const ours = gzipped(await browserBundle(BUDGETED, root));
const sizes = Object.entries({
  "toolrank: compile, createGuard and diff": ours,
  "cedar-wasm": gzipped(cedarWasm) + gzipped(await browserBundle(cedarGlue, peers)),
  CASL: gzipped(await browserBundle(`export { createMongoAbility } from "@casl/ability";`, peers)),
});
table(
  "A minified browser bundle, wasm included",
  ["Bundle", "Gzipped", "Ratio"],
  sizes.map(([name, size]) => [name, bytes(size), times(size / ours)]),
);
console.log(
  `\nTarget: ${bytes(BUNDLE_BUDGET)} at most, aim 140 KB: ${ours <= BUNDLE_BUDGET ? "met" : "MISSED"}`,
);
