import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, test } from "node:test";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { compile, fingerprint } from "toolrank";
import { root } from "../support/markdown.js";
import { referenceServer, serverOffering } from "../support/servers.js";
import { until } from "../support/until.js";
import { pagedServer } from "./paged-server.js";
import { example, finished, project } from "./project.js";

const node = (...args) => ({ command: process.execPath, args });
const memory = referenceServer("memory");
const broken = node("-e", 'console.error("No database\\u001b[2J"); process.exit(3)');
const namesIn = (text, id) =>
  JSON.parse(text).tools.flatMap(({ connector, name }) => (connector === id ? name : []));

async function httpServer(t, names) {
  const server = createServer(async (request, response) => {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await pagedServer(names).connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/mcp` };
}

describe("discover", { concurrency: 2 }, () => {
  test("saves every page from stdio and HTTP servers, and one that fails hides no other", async (t) => {
    const mcpServers = {
      broken,
      memory,
      local: serverOffering("e", "d", "c", "b", "a\u202e"),
      remote: await httpServer(t, ["z", "y", "x"]),
      off: { ...broken, disabled: true },
    };
    const { run, read } = project({ "mcp.json": { mcpServers } });
    const { code, stdout, stderr } = await run("discover --servers mcp.json");
    assert.equal(code, 1);
    assert.match(
      stdout,
      /^broken +failed\nmemory +9 tools\nlocal +5 tools\nremote +3 tools\noff +skipped: disabled\nSaved 17 tools in catalog.json/,
    );
    assert.match(stderr, /^broken: \P{C}*No database\P{C}*\n$/u);
    const saved = read("catalog.json");
    assert.deepEqual(
      [namesIn(saved, "local"), namesIn(saved, "remote")],
      [
        ["a\u202e", "b", "c", "d", "e"],
        ["x", "y", "z"],
      ],
    );
    for (const tool of JSON.parse(saved).tools) assert.equal(tool.fingerprint, fingerprint(tool));
    assert.equal((await run("discover mcp.json --catalog -")).stdout, saved);
  });

  test("an entry that cannot be used is named, and hides no other from init or discover", async () => {
    const mcpServers = { locked: { ...memory, env: { TOKEN: "${input:token}" } }, memory };
    const { run, read } = project({ "mcp.json": { mcpServers } });
    const { code, stdout, stderr } = await run("init --servers mcp.json --catalog catalog.json");
    assert.equal(code, 1);
    assert.match(stdout, /2 connectors[^]*memory +9 tools\nlocked +failed/);
    assert.match(stderr, /^locked: mcp.json:\d+:\d+: /);
    assert.equal(namesIn(read("catalog.json"), "memory").length, 9);
  });

  test("loses no earlier tool to a failure or to another servers file, and overwrites no other file", async () => {
    const earlier = {
      version: 1,
      tools: ["broken", "local", "elsewhere"].map((connector) => ({ connector, name: "old" })),
    };
    const { run, read } = project({
      "mcp.json": { mcpServers: { broken, local: serverOffering("new") } },
      "down.json": { mcpServers: { broken } },
      "catalog.json": earlier,
      "policy.json": example,
    });
    assert.equal((await run("discover down.json --prune")).code, 2);
    assert.deepEqual(JSON.parse(read("catalog.json")), earlier);
    assert.deepEqual(JSON.parse((await run("discover mcp.json --json")).stdout).kept, ["elsewhere"]);
    const names = () => ["broken", "local", "elsewhere"].map((id) => namesIn(read("catalog.json"), id));
    assert.deepEqual(names(), [["old"], ["new"], ["old"]]);
    await run("discover mcp.json --prune");
    assert.deepEqual(names(), [["old"], ["new"], []]);
    assert.equal((await run("discover mcp.json --catalog policy.json")).code, 2);
    assert.deepEqual(JSON.parse(read("policy.json")), example);
  });

  test("keeps the tools of a server that lists none, or whose list has faults", async () => {
    const listing = (tools) =>
      node(
        "-e",
        `readline.createInterface({ input: process.stdin }).on("line", (line) => {
          const { id, method, params } = JSON.parse(line);
          const greeting = { ...params, capabilities: { tools: {} }, serverInfo: { name: "a", version: "1" } };
          const result = method === "initialize" ? greeting : { tools: ${JSON.stringify(tools)} };
          if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
        })`,
      );
    const inputSchema = { type: "object" };
    const faulty = listing([
      { name: "new", inputSchema },
      { name: "old", inputSchema: 7 },
    ]);
    const { run, read } = project({
      "mcp.json": { mcpServers: { empty: listing([]), faulty } },
      "catalog.json": {
        version: 1,
        tools: ["empty", "faulty"].map((connector) => ({ connector, name: "old" })),
      },
    });
    const names = () => ["empty", "faulty"].map((id) => namesIn(read("catalog.json"), id));
    const { code, stderr } = await run("discover mcp.json");
    assert.deepEqual([code, names()], [1, [["old"], ["new", "old"]]]);
    assert.match(stderr, /^empty: It lists no tools now[^]*^faulty: .*"old"/m);
    await run("discover mcp.json --prune");
    assert.deepEqual(names(), [["old"], ["new", "old"]]);
  });

  test("gives up on a silent server, and ends it when interrupted", async () => {
    const silent = node(
      "-e",
      'fs.writeFileSync("p", String(process.pid)); fs.renameSync("p", "pid"); setTimeout(() => {}, 300_000)',
    );
    const files = { "mcp.json": { mcpServers: { silent } } };
    assert.match(
      (await project(files).run("discover mcp.json --timeout 0.2")).stderr,
      /^silent: It did not answer/,
    );

    const { start, read, folder } = project(files);
    const child = start("discover mcp.json --timeout 200");
    const result = finished(child);
    await until(() => existsSync(join(folder, "pid")) || child.exitCode !== null);
    child.kill("SIGINT");
    assert.deepEqual([(await result).code, existsSync(join(folder, "catalog.json"))], [2, false]);
    assert.throws(() => process.kill(Number(read("pid")), 0), { code: "ESRCH" });
  });
});

describe("init", { concurrency: 2 }, () => {
  test("writes a policy that allows nothing outright and passes lint", async () => {
    const { run, read } = project({ "mcp.json": { mcpServers: { memory } } });
    assert.equal((await run("init --servers mcp.json --role engineer --catalog catalog.json")).code, 0);
    assert.equal((await run("lint --catalog catalog.json --fail-on note")).code, 0);
    const decide = (role) =>
      compile(read("policy.json"))
        .for({ id: "a", roles: [role] })
        .decide({ connector: "memory", name: "read_graph" }).decision;
    assert.deepEqual(["engineer", "admin", "guest"].map(decide), ["approval", "approval", "block"]);
  });

  test("starts no server unasked, overwrites nothing, and links the schema where there is one", async () => {
    const { run, read, folder } = project({
      "mcp.json": { mcpServers: { marker: node("-e", 'fs.writeFileSync("ran", "")') } },
    });
    assert.deepEqual(JSON.parse((await run("init mcp.json --json")).stdout).connectors, ["marker"]);
    const first = read("policy.json");
    const again = await run("init");
    assert.deepEqual([again.code, read("policy.json"), existsSync(join(folder, "ran"))], [2, first, false]);
    assert.equal(JSON.parse(first).$schema, undefined);

    for (const name of ["node_modules", "config"]) mkdirSync(join(folder, name));
    symlinkSync(root, join(folder, "node_modules/toolrank"), "junction");
    await run("init --policy config/policy.json");
    assert.ok(existsSync(join(folder, "config", JSON.parse(read("config/policy.json")).$schema)));
  });
});
