import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { commandArgs } from "../support/command.js";
import { root } from "../support/markdown.js";
import { scratch } from "../support/scratch.js";

export const example = JSON.parse(readFileSync(join(root, "examples/policy.json"), "utf8"));

export async function finished(child, input = "") {
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { code, stdout, stderr };
}

/** A folder with some files, in which to run the command. Data is saved as indented JSON. */
export function project(files = {}) {
  const folder = scratch();
  const write = (name, data) =>
    writeFileSync(
      join(folder, name),
      typeof data === "string" || Buffer.isBuffer(data) ? data : JSON.stringify(data, null, 2),
    );
  for (const [name, data] of Object.entries(files)) write(name, data);
  const start = (line, env) =>
    spawn(process.execPath, commandArgs(...(Array.isArray(line) ? line : line.split(" "))), {
      cwd: folder,
      env: { ...process.env, ...env },
    });
  return {
    folder,
    write,
    start,
    read: (name) => readFileSync(join(folder, name), "utf8"),
    run: (line, { input, env } = {}) => finished(start(line, env), input),
  };
}
