// Checks that the engines agree, then times them. The same code runs in Node and in a browser.
import { compile } from "toolrank";
import { measure } from "../harness.js";
import { casl } from "../peers/casl.js";
import { opa } from "../peers/opa.js";
import { seeded, workload } from "../workload.js";

/** @import { Decision, Document, McpTool, Person, Size, Workload } from "../workload.js" */
/** @import { Engine } from "../peers/digest.js" */
/** @typedef {{ person: Person, tools: McpTool[] }[]} Questions */
/** @typedef {{ decide: Record<string, number>, request: Record<string, number> }} Times */

export const [TOOLRANK, CASL_CACHED, CASL_BUILT, OPA_SINGLE, OPA_BATCH] = [
  "toolrank",
  "CASL, ability cached",
  "CASL, ability built per request",
  "OPA-wasm, single",
  "OPA-wasm, batch",
];

/** An engine that takes microseconds is timed on this many tools for each person. */
const TIMED_SAMPLE = 20;
const CHECKED_SAMPLE = 100;

/**
 * @param {Document} document
 * @returns {Required<Engine>}
 */
function toolrank(document) {
  const policy = compile(document);
  const kept = new Map();
  return {
    decideEach(person, tools, answers) {
      const access = kept.get(person.id) ?? kept.set(person.id, policy.for(person)).get(person.id);
      for (let index = 0; index < tools.length; index++)
        answers[index] = access.decide(tools[index]).decision;
    },
    request: (person, tools) => policy.for(person).filter(tools),
  };
}

/**
 * @param {string} name
 * @param {Engine} engine
 * @param {Engine} reference
 * @param {Questions} questions
 */
function check(name, engine, reference, questions) {
  const seen = new Set();
  for (const { person, tools } of questions) {
    const [expected, answers] = /** @type {Decision[][]} */ ([[], []]);
    reference.decideEach(person, tools, expected);
    engine.decideEach(person, tools, answers);
    const permitted = engine.request && new Set(engine.request(person, tools));
    tools.forEach((tool, index) => {
      seen.add(expected[index]);
      const filtered = !permitted || permitted.has(tool) === (expected[index] !== "block");
      if (answers[index] === expected[index] && filtered) return;
      throw new Error(`${name} differs on ${tool.connector} ${tool.name} for ${JSON.stringify(person)}.`);
    });
  }
  if (seen.size < 3) throw new Error(`The questions for ${name} do not reach all three decisions.`);
}

/**
 * @param {Size} size
 * @param {Uint8Array<ArrayBuffer> | undefined} opaWasm
 * @param {(workload: Workload) => Promise<Record<string, Engine>>} [slowPeers]
 * @returns {Promise<Times>}
 */
export async function race(size, opaWasm, slowPeers) {
  const { policy, people, tools } = workload(size);
  const { shuffle } = seeded(2);
  /** @type {(length: number) => Questions} */
  const sample = (length) => people.map((person) => ({ person, tools: shuffle(tools).slice(0, length) }));
  const [all, checked, timed] = [
    people.map((person) => ({ person, tools })),
    sample(CHECKED_SAMPLE),
    sample(TIMED_SAMPLE),
  ];

  const [ours, { cached, built }, rego] = [
    toolrank(policy),
    casl(policy),
    opaWasm && (await opa(policy, opaWasm)),
  ];
  const whole = {
    [TOOLRANK]: ours,
    [CASL_CACHED]: cached,
    [CASL_BUILT]: built,
    ...(rego && { [OPA_BATCH]: rego.batch }),
  };
  /** @type {Record<string, Engine>} */
  const slow = {
    ...(rego && { [OPA_SINGLE]: rego.single }),
    ...(await slowPeers?.({ policy, people, tools })),
  };
  for (const [name, engine] of Object.entries(whole)) check(name, engine, ours, all);
  for (const [name, engine] of Object.entries(slow)) check(name, engine, ours, checked);

  /** @type {Decision[]} */
  const answers = tools.map(() => "block");
  /** @type {(engine: Engine, questions: Questions) => import("../harness.js").Case} */
  const deciding = (engine, questions) => ({
    per: questions.length * questions[0].tools.length,
    run() {
      for (const question of questions) engine.decideEach(question.person, question.tools, answers);
    },
  });
  const decide = await measure({
    [TOOLRANK]: deciding(ours, all),
    [CASL_CACHED]: deciding(cached, all),
    ...Object.fromEntries(Object.entries(slow).map(([name, engine]) => [name, deciding(engine, timed)])),
  });
  const requests = Object.entries(whole).map(([name, { request }]) => [
    name,
    () => people.map((person) => request(person, tools)),
  ]);
  const request = await measure(Object.fromEntries(requests), { per: people.length });
  return { decide, request };
}
