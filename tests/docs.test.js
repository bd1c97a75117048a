// Runs the code in the docs. Shell commands are run by the tests of the feature that they show.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, matchesGlob, relative } from "node:path";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import { transformSync } from "esbuild";
import { compile } from "toolrank";
import { codeBlocks, pages, root } from "./support/markdown.js";

// Its program waits for an answer in the console, so tests/console/tutorial.test.js runs it.
const TUTORIAL = join("docs", "tutorial.md");

const unindented = (text) => text.replace(/^[ \t]+/gm, "");

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(file) {
  return [...readFileSync(file, "utf8").matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

/** Reads a JSON block as what its label says: a policy, or one entry of the list that it names. */
function readJson(label, code) {
  if (label === "policy") return compile(code);
  const data = JSON.parse(code);
  // A floor needs no declarations, so it can hold an entry by itself.
  return label ? compile({ version: 1 }, { floor: { version: 1, [label]: [data] } }) : data;
}

const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** npm always packs the README, and otherwise what `files` lists. */
const isPacked = (file) =>
  ["README.md", ...manifest.files].some((glob) => matchesGlob(relative(root, file), glob));

/** Runs a sample in a project that has toolrank installed and the example policy at hand. */
async function runSample(t, code) {
  const outer = mkdtempSync(join(tmpdir(), "toolrank-docs-"));
  t.after(() => rmSync(outer, { recursive: true, force: true }));
  const project = join(outer, "project");
  mkdirSync(join(project, "node_modules"), { recursive: true });
  symlinkSync(join(root, "node_modules"), join(outer, "node_modules"), "junction");
  symlinkSync(root, join(project, "node_modules/toolrank"), "junction");
  cpSync(join(root, "examples/policy.json"), join(project, "policy.json"));
  writeFileSync(join(project, "sample.mjs"), transformSync(code, { loader: "ts" }).code);
  return promisify(execFile)(process.execPath, ["sample.mjs"], { cwd: project, timeout: 120_000 });
}

for (const page of [...pages, "CHANGELOG.md"]) {
  describe(page, () => {
    const blocks = codeBlocks(page);
    blocks.forEach(({ from, language, label, code, line }, index) => {
      if (from) {
        test(`line ${line} is part of ${from}`, () => {
          assert.ok(unindented(readFileSync(join(root, from), "utf8")).includes(unindented(code)));
        });
      } else if ((language === "js" || language === "ts") && page !== TUTORIAL) {
        test(`line ${line} runs`, async (t) => {
          const { stdout, stderr } = await runSample(t, code);
          assert.equal(stderr, "");
          if (blocks[index + 1]?.label === "output") assert.equal(stdout, blocks[index + 1].code);
        });
      } else if (language === "json") {
        test(`line ${line} is valid`, () => assert.ok(readJson(label, code)));
      }
    });

    test("its links lead somewhere, also in the packed package", () => {
      const links = readFileSync(join(root, page), "utf8").matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]+))?\)/g);
      for (const [link, target, anchor] of links) {
        const file = target ? join(root, dirname(page), target) : join(root, page);
        assert.ok(existsSync(file) && (!anchor || anchorsOf(file).includes(anchor)), link);
        assert.ok(isPacked(file), `${link} is not in the package`);
      }
    });
  });
}

test("each promise on the security page names tests that exist", () => {
  const [, section] = readFileSync(join(root, "docs/security.md"), "utf8").split(/^## /m);
  const promises = section.split("\n").filter((line) => line.startsWith("| **"));
  assert.notEqual(promises.length, 0);
  for (const promise of promises) {
    const files = promise
      .split(" | ")
      .at(-1)
      .match(/(?<=`)[\w./-]+(?=`)/g);
    assert.ok(files, promise);
    for (const file of files) assert.ok(existsSync(join(root, "tests", file)), `tests/${file} is missing`);
  }
});
