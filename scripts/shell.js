// What the project's scripts share. It uses only Node, since it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/**
 * Runs a program from the project's root, and ends this process if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function run(program, args, options = {}) {
  // npm is a batch file on Windows, which only a shell can start.
  const shell = program === "npm" && process.platform === "win32";
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: "inherit", shell, ...options });
  if (error) fail(`Could not run ${program}: ${error.message}`);
  if (status !== 0) fail(`Failed: ${program} ${args.join(" ")}`);
}

/**
 * As `run`, with all output on standard error, which leaves standard output to `npm pack --json`.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function runAside(program, args, options = {}) {
  run(program, args, { stdio: ["ignore", 2, 2], ...options });
}

/**
 * What a program prints, or nothing if it cannot run.
 * @param {string} program
 * @param {string[]} args
 * @returns {string}
 */
export function output(program, args) {
  return spawnSync(program, args, { cwd: root, encoding: "utf8" }).stdout?.trim() ?? "";
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(message);
  process.exit(1);
}

/**
 * @param {string} program
 * @returns {string[]}
 */
export function allOnPath(program) {
  const file = process.platform === "win32" ? `${program}.exe` : program;
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, file))
    .filter(existsSync);
}

/**
 * @param {string} program
 * @returns {string | undefined}
 */
export function onPath(program) {
  return allOnPath(program)[0];
}

/**
 * Does the work unless its inputs are as they were the last time that it succeeded.
 * @param {string} stamp A file among the work's output, so that removing the output redoes it.
 * @param {string[]} inputs Files and folders, from the project's root.
 * @param {() => void | Promise<void>} work
 * @returns {Promise<void>}
 */
export async function whenChanged(stamp, inputs, work) {
  const hash = createHash("sha256");
  /** @param {string} path */
  const add = (path) => {
    const stats = statSync(join(root, path), { throwIfNoEntry: false });
    if (stats?.isDirectory())
      for (const entry of readdirSync(join(root, path)).toSorted()) add(join(path, entry));
    else if (stats) hash.update(`${path}\0`).update(readFileSync(join(root, path)));
  };
  inputs.forEach(add);
  const [file, digest] = [join(root, stamp), hash.digest("hex")];
  if (existsSync(file) && readFileSync(file, "utf8") === digest) return;
  rmSync(file, { force: true });
  await work();
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, digest);
}

/**
 * Installs a folder's npm dependencies if they are missing or out of date.
 * @param {string} folder From the project's root.
 * @param {string[]} [flags]
 * @returns {Promise<void>}
 */
export function installPackages(folder, flags = ["--ignore-scripts"]) {
  return whenChanged(join(folder, "node_modules/.stamp"), [join(folder, "package-lock.json")], () => {
    console.error(`Installing npm packages in ${folder}`);
    runAside("npm", ["ci", "--include=dev", "--no-dry-run", "--loglevel=error", ...flags], {
      cwd: join(root, folder),
    });
  });
}
