// The two ways to serve the built console. The benchmark uses them too.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { fileStore } from "toolrank/files";
import { preview } from "vite";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const TOKEN = "a-token+for/the-tests-0123456789";

/**
 * www/dist as plain files, below a path, with no headers of ours.
 * @returns {Promise<{ url: string, stop(): void }>}
 */
export async function serveStandalone() {
  const server = await preview({
    configFile: false,
    root: join(root, "www"),
    base: "/some/folder/",
    preview: { host: "127.0.0.1", port: 0 },
  });
  return { url: server.resolvedUrls?.local[0] ?? "", stop: () => void server.close() };
}

/**
 * A real `toolrank serve` on files of its own.
 * @param {{ policy?: object | string, builtins?: object[], playbooks?: object[] }} files
 */
export async function serveConnected(files) {
  const folder = mkdtempSync(join(tmpdir(), "toolrank-console-"));
  const path = join(folder, "policy.json");
  const args = ["serve", "--policy", path];
  for (const [name, content] of Object.entries(files)) {
    const file = join(folder, `${name}.json`);
    writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content, null, 2));
    if (name !== "policy") args.push(`--${name}`, file);
  }

  /** @type {(port: string, token: string) => Promise<{ url: string, end(): Promise<void> }>} */
  const start = async (port, token) => {
    const child = spawn(process.execPath, [join(root, "pkg/dist/cli.js"), ...args, "--port", port], {
      env: { ...process.env, TOOLRANK_TOKEN: token },
      stdio: ["ignore", "pipe", "inherit"],
    });
    const exited = once(child, "exit");
    const end = async () => void (child.kill("SIGKILL"), await exited);
    for await (const line of createInterface(child.stdout)) {
      const origin = /http:\/\/[\w.]+:\d+/.exec(line)?.[0];
      if (origin) return { url: `${origin}/`, end };
    }
    throw new Error("toolrank serve ended before it listened.");
  };

  let running = await start("0", TOKEN);
  return {
    url: running.url,
    path,
    store: fileStore(path),
    saved: () => JSON.parse(readFileSync(path, "utf8")),
    pause: () => running.end(),
    resume: async (token = TOKEN) => void (running = await start(new URL(running.url).port, token)),
    async stop() {
      await running.end();
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
