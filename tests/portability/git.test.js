import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { onPath, output, root } from "../../scripts/shell.js";
import { skipWithout } from "../../scripts/programs.js";
import { assertRuns, install, newProject, succeed } from "./project.js";

const skip = skipWithout(onPath("git"), "Install git.");

test("npm builds and installs it from a git URL", { skip }, async (t) => {
  const folder = newProject();
  t.after(() => rmSync(folder, { recursive: true, force: true }));

  // A repository of its own holds the files as they are now, committed or not.
  const repository = join(folder, "toolrank.git");
  const settings = ["user.name=toolrank", "user.email=toolrank@example.com", "commit.gpgsign=false"];
  const git = [
    ...settings.flatMap((setting) => ["-c", setting]),
    `--git-dir=${repository}`,
    `--work-tree=${root}`,
  ];
  // Inside a git hook, these would point at the checkout's own repository and index.
  for (const name of Object.keys(process.env))
    if (/^GIT_(DIR|INDEX_FILE|WORK_TREE)$/.test(name)) delete process.env[name];
  await succeed("git", ["init", "--quiet", "--bare", repository]);
  await succeed("git", [...git, "add", "--all"], { cwd: root });
  await succeed("git", [...git, "commit", "--quiet", "--no-verify", "--message=Snapshot"], { cwd: root });

  // The checkout's compiled crates save minutes.
  const { target_directory } = JSON.parse(output("cargo", ["metadata", "--no-deps", "--format-version=1"]));
  await install(folder, `git+${pathToFileURL(repository)}`, { CARGO_TARGET_DIR: target_directory });

  await assertRuns(folder, process.execPath, ["esm.js"]);
  await assertRuns(folder, process.execPath, ["commonjs.cjs"]);
  assert.ok(existsSync(join(folder, "node_modules/toolrank/pkg/dist/console/index.html")));
});
