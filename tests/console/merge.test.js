// Combining two administrators' edits, on seeded random drafts.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { changesBetween, compile, edit } from "toolrank";
import { seeded, SIZES, workload } from "../../bench/workload.js";
import { launchChromium, withoutChromium } from "../support/chromium.js";
import { root } from "./servers.js";

/** The console's own modules, in a blank page. */
async function mergerIn(browser) {
  const contents =
    'export * from "./merge.ts"; export * from "./combine.ts"; export { compile } from "toolrank";';
  const stdin = { contents, resolveDir: join(root, "www/src/draft") };
  const [bundle] = buildSync({
    stdin,
    bundle: true,
    write: false,
    globalName: "merger",
    logLevel: "error",
  }).outputFiles;
  const page = await browser.newPage();
  await page.addScriptTag({ content: bundle.text });
  return (policies, winner) =>
    page.evaluate(
      ([texts, side]) => {
        const { clashesOf, compile, merge, textLike } = window.merger;
        const documents = texts.map((text) => JSON.parse(text));
        const clashes = clashesOf(...documents);
        const yielded = new Set(side === "theirs" ? clashes.map(({ key }) => key) : []);
        return { clashes, text: textLike(compile(texts[2]), merge(...documents, yielded)) };
      },
      [policies.map(({ text }) => text), winner],
    );
}

const { policy, tools } = workload({ ...SIZES.small, tools: 24 });
const base = compile(JSON.stringify(policy, null, "\t"));
const LISTS = ["connectors", "roles", "baseline", "rules", "pins"];
/** Fixes the order of keys. */
const FIELDS =
  "id label categories unreviewed system scope role target category connector tool decision fingerprint".split(
    " ",
  );
const entriesOf = (document) =>
  LISTS.flatMap((list) => (document[list] ?? []).map((entry) => `${list} ${JSON.stringify(entry, FIELDS)}`));

function randomDraft({ pick, below }) {
  let draft = base;
  for (let step = 0; step < 6; step++) {
    const { connector, name } = pick(tools);
    const ref = { connector, tool: name };
    const decision = pick(["allow", "approval", "block"]);
    draft = edit(draft, [
      pick([
        { op: "set_tools", tools: [ref], decision },
        { op: "reset_tools", tools: [ref] },
        { op: "remove_rule", rule: pick(draft.document.rules) },
        { op: "add_baseline", tools: [ref] },
        { op: "pin", pins: [{ ...ref, fingerprint: `v1:${String(below(3)).repeat(64)}` }] },
        { op: "update_connector", id: connector, label: `Label ${below(3)}` },
        { op: "add_role", role: { id: `role-${step}-${below(3)}` } },
      ]),
    ]);
  }
  return draft;
}

test("combining keeps both sides' edits, and the layout", { skip: withoutChromium() }, async (t) => {
  const browser = await launchChromium();
  t.after(() => browser.close());
  const combine = await mergerIn(browser);
  const random = seeded(6);
  let clashCount = 0;
  for (let round = 0; round < 100; round++) {
    const drafts = { mine: randomDraft(random), theirs: randomDraft(random) };
    const [winner, loser] = round % 2 ? ["mine", "theirs"] : ["theirs", "mine"];
    const { clashes, text } = await combine([base, drafts.mine, drafts.theirs], winner);

    const expected = new Set(entriesOf(base.document));
    const changes = [drafts[loser], drafts[winner]].map((draft) => changesBetween(base, draft));
    for (const { removed } of changes) for (const entry of entriesOf(removed)) expected.delete(entry);
    for (const { added } of changes) for (const entry of entriesOf(added)) expected.add(entry);
    for (const clash of clashes) {
      for (const entry of entriesOf({ [clash.list]: clash[loser] })) expected.delete(entry);
      for (const entry of entriesOf({ [clash.list]: clash[winner] })) expected.add(entry);
    }
    const normalised = changesBetween(compile({ version: 1 }), compile(text)).added;
    assert.deepEqual(new Set(entriesOf(normalised)), expected, `round ${round}`);
    assert.ok(text.startsWith('{\n\t"version": 1'), `round ${round}`);
    clashCount += clashes.length;
  }
  assert.ok(clashCount > 10);
});
