import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { build } from "esbuild";
import { assertProbed, here, succeed } from "./project.js";

/** A test that prints nothing, and leaves the probe's result in a file. */
const BODY = `test("toolrank", async () => {
  fs.writeFileSync("probed.json", JSON.stringify(await probe(toolrank)));
}, 600_000);`;

export function testRunners(folder) {
  async function assertPasses(runner, ...args) {
    await succeed(process.execPath, [join(here, "node_modules", runner), ...args], { cwd: folder });
    const result = join(folder, "probed.json");
    assertProbed(readFileSync(result, "utf8"));
    rmSync(result);
  }

  test("Jest runs it with no configuration, also in jsdom", async () => {
    // Plain Jest reads no ES module, so the probe is converted first.
    await build({
      absWorkingDir: folder,
      entryPoints: ["probe.js"],
      bundle: true,
      format: "cjs",
      outfile: "probe.cjs",
      // The probe's own, which jsdom hides.
      banner: { js: 'const { TextEncoder } = require("node:util");' },
    });
    writeFileSync(
      join(folder, "jest.test.cjs"),
      `const fs = require("node:fs");
      const toolrank = require("toolrank");
      const { probe } = require("./probe.cjs");
      for (const entry of ["adapter", "admin", "console", "files", "mcp", "proxy", "store"]) require("toolrank/" + entry);
      ${BODY}`,
    );
    await assertPasses("jest/bin/jest.js", "jest.test.cjs");

    writeFileSync(
      join(folder, "page.test.cjs"),
      `const fs = require("node:fs");
      const toolrank = require("toolrank");
      const { probe } = require("./probe.cjs");
      ${BODY}`,
    );
    const jsdom = join(here, "node_modules/jest-environment-jsdom");
    await assertPasses("jest/bin/jest.js", `--env=${jsdom}`, "page.test.cjs");
  });

  test("Vitest runs it with no configuration", async () => {
    writeFileSync(
      join(folder, "vitest.test.js"),
      `import fs from "node:fs";
      import * as toolrank from "toolrank";
      import { test } from "vitest";
      import { probe } from "./probe.js";
      ${BODY}`,
    );
    await assertPasses("vitest/vitest.mjs", "run", "vitest.test.js");
  });
}
