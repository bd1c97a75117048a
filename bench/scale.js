// Time and memory should grow with the document, and a decision's time not at all.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { compile } from "toolrank";
import { bytes, count, duration, measure, memory, table } from "./harness.js";
import { seeded, SIZES, workload } from "./workload.js";

/** @import { Size } from "./workload.js" */

/** Every size is asked about the same number of tools. */
const ASKED = 100;

/** @type {Size[]} */
const GROWING = [
  SIZES.small,
  SIZES.large,
  { connectors: 1_000, tools: 5_000, roles: 1_000, rules: 4_000 },
  { connectors: 5_000, tools: 25_000, roles: 5_000, rules: 20_000 },
  SIZES.huge,
];

/**
 * @param {Size} size
 * @returns {Promise<string[]>}
 */
async function row(size) {
  const { policy: document, people, tools } = workload(size);
  const text = JSON.stringify(document);
  // Starts the engine, whose own memory is not the policy's.
  compile({ version: 1 }).for(people[0]).filter(tools.slice(0, 1));
  let policy = compile({ version: 1 });
  const compiled = await memory(() => (policy = compile(text)));
  const used = await memory(() => people.forEach((person) => policy.for(person).filter(tools)));

  const asked = seeded(4).shuffle(tools).slice(0, ASKED);
  const access = policy.for(people[0]);
  const time = await measure(
    {
      decide: { per: ASKED, run: () => asked.reduce((last, tool) => access.decide(tool) ?? last, {}) },
      request: { per: people.length, run: () => people.map((person) => policy.for(person).filter(asked)) },
      compile: () => compile(text),
    },
    { rounds: 5 },
  );
  return [
    [size.rules, size.roles, size.connectors].map((number) => count(number)).join(" / "),
    bytes(text.length),
    duration(time.compile),
    bytes(compiled),
    bytes(used),
    duration(time.decide),
    duration(time.request),
  ];
}

// Wasm memory never shrinks, so each size is measured in a process of its own.
const [only] = process.argv.slice(2);
if (only !== undefined) console.log(JSON.stringify(await row(GROWING[Number(only)])));
else {
  const script = ["--expose-gc", fileURLToPath(import.meta.url)];
  table(
    "Growing policies",
    [
      "Rules / roles / connectors",
      "Text",
      "compile",
      "Memory",
      "Added by use",
      "decide",
      `Request, ${ASKED} tools`,
    ],
    GROWING.map((_, index) =>
      JSON.parse(execFileSync(process.execPath, [...script, `${index}`], { encoding: "utf8" })),
    ),
  );
  console.log(`\n"Added by use" is the memory kept after 20 people have each filtered every tool.`);
}
