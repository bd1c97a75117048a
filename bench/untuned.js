// One request on inputs that suit no cache, beside CASL building its ability and filtering.
import assert from "node:assert/strict";
import { compile, fingerprint } from "toolrank";
import { count, duration, measure, report, table, times } from "./harness.js";
import { installPeers } from "./support/set-up.js";
import { reparsed, seeded, SIZES, workload } from "./workload.js";

/** @import { Document, McpTool, Person, Size } from "./workload.js" */
/** @typedef {{ policy: number, person: Person, tools: McpTool[] }} Request */

await installPeers();
const { casl } = await import("./peers/casl.js");

const { pick, shuffle } = seeded(3);
const ROUNDS = { rounds: 5, roundMs: 30 };

/**
 * @param {Document[]} documents
 * @param {() => Request} setup
 * @returns {Promise<string[]>}
 */
async function compare(documents, setup) {
  const policies = documents.map((document) => compile(document));
  const peers = documents.map((document) => casl(document).built);
  /** @param {Request} request */
  const ours = ({ policy, person, tools }) => policies[policy].for(person).filter(tools);
  /** @param {Request} request */
  const theirs = ({ policy, person, tools }) => peers[policy].request(person, tools);
  // Checking also takes each policy past its first request, which has its own row.
  for (let turn = 0; turn < Math.max(5, 4 * documents.length); turn++) {
    const request = setup();
    const [left, right] = [ours(request), theirs(request)];
    assert.ok(left.length === right.length && left.every((tool, index) => tool === right[index]));
  }
  return cells(await measure({ ours: { setup, run: ours }, theirs: { setup, run: theirs } }, ROUNDS));
}

/** @type {(time: { ours: number, theirs: number }) => string[]} */
const cells = ({ ours, theirs }) => [duration(ours), duration(theirs), times(theirs / ours)];

/**
 * @param {Size} size
 * @param {(tools: McpTool[]) => McpTool[]} [arrive] How the tools reach each request.
 * @returns {Promise<string[]>}
 */
function requests(size, arrive = (tools) => tools) {
  const { policy, people, tools } = workload(size);
  return compare([policy], () => ({ policy: 0, person: reparsed(pick(people)), tools: arrive(tools) }));
}

/** @type {(size: Size, alive: number) => Promise<string[]>} */
function manyPolicies(size, alive) {
  const loads = Array.from({ length: alive }, (_, seed) => workload({ ...size, seed: seed + 1, people: 4 }));
  let turn = 0;
  return compare(
    loads.map(({ policy }) => policy),
    () => {
      const policy = turn++ % alive;
      return { policy, person: pick(loads[policy].people), tools: loads[policy].tools };
    },
  );
}

/**
 * Both start from the policy's text. CASL's side parses it and resolves its rules, and checks nothing.
 * @type {(size: Size) => Promise<string[]>}
 */
async function firstRequest(size) {
  const { policy, people, tools } = workload(size);
  const text = JSON.stringify(policy);
  const ours = () => compile(text).for(pick(people)).filter(tools);
  const theirs = () => casl(JSON.parse(text)).built.request(pick(people), tools);
  return cells(await measure({ ours, theirs }, ROUNDS));
}

/** @type {(size: Size) => Promise<string[]>} */
async function shuffledDecisions(size) {
  const { policy, people, tools } = workload(size);
  const [compiled, peer] = [compile(policy), casl(policy).cached];
  const turns = people.map((person) => ({ person, access: compiled.for(person), tools: shuffle(tools) }));
  const answers = tools.map(() => /** @type {import("toolrank").Decision} */ ("block"));
  const ours = () => {
    for (const { access, tools: asked } of turns)
      for (let index = 0; index < asked.length; index++)
        answers[index] = access.decide(asked[index]).decision;
  };
  const theirs = () => turns.forEach((turn) => peer.decideEach(turn.person, turn.tools, answers));
  return cells(await measure({ ours, theirs }, { ...ROUNDS, per: turns.length * tools.length }));
}

table(
  "One decision, in random order, beside CASL with a cached ability",
  ["Input", "toolrank", "CASL", "Ratio"],
  [
    [`${count(SIZES.small.tools)} tools`, ...(await shuffledDecisions(SIZES.small))],
    [`${count(SIZES.large.tools)} tools`, ...(await shuffledDecisions(SIZES.large))],
  ],
);

for (const size of [SIZES.small, SIZES.large]) {
  const small = size === SIZES.small;
  const [alive, grants] = small ? [1_000, 50] : [20, 1_000];
  const manyRoles = { ...size, roles: 400, rolesEach: 200, rules: small ? 400 : size.rules };
  table(
    `One request, ${count(size.tools)} tools`,
    ["Input", "toolrank", "CASL", "Ratio"],
    [
      ["the same tool objects", ...(await requests(size))],
      ["tools parsed afresh from JSON", ...(await requests(size, reparsed))],
      ["tools shuffled afresh", ...(await requests(size, shuffle))],
      ["tools with 4 KB schemas", ...(await requests({ ...size, schemaBytes: 4_000 }))],
      ["20,000 people of 50 roles", ...(await requests({ ...size, roles: 50, people: 20_000 }))],
      ["people with 200 roles", ...(await requests(manyRoles))],
      [`people with ${count(grants)} grants`, ...(await requests({ ...size, grantsEach: grants }))],
      [`${count(alive)} policies in turn`, ...(await manyPolicies(size, alive))],
      ["a new policy's first request, from its text", ...(await firstRequest(size))],
    ],
  );
}

const { policy, people, tools } = workload({ ...SIZES.small, schemaBytes: 4_000 });
const pins = tools.map((tool) => ({
  connector: tool.connector,
  tool: tool.name,
  fingerprint: fingerprint(tool) ?? "",
}));
const pinned = compile({ ...policy, pins });
const plain = compile(policy);
assert.deepEqual(pinned.for(people[0]).filter(tools), plain.for(people[0]).filter(tools));
/** @param {McpTool[]} given */
const filterPinned = (given) => pinned.for(pick(people)).filter(given);
const toolsText = JSON.stringify(tools);
await report(
  "Definitions of 4 KB, for each tool",
  {
    fingerprint: () => tools.map((tool) => fingerprint(tool)),
    "filter, all pinned, the same objects": () => filterPinned(tools),
    "filter, all pinned, parsed afresh": { setup: () => JSON.parse(toolsText), run: filterPinned },
    "for scale: JSON.parse": () => JSON.parse(toolsText),
  },
  { ...ROUNDS, per: tools.length },
);
await report("Explaining", { explain: () => plain.for(pick(people)).explain(pick(tools)) }, ROUNDS);
