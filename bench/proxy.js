// What `toolrank proxy` adds to a call, and how it holds up under 100 clients.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { bytes, count, duration, median, table } from "./harness.js";

/** @import { Transport } from "@modelcontextprotocol/client" */
/** @typedef {() => Promise<void>} Call */

const CLI = fileURLToPath(new URL("../pkg/dist/cli.js", import.meta.url));
const SERVER = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-everything/dist/index.js"));
const [ROUNDS, WARM_ROUNDS, CALLS] = [15, 10, 100];
const [CLIENTS, STAGES, STAGE_CALLS] = [100, 5, 40];

const folder = mkdtempSync(join(tmpdir(), "toolrank-bench-"));
/** @type {(() => unknown)[]} */
const endings = [];
const { publicKey, privateKey } = await generateKeyPair("ES256");
const files = {
  "mcp.json": { mcpServers: { everything: { command: process.execPath, args: [SERVER] } } },
  "keys.json": { keys: [await exportJWK(publicKey)] },
  "policy.json": {
    version: 1,
    connectors: [{ id: "everything" }],
    roles: [{ id: "staff" }],
    rules: [
      { scope: { role: "staff" }, target: { connector: "everything" }, decision: "allow" },
      { scope: "global", target: { connector: "everything", tool: "get-sum" }, decision: "approval" },
    ],
  },
};
for (const [name, data] of Object.entries(files)) writeFileSync(join(folder, name), JSON.stringify(data));
const proxy = [CLI, ..."proxy --policy policy.json --servers mcp.json --start-wait 60".split(" ")];

/**
 * @param {Transport} transport
 * @param {boolean} modern Whether to speak revision 2026-07-28.
 * @returns {Promise<Client>}
 */
async function connect(transport, modern) {
  const versionNegotiation = { mode: modern ? { pin: "2026-07-28" } : /** @type {const} */ ("legacy") };
  const client = new Client(
    { name: "bench", version: "1" },
    { versionNegotiation, capabilities: { elicitation: {} } },
  );
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { approve: true } }));
  await client.connect(transport);
  endings.unshift(() => client.close());
  return client;
}

/**
 * @param {string[]} args
 * @param {boolean} [modern]
 * @returns {Promise<Client>}
 */
function overStdio(args, modern = false) {
  return connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: folder, stderr: "ignore" }),
    modern,
  );
}

/**
 * @param {URL} url
 * @param {string} sub
 * @param {boolean} modern
 * @returns {Promise<Client>}
 */
async function overHttp(url, sub, modern) {
  const token = await new SignJWT({ sub, roles: ["staff"], iss: "bench", aud: "toolrank" })
    .setProtectedHeader({ alg: "ES256" })
    .setExpirationTime("1h")
    .sign(privateKey);
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connect(new StreamableHTTPClientTransport(url, { requestInit }), modern);
}

/** @returns {Promise<{ url: URL, heap: () => Promise<number>, resident: () => number }>} */
async function startHttpProxy() {
  const probe = 'process.on("message", () => (gc(), process.send(process.memoryUsage().heapUsed)))';
  const flags = ["--expose-gc", "--import", `data:text/javascript,${probe}`];
  const auth = "--port 0 --issuer bench --audience toolrank --jwks keys.json".split(" ");
  const child = spawn(process.execPath, [...flags, ...proxy, ...auth], {
    cwd: folder,
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  const ended = once(child, "exit");
  endings.unshift(() => (child.kill(), ended));
  const stderr = /** @type {import("node:stream").Readable} */ (child.stderr);
  for await (const line of createInterface(stderr)) {
    const address = /Listening on (\S+)/.exec(line)?.[1];
    if (address === undefined) continue;
    return {
      url: new URL(address),
      heap: async () => (child.send("measure"), (await once(child, "message"))[0]),
      resident: () => 1024 * Number(execFileSync("ps", ["-o", "rss=", "-p", String(child.pid)])),
    };
  }
  throw new Error("The proxy did not start.");
}

/**
 * @param {Client} client
 * @param {string} [name]
 * @returns {Call}
 */
function echo(client, name = "everything__echo") {
  return async () => {
    const { content } = await client.callTool({ name, arguments: { message: "hello" } });
    if (content[0]?.type !== "text" || content[0].text !== "Echo: hello")
      throw new Error(JSON.stringify(content));
  };
}

/**
 * @param {Call} call
 * @param {number} times
 * @returns {Promise<number[]>} Each call's nanoseconds. The work is in other processes, so this is wall time.
 */
async function time(call, times) {
  const samples = [];
  while (samples.length < times) {
    const start = performance.now();
    await call();
    samples.push((performance.now() - start) * 1e6);
  }
  return samples;
}

/** @type {(samples: number[]) => number} */
const slowest = (samples) => samples.toSorted((a, b) => a - b)[Math.floor(samples.length * 0.99)] ?? NaN;

/** @param {URL} url */
async function latency(url) {
  /** @type {(user: string, modern?: boolean) => Promise<Client>} */
  const proxied = (user, modern) => overStdio([...proxy, "--user", user, "--role", "staff"], modern);
  const veteran = await proxied("ben");
  for (let a = 0; a < 200; a++)
    await veteran.callTool({ name: "everything__get-sum", arguments: { a, b: 1 } });
  const cases = Object.entries({
    "Direct, stdio": echo(await overStdio([SERVER]), "echo"),
    "Proxy, stdio, 2025-11-25": echo(await proxied("ada")),
    "Proxy, stdio, 2026-07-28": echo(await proxied("ada", true)),
    "Proxy, stdio, after 200 approvals": echo(veteran),
    "Proxy, HTTP with a token, 2025-11-25": echo(await overHttp(url, "ada", false)),
    "Proxy, HTTP with a token, 2026-07-28": echo(await overHttp(url, "ada", true)),
  }).map(([name, call]) => ({ name, call, samples: /** @type {number[]} */ ([]) }));
  // Rounds take turns, so that a slow moment hits all alike.
  for (let round = -WARM_ROUNDS; round < ROUNDS; round++) {
    for (const { call, samples } of cases) {
      const taken = await time(call, CALLS);
      if (round >= 0) samples.push(...taken);
    }
  }
  const direct = median(cases[0]?.samples ?? []);
  table(
    "One call to the reference server's echo tool",
    ["Path", "Median", "Added", "99th percentile"],
    cases.map(({ name, samples }, index) => [
      name,
      duration(median(samples)),
      index === 0 ? "" : duration(Math.max(0, median(samples) - direct)),
      duration(slowest(samples)),
    ]),
  );
}

/** @param {Awaited<ReturnType<typeof startHttpProxy>>} served */
async function crowd({ url, heap, resident }) {
  const people = Array.from({ length: CLIENTS }, (_, index) =>
    overHttp(url, `person${index}`, index % 2 === 0),
  );
  const clients = await Promise.all(people);
  const rows = [];
  for (let stage = 1; stage <= STAGES; stage++) {
    const start = performance.now();
    const work = clients.map(async (client) => (await client.listTools(), time(echo(client), STAGE_CALLS)));
    const samples = (await Promise.all(work)).flat();
    const rate = count((samples.length * 1000) / (performance.now() - start), 3);
    rows.push([
      count(stage * samples.length),
      rate,
      duration(median(samples)),
      bytes(await heap()),
      bytes(resident()),
    ]);
  }
  table(
    `${CLIENTS} people over HTTP, half on each revision, all calling without pause`,
    ["Calls so far", "Per second", "Median", "Proxy's live heap", "Proxy's resident memory"],
    rows,
  );
}

try {
  const served = await startHttpProxy();
  await latency(served.url);
  await crowd(served);
} finally {
  for (const ending of endings) await ending();
  rmSync(folder, { recursive: true, force: true });
}
