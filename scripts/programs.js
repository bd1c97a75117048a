// Finds the programs that tests and benchmarks use, but that only some machines have.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { allOnPath, onPath, output, runAside } from "./shell.js";
import { toolsFolder } from "./toolchain.js";

/** Under CI, a test that lacks a program fails, since a skip would pass unseen. */
export const inCi = process.env.CI === "true";

/**
 * For a test's `skip` option.
 * @param {unknown} found
 * @param {string} advice What to install.
 * @returns {string | false}
 * @throws under CI, if nothing was found.
 */
export function skipWithout(found, advice) {
  if (found) return false;
  if (inCi) throw new Error(`${advice} Nothing may be skipped when CI=true.`);
  return advice;
}

export const INSTALL_CHROMIUM = "Install Chromium or Chrome, or set CHROMIUM to its path.";

/** @returns {string | undefined} */
export function findChromium() {
  if (process.env.CHROMIUM) return process.env.CHROMIUM;
  const installed = [
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    join(process.env.ProgramFiles ?? "/", "Google/Chrome/Application/chrome.exe"),
  ];
  const names = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];
  return names.map(onPath).find(Boolean) ?? installed.find(existsSync);
}

/**
 * A Node of one major version: this one, the one that `NODE_<major>` names, or any on PATH.
 * @param {number} major
 * @returns {string | undefined}
 */
export function findNode(major) {
  return [process.execPath, process.env[`NODE_${major}`], ...allOnPath("node")].find(
    (node) => node && output(node, ["--version"]).startsWith(`v${major}.`),
  );
}

/** They keep the browser off the network. Its sandbox cannot start as root. */
export const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];

/**
 * A program from PATH, or else from conda-forge on a machine that has micromamba.
 * @param {string} program Also the name of its package.
 * @returns {string | undefined}
 */
export function condaProgram(program) {
  const found = onPath(program);
  if (found) return found;
  const prefix = join(toolsFolder, program);
  const installed = join(prefix, "bin", program);
  if (!existsSync(installed) && onPath("micromamba")) {
    console.error(`Installing ${program} from conda-forge`);
    runAside("micromamba", [
      "create",
      "--quiet",
      "--yes",
      "--prefix",
      prefix,
      "--channel",
      "conda-forge",
      program,
    ]);
  }
  return existsSync(installed) ? installed : undefined;
}
