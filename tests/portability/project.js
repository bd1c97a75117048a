// A user's project outside the checkout, with toolrank installed in it.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as toolrank from "../../pkg/dist/index.js";
import { root } from "../../scripts/shell.js";

export const here = join(root, "tests/portability");
export const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const casesText = readFileSync(join(root, "tests/cases.json"), "utf8");

/** Gives what a program printed, with `status`, whether or not it succeeded. */
export function attempt(program, args, options) {
  // npm is a batch file on Windows, which only a shell can start.
  const shell = program === "npm" && process.platform === "win32";
  return new Promise((resolve) => {
    execFile(
      program,
      args,
      { timeout: 1_200_000, maxBuffer: 64 << 20, shell, ...options },
      (error, stdout, stderr) =>
        resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

/** As `attempt`, for a program that must succeed. */
export async function succeed(program, args, options) {
  const result = await attempt(program, args, options);
  assert.equal(result.status, 0, `${program} ${args.join(" ")}\n${result.stdout}${result.stderr}`);
  return result;
}

/** A new folder with the files of `app` and nothing installed. */
export function newProject() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "toolrank-project-")));
  cpSync(join(here, "app"), folder, { recursive: true });
  cpSync(join(root, "tests/support/cases.js"), join(folder, "cases.js"));
  writeFileSync(
    join(folder, "worked-cases.js"),
    `export default JSON.parse(${JSON.stringify(casesText)});\n`,
  );
  writeFileSync(join(folder, "package.json"), '{ "name": "app", "private": true, "type": "module" }\n');
  return folder;
}

export function install(folder, specifier, env) {
  const flags = ["--prefer-offline", "--no-audit", "--no-fund", "--engine-strict"];
  return succeed("npm", ["install", ...flags, specifier], { cwd: folder, env: { ...process.env, ...env } });
}

/** Checks the JSON that `app/probe.js` gave. */
export function assertProbed(text) {
  const { groups, refused } = JSON.parse(casesText);
  assert.deepEqual(JSON.parse(text), {
    ran: groups.flatMap((group) => group.cases).length + refused.length,
    failures: [],
    call: ["pending", "wrote a.txt", "approval_used"],
    fingerprint: toolrank.fingerprint({ name: "écrire", description: "Writes 📄" }),
    roles: [{ id: "admin", system: true }, { id: "guest" }],
    errors: [],
  });
}

/** Runs a script that prints the probe's result, and nothing else. */
export async function assertRuns(folder, program, args, env) {
  const { stdout, stderr } = await succeed(program, args, { cwd: folder, env: { ...process.env, ...env } });
  assert.equal(stderr, "");
  assertProbed(stdout);
}
