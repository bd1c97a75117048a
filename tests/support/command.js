import { join } from "node:path";
import { root } from "./markdown.js";

export const CLI = join(root, "pkg/dist/cli.js");

/**
 * Node's arguments for running the command. The flag stops V8 from optimising WebAssembly in the
 * background, which takes a sixth of the CPU time of a process that lives for a second.
 */
export const commandArgs = (...args) => ["--liftoff-only", CLI, ...args];
