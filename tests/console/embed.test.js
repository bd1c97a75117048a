import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { launchChromium, withoutChromium } from "../support/chromium.js";
import { root } from "./servers.js";
import { ADA, POLICY, TOOLS } from "./setup.js";

test("a product's own page can show the preview", { skip: withoutChromium() }, async (t) => {
  const entryPoints = [join(root, "examples/embed-preview.js")];
  const [bundle] = buildSync({
    entryPoints,
    bundle: true,
    write: false,
    logLevel: "error",
    globalName: "embedded",
  }).outputFiles;
  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.setContent("<ul></ul>");
  await page.addScriptTag({ content: bundle.text });

  const tools = [...TOOLS.slice(0, 2), { connector: "docs", name: "search" }];
  await page.evaluate(
    ([data, person]) => window.embedded.showPreview(document.querySelector("ul"), data, person),
    [{ policy: JSON.stringify(POLICY), builtins: [], tools }, ADA],
  );
  const items = await page.getByRole("listitem").allInnerTexts();
  assert.deepEqual(
    items.map((item) => item.split(":", 2).join(":")),
    ["list_invoices: Allowed", "refund: Needs approval"],
  );
});
