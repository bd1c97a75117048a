// What package.json says.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./shell.js";

/** @typedef {{ types: string, default: string }} Target */

/**
 * @type {{
 *   version: string,
 *   exports: Record<string, string | { import: Target, workerd?: Target, browser?: Target }>,
 *   bin: Record<string, string>,
 *   dependencies: object,
 *   peerDependencies: object,
 * }}
 */
export const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
