// What every suite measures and prints with. It imports nothing, so that it also runs in a browser.

/**
 * One thing to time. If `run` returns a promise, each call is awaited.
 * @typedef {object} Case
 * @property {(input: never) => unknown} run
 * @property {() => unknown} [setup] Makes the input of one call to `run`, and is not timed.
 * @property {number} [per] How many operations one call holds. Batch any that take under 100 ns.
 */

/**
 * @typedef {object} Options
 * @property {number} [per] As in a case, for all that give none.
 * @property {number} [rounds]
 * @property {number} [roundMs] How long one case runs in one round, set-up included.
 */

/** On a busy machine, `BENCH_CLOCK=cpu` counts this process's CPU time, which leaves out waiting. */
const cpuClock = globalThis.process?.env.BENCH_CLOCK === "cpu";

/** @returns {number} Milliseconds. */
export function now() {
  if (!cpuClock) return performance.now();
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Holds the last result, so that the compiler cannot drop the work. */
const kept = { result: /** @type {unknown} */ (undefined) };

/**
 * @param {Case} work
 * @param {number} calls
 * @returns {Promise<{ timed: number, total: number }>} Milliseconds without and with set-up.
 */
async function round({ run, setup }, calls) {
  const begun = now();
  const inputs = [];
  if (setup) for (let call = 0; call < calls; call++) inputs.push(await setup());
  const start = now();
  for (let call = 0; call < calls; call++) {
    const result = run(/** @type {never} */ (inputs[call]));
    kept.result = result instanceof Promise ? await result : result;
  }
  const end = now();
  kept.result = undefined;
  return { timed: end - start, total: end - begun };
}

/**
 * Warms a case up, and finds how many calls fill a round.
 * @param {Case} work
 * @param {number} roundMs
 * @returns {Promise<number>}
 */
async function warmUp(work, roundMs) {
  let calls = 1;
  for (let spent = 0; spent < 3 * roundMs;) {
    const { total } = await round(work, calls);
    spent += total;
    calls = Math.ceil(calls * Math.min(4, roundMs / total));
  }
  return calls;
}

/**
 * Times cases against each other. Their rounds take turns, so that a slow moment hits all alike.
 * @template {string} Name
 * @param {Record<Name, Case | (() => unknown)>} cases
 * @param {Options} [options]
 * @returns {Promise<Record<Name, number>>} The median round's nanoseconds per operation.
 */
export async function measure(cases, { per = 1, rounds = 9, roundMs = 40 } = {}) {
  const timings = [];
  for (const [name, given] of Object.entries(cases)) {
    /** @type {Case} */
    const work = typeof given === "function" ? { run: given } : given;
    timings.push({ name, work, calls: await warmUp(work, roundMs), samples: /** @type {number[]} */ ([]) });
  }
  for (let turn = 0; turn < rounds; turn++) {
    for (const { work, calls, samples } of timings) {
      const { timed } = await round(work, calls);
      samples.push((timed * 1e6) / calls / (work.per ?? per));
    }
  }
  return /** @type {Record<Name, number>} */ (
    Object.fromEntries(timings.map(({ name, samples }) => [name, median(samples)]))
  );
}

/**
 * @param {number[]} values
 * @returns {number}
 */
export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

/**
 * The bytes that a value keeps alive on the JavaScript heap and outside it. Node only.
 * Wasm memory never shrinks, so room that earlier work left in it is not counted.
 * @param {() => unknown} build
 * @returns {Promise<number>}
 */
export async function memory(build) {
  const inUse = () => {
    if (!globalThis.gc) throw new Error("Measuring memory needs node --expose-gc. Use npm run bench.");
    // The second collection frees what the first one found in weak collections.
    globalThis.gc();
    globalThis.gc();
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  };
  const before = inUse();
  kept.result = await build();
  const grown = inUse() - before;
  kept.result = undefined;
  return Math.max(0, grown);
}

/**
 * @param {number} value
 * @param {string[]} units Each a thousand times the one before.
 * @returns {string}
 */
function scaled(value, units) {
  const step = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log10(value) / 3)));
  return `${count(value / 1000 ** step, 3)} ${units[step]}`;
}

/** @type {(value: number, digits?: number) => string} */
export const count = (value, digits) => value.toLocaleString("en-US", { maximumSignificantDigits: digits });

/** @type {(nanoseconds: number) => string} */
export const duration = (nanoseconds) => scaled(nanoseconds, ["ns", "µs", "ms", "s"]);

/** @type {(size: number) => string} */
export const bytes = (size) => scaled(size, ["B", "KB", "MB", "GB"]);

/** @type {(ratio: number) => string} */
export const times = (ratio) => `${count(ratio, ratio < 10 ? 2 : 3)}x`;

/**
 * Prints a Markdown table, with the first column to the left and the others to the right.
 * @param {string} title
 * @param {string[]} headings
 * @param {string[][]} rows
 */
export function table(title, headings, rows) {
  const widths = headings.map((heading, column) =>
    Math.max(3, heading.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  /** @param {string[]} cells */
  const line = (cells) =>
    `| ${widths.map((width, column) => (cells[column] ?? "")[column ? "padStart" : "padEnd"](width)).join(" | ")} |`;
  const rule = widths.map((width, column) => (column ? ":".padStart(width, "-") : "-".repeat(width)));
  console.log(`\n### ${title}\n\n${[headings, rule, ...rows].map(line).join("\n")}`);
}

/**
 * Times cases and prints one row for each.
 * @param {string} title
 * @param {Record<string, Case | (() => unknown)>} cases
 * @param {Options} [options]
 * @returns {Promise<void>}
 */
export async function report(title, cases, options) {
  const results = Object.entries(await measure(cases, options));
  table(
    title,
    ["Work", "Time"],
    results.map(([name, time]) => [name, duration(time)]),
  );
}
