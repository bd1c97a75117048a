// Runs the shell commands of docs/cli.md and docs/ci.md, in order, against a real MCP server.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CLI } from "../support/command.js";
import { codeBlocks } from "../support/markdown.js";
import { referenceServer } from "../support/servers.js";
import { sized } from "../support/size.js";
import { finished, project } from "./project.js";

// Starting npm takes longer than the command itself, so `npm test` finds the command without it.
const PRELUDE = sized('npx() { PATH="$PWD/node_modules/.bin:$PATH" "$@"; }\n', "");

function reader() {
  const { folder, write, read } = project({
    "package.json": {},
    "mcp.json": { mcpServers: { files: referenceServer("filesystem", ".") } },
    gitconfig: "[user]\nname = test\nemail = test@example.com\n",
  });
  mkdirSync(join(folder, "node_modules/.bin"), { recursive: true });
  symlinkSync(CLI, join(folder, "node_modules/.bin/toolrank"));
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    GIT_CONFIG_GLOBAL: join(folder, "gitconfig"),
    GITHUB_STEP_SUMMARY: "summary.md",
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
  const shell = (script) => finished(spawn("sh", ["-ec", PRELUDE + script], { cwd: folder, env }));

  async function follow(page) {
    const blocks = codeBlocks(page);
    for (const [index, { language, label, code }] of blocks.entries()) {
      if (language === "json") write(label ? `${label}.json` : "policy.test.json", code);
      if (language !== "sh") continue;
      const result = await shell(code);
      assert.deepEqual([result.code, result.stderr], [label === "fails" ? 1 : 0, ""], code);
      if (blocks[index + 1]?.label === "output") assert.equal(result.stdout, blocks[index + 1].code);
    }
    return blocks;
  }
  return { shell, follow, read };
}

test("the commands of the command line's page", async () => {
  const { follow, read } = reader();
  await follow("docs/cli.md");
  assert.match(read("catalog.json"), /"write_file"/);
});

test("the walk through a policy in git, and its gate", async () => {
  const { shell, follow, read } = reader();
  await shell("git init --quiet --initial-branch main");
  const workflow = (await follow("docs/ci.md")).find(({ language }) => language === "yaml");
  const steps = Array.from(workflow.code.matchAll(/- run: ((?:npx|git) .*)/g), ([, step]) => step);
  async function gate() {
    const codes = [];
    for (const step of steps) codes.push((await shell(step)).code);
    return codes;
  }

  await shell("git commit --all --message widen");
  assert.deepEqual(await gate(), [0, 0, 0, 0, 1]);
  assert.match(read("summary.md"), /^```diff\n\+ support gains files: 14 tools/m);
  await shell("git revert --no-edit HEAD");
  assert.deepEqual(await gate(), [0, 0, 0, 0, 0]);
});
