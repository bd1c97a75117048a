// Starts the reference filesystem and memory MCP servers on a temporary folder, for the examples.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

/**
 * @param {string} name
 * @param {string[]} args
 * @param {Record<string, string>} env
 * @returns {Promise<Client>}
 */
async function start(name, args, env) {
  const script = createRequire(import.meta.url).resolve(`@modelcontextprotocol/${name}/dist/index.js`);
  const client = new Client({ name: "toolrank-example", version: "1.0.0" });
  const options = { command: process.execPath, args: [script, ...args], env };
  await client.connect(new StdioClientTransport({ ...options, stderr: "ignore" }));
  return client;
}

/**
 * `folder` is what the filesystem server serves. It holds `plan.txt`.
 * @returns {Promise<{ files: Client, memory: Client, folder: string, stop: () => Promise<void> }>}
 */
export async function startServers() {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "toolrank-example-")));
  process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));
  const folder = join(scratch, "shared");
  mkdirSync(folder);
  writeFileSync(join(folder, "plan.txt"), "Ship on Friday.");
  const [files, memory] = await Promise.all([
    start("server-filesystem", [folder], {}),
    start("server-memory", [], { MEMORY_FILE_PATH: join(scratch, "memory.jsonl") }),
  ]);
  return {
    files,
    memory,
    folder,
    stop: async () => void (await Promise.all([files.close(), memory.close()])),
  };
}
