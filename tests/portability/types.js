import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { root } from "../../scripts/shell.js";
import { lend, NEED_PEERS, subpaths } from "./contents.js";
import { attempt, here, manifest } from "./project.js";

const STRICTEST = {
  strict: true,
  exactOptionalPropertyTypes: true,
  noUncheckedIndexedAccess: true,
  skipLibCheck: false,
  resolveJsonModule: true,
  noEmit: true,
  target: "es2022",
  // Neither the DOM's types nor Node's: the main entry needs none.
  lib: ["es2022"],
  types: [],
};
const NODE16 = { module: "node16", moduleResolution: "node16" };
const BUNDLER = { module: "preserve", moduleResolution: "bundler" };
const COMPILERS = {
  "TypeScript 7": join(root, "node_modules/typescript/bin/tsc"),
  "TypeScript 5": join(here, "node_modules/typescript/bin/tsc"),
};

/** The first line of each error. */
async function errorsIn(folder, tsc, files, options) {
  const config = { compilerOptions: { ...STRICTEST, ...options }, files };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
  const { status, stdout, stderr } = await attempt(process.execPath, [tsc, "--pretty", "false"], {
    cwd: folder,
  });
  const errors = stdout.split("\n").filter((line) => /error TS\d+/.test(line));
  assert.ok(status === 0 || errors.length > 0, stdout + stderr);
  return errors;
}

const exporting = (names) =>
  names.map((name, index) => `export * as entry${index} from "${name}";\n`).join("");
const HOST = { lib: ["esnext", "dom"], types: ["node"], exactOptionalPropertyTypes: false };

/** These run before any peer is lent. */
export function typesAlone(folder) {
  test("the declarations of the subpaths that need no peer check with Node's types alone", async () => {
    lend(folder, ["@types/node"]);
    const source = exporting(subpaths.filter((name) => !NEED_PEERS.includes(name)));
    const files = ["alone.mts", "alone.cts"];
    for (const file of files) writeFileSync(join(folder, file), source);
    assert.deepEqual(await errorsIn(folder, COMPILERS["TypeScript 7"], files, { ...NODE16, ...HOST }), []);
  });

  test("no declaration imports a package that is only bundled", () => {
    const declarations = join(folder, "node_modules/toolrank/pkg/dist/types");
    const imported = readdirSync(declarations, { recursive: true })
      .filter((file) => file.endsWith(".d.ts"))
      .flatMap((file) => {
        const text = readFileSync(join(declarations, file), "utf8").replace(/\/\*[^]*?\*\//g, "");
        const names = [...text.matchAll(/(?:from |import\(?\s?)"(?!node:)((?:@[^/]+\/)?[^./"]+)/g)];
        return names.map(([, name]) => ({ file, name }));
      });
    assert.ok(imported.length > 0);
    // Only an adapter may name a peer, since no other entry asks for one.
    assert.deepEqual(
      imported.filter(({ file, name }) => !(file.includes("adapters") && name in manifest.peerDependencies)),
      [],
    );
  });
}

export function types(folder) {
  before(() => {
    cpSync(join(here, "types"), folder, { recursive: true });
    cpSync(join(root, "examples/policy.json"), join(folder, "policy.json"));
    for (const kind of ["mts", "cts"]) cpSync(join(folder, "usage.ts"), join(folder, `usage.${kind}`));
    writeFileSync(join(folder, "everything.mts"), exporting(subpaths));
  });

  for (const [compiler, tsc] of Object.entries(COMPILERS)) {
    test(`${compiler} checks a strict project under node16`, async () => {
      assert.deepEqual(
        await errorsIn(folder, tsc, ["usage.mts", "usage.cts", "json-import.cts"], NODE16),
        [],
      );
    });
    test(`${compiler} checks a strict project under bundler`, async () => {
      assert.deepEqual(await errorsIn(folder, tsc, ["usage.ts", "json-import.cts"], BUNDLER), []);
    });
  }

  for (const [resolution, options] of Object.entries({ node16: NODE16, bundler: BUNDLER })) {
    test(`every subpath's declarations check under ${resolution}`, async () => {
      const errors = await errorsIn(folder, COMPILERS["TypeScript 7"], ["everything.mts"], {
        ...options,
        ...HOST,
      });
      // The frameworks' own declarations are theirs to mend.
      assert.deepEqual(
        errors.filter((line) => !/^\S*node_modules\/(?!toolrank\/)/.test(line)),
        [],
      );
    });
  }

  test("no declaration holds `any`", () => {
    const declarations = join(folder, "node_modules/toolrank/pkg/dist/types");
    const files = readdirSync(declarations, { recursive: true }).filter((file) => file.endsWith(".d.ts"));
    assert.ok(files.length > 0);
    const code = (file) =>
      readFileSync(join(declarations, file), "utf8").replace(/\/\*[^]*?\*\/|"[^"\n]*"/g, "");
    assert.deepEqual(
      files.filter((file) => /\bany\b/.test(code(file))),
      [],
    );
  });
}
