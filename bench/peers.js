// One decision and one request, beside CASL, OPA, Cedar and Casbin, on Node and in Chromium.
import { join } from "node:path";
import { build } from "esbuild";
import { findChromium, INSTALL_CHROMIUM } from "../scripts/programs.js";
import { root } from "../scripts/shell.js";
import { launchChromium } from "../tests/support/chromium.js";
import { count, duration, table, times } from "./harness.js";
import { logOverride } from "./support/bundle.js";
import { compileRego, installPeers, versionOf } from "./support/set-up.js";
import { against } from "./support/targets.js";
import { SIZES } from "./workload.js";

/** @import { Times } from "./support/race.js" */

await installPeers();
const { CASL_BUILT, CASL_CACHED, OPA_BATCH, race, TOOLRANK } = await import("./support/race.js");
const { casbin } = await import("./peers/casbin.js");
const { cedar } = await import("./peers/cedar.js");

const sizes = [SIZES.small, SIZES.large];
const names = sizes.map((size) => `${count(size.tools)} tools`);
const TARGETS = /** @type {const} */ ([
  ["decide", CASL_CACHED, 3, 4],
  ["request", CASL_BUILT, 8, 10],
  ["request", OPA_BATCH, 50, undefined],
]);

/**
 * @param {string} runtime
 * @param {Times[]} results One for each size.
 */
function print(runtime, results) {
  for (const work of /** @type {const} */ (["decide", "request"])) {
    table(
      `${runtime}: ${work === "decide" ? "one decision" : "one request, which filters all tools"}`,
      ["Engine", ...names.flatMap((name) => [name, "Ratio"])],
      Object.keys(results[0][work]).map((engine) => [
        engine,
        ...results.flatMap(({ [work]: time }) => [
          duration(time[engine]),
          times(time[engine] / time[TOOLRANK]),
        ]),
      ]),
    );
  }
  table(
    `${runtime}: targets`,
    ["Work", "Ratio", "Target", "Result"],
    TARGETS.filter(([work, peer]) => peer in results[0][work]).flatMap(([work, peer, least, aim]) =>
      results.map(({ [work]: time }, index) => [
        `${work}, ${names[index]}, against ${peer}`,
        ...against(time[peer] / time[TOOLRANK], least, aim),
      ]),
    ),
  );
}

const packages = ["@casl/ability", "@open-policy-agent/opa-wasm", "@cedar-policy/cedar-wasm", "casbin"];
console.log(`\n${packages.map((name) => `${name} ${versionOf(name)}`).join(", ")}`);
console.log("Each engine is timed only after its three-way answers have matched toolrank's.");
const rego = compileRego();
if (!rego) console.log("LEFT OUT: OPA. Put the `opa` compiler or `micromamba` on PATH.");

const onNode = [];
for (const size of sizes) {
  onNode.push(
    await race(size, rego, async ({ policy, people }) => ({
      "cedar-wasm, preparsed by connector": cedar(policy),
      "Casbin, sharded by connector": await casbin(policy, people),
    })),
  );
}
print(`Node ${process.versions.node}`, onNode);

if (findChromium()) {
  const entryPoints = [join(root, "bench/support/race.js")];
  const { outputFiles } = await build({
    entryPoints,
    bundle: true,
    globalName: "bench",
    logOverride,
    write: false,
  });
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.addScriptTag({ content: outputFiles[0].text });
    const inChromium = [];
    for (const size of sizes) {
      const wasm = rego ? `new Uint8Array([${rego.join()}])` : "undefined";
      inChromium.push(await page.evaluate(`bench.race(${JSON.stringify(size)}, ${wasm})`));
    }
    print(`Chromium ${browser.version()}`, inChromium);
  } finally {
    await browser.close();
  }
} else console.log(`\nLEFT OUT: Chromium. ${INSTALL_CHROMIUM}`);
