// Runs the commands of the proxy's pages as they are written.
import assert from "node:assert/strict";
import { exec, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";
import { exportJWK, generateKeyPair } from "jose";
import { CLI } from "../support/command.js";
import { codeBlocks, root } from "../support/markdown.js";
import { Site, textOf } from "./setup.js";

const [init, guard, serve, approvals, http] = ["docs/proxy.md", "docs/proxy-http.md"]
  .flatMap((page) => codeBlocks(page))
  .filter(({ language }) => language === "sh")
  .map(({ code }) => code.trim());

test("three commands lead from a servers file to a guarded client and an open console", async (t) => {
  const site = new Site(t);
  mkdirSync(site.path("node_modules/.bin"), { recursive: true });
  symlinkSync(root, site.path("node_modules/toolrank"));
  symlinkSync(CLI, site.path("node_modules/.bin/toolrank"));
  site.write("project/shared/plan.txt", "Ship on Friday.");
  site.write("project/.vscode/mcp.json", { servers: { files: site.reference("filesystem", ["shared"]) } });
  const options = {
    cwd: site.path("project"),
    env: { ...process.env, TOOLRANK_TOKEN: "", npm_config_offline: "true" },
  };
  const run = async (line) => (await promisify(exec)(line, options)).stdout;
  /** On a free port, since the page's own may be taken. */
  function start(line) {
    const child = spawn(`${line} --port 0`, { ...options, shell: true, detached: true });
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (site.log += chunk));
    const closed = once(child, "close");
    site.onEnd(() => (child.exitCode === null && process.kill(-child.pid), closed));
  }

  await run(init);
  const { toolrank: entry } = JSON.parse(await run(guard)).mcpServers;
  const peer = await site.launch("v1", { ...entry, cwd: "/" });
  await site.logged(/files: Connected/);
  assert.equal((await peer.names()).length, 14);
  const read = async () => textOf(await peer.call("files__read_text_file", { path: "plan.txt" }));
  const [, id] = /request (\w+) waits/.exec(await read());

  start(serve);
  const [, origin, token] = await site.logged(/(http:\S+)\/#token=(\S+)/);
  const api = async (path, init) => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    return (await fetch(`${origin}/api/${path}`, { headers, ...init })).text();
  };
  assert.match(await (await fetch(origin)).text(), /<script/);
  assert.match(await api("catalog"), /move_file/);
  assert.match(await api("approvals"), /plan\.txt/);

  assert.match(await run(approvals.replace("5f3a9c1e", id)), /"path": "plan\.txt"[^]*Approved/);
  assert.equal(await read(), "Ship on Friday.");
  assert.match(await read(), /has not run/);
  const allow = {
    scope: "global",
    target: { connector: "files", tool: "list_directory" },
    decision: "allow",
  };
  await api("rules", { method: "POST", body: JSON.stringify(allow) });
  assert.match(textOf(await peer.call("files__list_directory", { path: "." })), /plan\.txt/);

  // The entry may end up in the servers file itself.
  const { mcpServers, ...rest } = JSON.parse(readFileSync(site.path("guarded/mcp.json"), "utf8"));
  site.write("guarded/mcp.json", { ...rest, mcpServers: { ...mcpServers, toolrank: entry } });
  site.write("project/keys.json", { keys: [await exportJWK((await generateKeyPair("ES256")).publicKey)] });
  start(http);
  const [, url] = await site.logged(/toolrank: Left out[^]*Listening on (\S+)/);
  assert.equal((await fetch(url, { method: "POST" })).status, 401);
});

test("the example of createProxy runs", async () => {
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ["examples/proxy.js"], {
    cwd: root,
  });
  assert.equal(stdout, "ada has: memory__read_graph\n", stderr);
});
