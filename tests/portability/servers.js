import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { build } from "esbuild";
import { findNode, skipWithout } from "../../scripts/programs.js";
import { assertProbed, assertRuns, here, succeed } from "./project.js";

export function servers(folder) {
  for (const major of new Set([20, 24, Number.parseInt(process.versions.node)])) {
    const node = findNode(major);
    const skip = skipWithout(node, `Put Node ${major} on PATH, or set NODE_${major} to its path.`);
    test(`Node ${major} imports it`, { skip }, () => assertRuns(folder, node, ["esm.js"]));
    test(`Node ${major} requires it`, { skip }, () => assertRuns(folder, node, ["commonjs.cjs"]));
  }

  test("Deno runs it with no permission at all", () => {
    const deno = [join(here, "node_modules/deno/bin.cjs"), "run", "--no-prompt", "--cached-only", "esm.js"];
    const env = { DENO_DIR: join(folder, ".deno"), DENO_NO_UPDATE_CHECK: "1" };
    return assertRuns(folder, process.execPath, deno, env);
  });

  for (const [format, entry, outfile] of [
    ["esm", "esm.js", "bundle.mjs"],
    ["cjs", "commonjs.cjs", "bundle.cjs"],
  ]) {
    test(`an esbuild bundle for Node runs it as ${format}`, async () => {
      const options = { absWorkingDir: folder, bundle: true, minify: true, platform: "node" };
      await build({ ...options, entryPoints: [entry], format, outfile });
      await assertRuns(folder, process.execPath, [outfile]);
    });
  }

  test("workerd runs it without Node compatibility, and loads the admin API", async () => {
    // As Wrangler bundles: by the `workerd` condition, with the wasm as a module of its own.
    await build({
      absWorkingDir: folder,
      stdin: {
        contents: `export { default } from "./worker.js";
          import * as admin from "toolrank/admin";
          globalThis.kept = admin;`,
        resolveDir: folder,
      },
      bundle: true,
      format: "esm",
      conditions: ["workerd", "worker", "browser"],
      loader: { ".wasm": "copy" },
      outfile: "worker/main.js",
    });
    const wasm = readdirSync(join(folder, "worker"))
      .filter((file) => file.endsWith(".wasm"))
      .map((file) => `(name = "${file}", wasm = embed "${file}")`);
    const { default: workerd, compatibilityDate } = (await import("workerd")).default;
    writeFileSync(
      join(folder, "worker/config.capnp"),
      `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (services = [(name = "main", worker = (
        modules = [(name = "main.js", esModule = embed "main.js"), ${wasm.join()}],
        compatibilityDate = "${compatibilityDate}",
        compatibilityFlags = ["no_nodejs_compat", "no_nodejs_compat_v2"],
      ))]);`,
    );
    const { stdout } = await succeed(workerd, ["test", "worker/config.capnp"], { cwd: folder });
    assertProbed(stdout);
  });
}
