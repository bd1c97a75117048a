// Files in and out, and the ways in which a draft could be lost.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { withoutChromium } from "../support/chromium.js";
import { eventually, isChecked, openSample, POLICY, rulesOn, shows, useBrowser } from "./setup.js";

const KEY = "toolrank.draft:standalone";
const stored = (ui) => ui.page.evaluate((key) => localStorage.getItem(key), KEY);
const asWindowsSaves = (value) => `\uFEFF${JSON.stringify(value, null, "\t").replaceAll("\n", "\r\n")}\r\n`;

describe("keeping work in the console", { skip: withoutChromium() }, () => {
  useBrowser();

  test("a draft outlasts a reload, also while its JSON has errors", async (t) => {
    const ui = await openSample(t, "connectors?id=crm");
    await ui.permit("get_account", "Block");
    await ui.page.reload();
    await isChecked(ui.choice("Permission for get_account", "Block"));
    assert.equal(JSON.parse(await stored(ui)).version, 1);

    await ui.typeJson('{ "version": 1,\n  "rules": [ half typed');
    await shows(ui.page.getByRole("region", { name: "Problems" }), /line 2/i);
    await ui.page.locator(".cm-lint-marker-error").waitFor();
    assert.ok(await ui.button("Review and save").isDisabled());
    await ui.go("connectors?id=crm");
    await ui.choice("Permission for list_deals", "Block").click();
    await ui.page.getByText("Fix or discard them").waitFor();
    await ui.page.reload();
    await isChecked(ui.choice("Permission for get_account", "Block"));
    await ui.page.getByRole("link", { name: "Fix the JSON" }).click();
    await shows(ui.page.getByRole("textbox", { name: "Policy JSON" }), "half typed");
    await ui.button("Back to the last valid version").click();
    const policy = await ui.exported();
    assert.deepEqual([rulesOn(policy, "get_account"), rulesOn(policy, "list_deals")], [["block"], []]);
  });

  test("two tabs share one draft, and a save in one shows in the other", async (t) => {
    const first = await openSample(t, "connectors?id=crm");
    const second = await first.anotherTab("#/connectors?id=crm");
    await first.permit("get_account", "Block");
    await isChecked(second.choice("Permission for get_account", "Block"));
    await second.permit("list_deals", "Block");
    await isChecked(first.choice("Permission for list_deals", "Block"));
    await first.save();
    await shows(second.draft, "No unsaved changes");
    await isChecked(second.choice("Permission for get_account", "Block"));
    await isChecked(second.choice("Permission for list_deals", "Block"));
    assert.equal(await stored(second), null);
  });

  test("with storage full, it says so, offers the draft and holds the tab open", async (t) => {
    const ui = await openSample(t, "connectors?id=crm");
    await ui.page.evaluate(() => {
      for (let size = 1 << 22, index = 0; size > 0; index++) {
        try {
          localStorage.setItem(`filler-${index}`, "x".repeat(size));
        } catch {
          size >>= 1;
        }
      }
    });
    await ui.permit("get_account", "Block");
    await shows(ui.page.getByRole("alert"), "This browser cannot store your draft");
    assert.deepEqual(rulesOn(JSON.parse(await ui.download("Download the draft")), "get_account"), ["block"]);
    const [question] = await Promise.all([
      ui.page.waitForEvent("dialog"),
      ui.page.close({ runBeforeUnload: true }),
    ]);
    assert.equal(question.type(), "beforeunload");
    await question.dismiss();
    await ui.save();
    await ui.page.getByRole("alert").waitFor({ state: "detached" });
  });

  for (const [raw, message] of [
    ['{"version":2,"steps":[]}', "A later version of the console left a draft"],
    ['{"version":1,"base":', "A stored draft is damaged"],
  ]) {
    test(`it leaves alone what it cannot read: ${raw}`, async (t) => {
      const ui = await openSample(t, "connectors?id=crm");
      await ui.page.evaluate(([key, text]) => localStorage.setItem(key, text), [KEY, raw]);
      await ui.page.reload();
      await shows(ui.page.getByRole("alert"), message);
      await ui.permit("get_account", "Block");
      await ui.save();
      assert.equal(await ui.download("Download it"), raw);
      assert.equal(await stored(ui), raw);
      await ui.button("Delete it").click();
      await ui.permit("list_deals", "Block");
      await eventually(async () => assert.equal(JSON.parse(await stored(ui)).version, 1));
    });
  }

  test("edits and previews go on with the network off", async (t) => {
    const ui = await openSample(t, "connectors");
    await ui.context.setOffline(true);
    await ui.go("roles?id=hr");
    await ui.page.getByRole("switch", { name: "Help desk" }).click();
    await ui.page.getByRole("link", { name: "Preview as this role" }).click();
    await ui.page.getByLabel("Search tools").fill("get_ticket");
    await shows(ui.row("get_ticket"), "Allowed");
    await ui.go("rules/json");
    await shows(ui.page.getByRole("textbox", { name: "Policy JSON" }), '"version": 1');
    await ui.save();
  });

  test("from empty, it imports each kind of file as Windows saves it", async (t) => {
    const ui = await openSample(t, "files");
    await ui.button("Start empty").click();
    await Promise.all([ui.page.waitForEvent("load"), ui.button("Delete and start over").click()]);
    await shows(ui.main, "No connectors yet", "Import a file");
    for (const [route, advice] of [
      ["roles", "No roles yet"],
      ["builtins", "No built-in tools"],
      ["preview", "The model gets no tools"],
      ["preview/overview", "Nothing to compare yet"],
      ["rules", "No rules yet"],
    ]) {
      await ui.go(route);
      await shows(ui.main, advice);
    }

    await ui.upload("policy", asWindowsSaves(POLICY));
    await shows(ui.draft, "Widens access");
    const list = { tools: [{ name: "refund", description: "Rembourse une facture à l'étranger." }] };
    await ui.upload("catalog", asWindowsSaves({ jsonrpc: "2.0", id: 1, result: list }));
    await ui.page.getByLabel("Connector id").fill("billing");
    await ui.button("Import tools").click();
    await shows(ui.row("refund"), "à l'étranger");
    await isChecked(ui.choice("Permission for refund", "Approval"));
    await ui.upload(
      "catalog",
      asWindowsSaves({ version: 1, tools: [{ connector: "docs", name: "search" }] }),
    );
    await shows(ui.row("search"), "No description");
    await ui.upload("built-in tools", asWindowsSaves([{ name: "clock", decision: "allow" }]));
    await shows(ui.main, "1 tool that the product declares");
    const playbooks = [{ id: "p", tasks: [{ id: "t", tools: [{ connector: "docs", tool: "search" }] }] }];
    await ui.upload("playbooks", asWindowsSaves(playbooks));
    await shows(ui.main, "1 saved automation");

    await ui.page.reload();
    assert.deepEqual(await ui.exported(), POLICY);
    assert.deepEqual(JSON.parse(await ui.download("Export playbooks")), playbooks);
    assert.deepEqual(JSON.parse(await ui.download("Export built-in tools")), [
      { name: "clock", decision: "allow" },
    ]);
    assert.deepEqual(JSON.parse(await ui.download("Export catalog")).tools, [
      { connector: "billing", ...list.tools[0] },
      { connector: "docs", name: "search" },
    ]);
  });

  test("a file that cannot be imported says why, and changes nothing", async (t) => {
    const ui = await openSample(t, "files");
    const accented = JSON.stringify({ version: 1, connectors: [{ id: "café" }] });
    for (const [what, content, cause] of [
      ["policy", Buffer.from(`\uFEFF${accented}`, "utf16le"), "Save it as UTF-8"],
      ["policy", Buffer.from(accented, "latin1"), "Save it as UTF-8"],
      ["catalog", '{ "tools": [{ "description": "x" }] }', /name.*\/tools\/0/],
      ["catalog", '{ "version": 1, "tools": [] }', "It lists no tools"],
      ["playbooks", '[{ "id": "p" }]', "tasks"],
      ["built-in tools", '[{ "name": "x", "decision": "maybe" }]', "maybe"],
      ["built-in tools", '[{ "name": "x", "decision": "block", "decision": "allow" }]', "decision"],
      ["policy", '{\n  "version": 1,\n}', /line [23]/i],
    ]) {
      await ui.upload(what, content);
      await shows(ui.page.getByRole("alert"), "mine.json was not imported", cause);
    }
    await shows(ui.draft, "No unsaved changes");
    await ui.button("Fix it in the editor").click();
    await shows(ui.page.getByRole("textbox", { name: "Policy JSON" }), '"version": 1, }');
  });
});
