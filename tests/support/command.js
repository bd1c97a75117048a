import { join } from "node:path";
import { root } from "./markdown.js";

export const CLI = join(root, "pkg/dist/cli.js");

/**
 * V8's flags for a process that lives for about a second. They stop it from optimising code and
 * collecting garbage in the background, which takes about a quarter of such a process's CPU time.
 */
export const SHORT_LIVED = ["--liftoff-only", "--no-opt", "--single-threaded-gc", "--min-semi-space-size=16"];

/** Node's arguments for running the command. */
export const commandArgs = (...args) => [...SHORT_LIVED, CLI, ...args];
