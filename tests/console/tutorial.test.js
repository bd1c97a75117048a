// Follows docs/tutorial.md, with its files, commands and outputs taken from the page.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { withoutChromium } from "../support/chromium.js";
import { codeBlocks, root } from "../support/markdown.js";
import { scratch } from "../support/scratch.js";
import { eventually, openAt, shows, useBrowser } from "./setup.js";

const blocks = codeBlocks("docs/tutorial.md");
const codeOf = (kind) => blocks.filter(({ language }) => language === kind).map(({ code }) => code);

/** A project with the page's two files. A link stands in for the install, which tests/portability covers. */
function newProject() {
  const project = scratch();
  mkdirSync(join(project, "node_modules"));
  symlinkSync(root, join(project, "node_modules/toolrank"), "junction");
  writeFileSync(join(project, "policy.json"), codeOf("json")[0]);
  writeFileSync(join(project, "agent.mjs"), codeOf("js")[0]);
  return project;
}

/** Starts one of the page's commands, and gathers all that it prints. */
function start(t, cwd, command, ...more) {
  const words = command.trim().split(" ");
  const args = words[0] === "node" ? words.slice(1) : [join(root, "pkg/dist/cli.js"), ...words.slice(2)];
  const env = { ...process.env, TOOLRANK_TOKEN: undefined, TOOLRANK_DATABASE_URL: undefined };
  const child = spawn(process.execPath, [...args, ...more], { cwd, env });
  const run = { output: "", ended: once(child, "close").then(([code]) => code) };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (run.output += chunk));
  t.after(() => (child.kill("SIGKILL"), run.ended));
  return run;
}

describe("the tutorial", { skip: withoutChromium() }, () => {
  useBrowser();

  test("the agent waits, a manager approves in the console, and a raised limit holds", async (t) => {
    const project = newProject();
    const [, runAgent, serve, runAgain] = codeOf("sh");
    const [waiting, approved, afterEdit] = codeOf("text");

    const agent = start(t, project, runAgent);
    await eventually(() => assert.equal(agent.output, waiting));

    const server = start(t, project, serve, "--port", "0");
    await eventually(() => assert.match(server.output, /Console: +\S+\n/));
    const ui = await openAt(t, /Console: +(\S+)/.exec(server.output)[1]);
    const open = (name) => ui.page.getByRole("navigation").getByRole("link", { name }).click();
    await open("Approvals");
    await shows(ui.page.getByRole("article"), "For ada", "amount 800", "not a number from 0 to 500");
    await ui.button("Approve").press("Enter");
    assert.equal(await agent.ended, 0);
    assert.equal(agent.output, waiting + approved);
    await open("Activity");
    await shows(ui.main, "delete_customer", "refund", "mia");

    await open("Conditions");
    await ui.page.getByRole("button", { name: /^Edit .*large-refunds/ }).click();
    await ui.page.getByLabel("At most", { exact: true }).fill("1000");
    await ui.dialog.getByRole("button", { name: "Apply" }).click();
    await shows(ui.draft, /above 500 up to 1,?000 no longer need approval/);
    await ui.save();

    const again = start(t, project, runAgain);
    assert.equal(await again.ended, 0);
    assert.equal(again.output, afterEdit);
  });
});
