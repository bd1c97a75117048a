import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { commandArgs } from "../support/command.js";
import { root } from "../support/markdown.js";
import { scratch } from "../support/scratch.js";
import { localServer, referenceServer } from "../support/servers.js";
import { until } from "../support/until.js";

export const ISSUER = "https://id.example.com";
/** The v1 client, and the v2 client on the old and on the new revision. */
export const KINDS = ["v1", "v2", "modern"];
/** Each way of reaching the proxy, with each kind of client. */
export const CONNECTIONS = ["stdio", "http"].flatMap((front) => KINDS.map((kind) => [front, kind]));
export const ADA = { id: "ada", roles: ["staff"] };

export const rule = (connector, tool, decision) => ({
  scope: "global",
  target: { connector, tool },
  decision,
});
export const textOf = (result) => result.content.map(({ text }) => text).join("");

export const YES = { action: "accept", content: { approve: true } };

/** The short id of the approval that a result waits for. */
export const idIn = (result) => (
  assert.ok(result.isError),
  /request ([0-9a-f]{8}) waits/.exec(textOf(result))[1]
);

export const answers = (peer, name) =>
  peer.call(name).then(
    ({ isError }) => !isError,
    () => false,
  );

export async function listen(site, handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  site.onEnd(() => server.close().closeAllConnections());
  return { server, origin: `http://127.0.0.1:${server.address().port}` };
}

/** A folder with a policy and a servers file, and the proxies and clients that run on it. */
export class Site {
  folder = scratch();
  log = "";
  #endings = [];

  /** `t` is the test that it lasts for. Without one, call `end`. */
  constructor(t) {
    t?.after(() => this.end());
  }

  onEnd(ending) {
    this.#endings.unshift(ending);
  }

  async end() {
    for (const ending of this.#endings) await ending();
  }

  path(name) {
    return join(this.folder, name);
  }

  write(name, content) {
    mkdirSync(join(this.path(name), ".."), { recursive: true });
    const raw = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(this.path(name), raw ? content : JSON.stringify(content, null, 2));
  }

  remove(name) {
    rmSync(this.path(name));
  }

  /** Writes the servers file, and a policy that opens them all to the role `staff`. */
  configure(mcpServers, rules = []) {
    this.write("mcp.json", { mcpServers });
    this.connectors = Object.keys(mcpServers).map((id) => ({ id }));
    this.setRules(rules);
    return this;
  }

  setRules(rules, more) {
    const open = { scope: { role: "staff" }, target: { category: "external" }, decision: "allow" };
    const { connectors } = this;
    this.write("policy.json", {
      version: 1,
      connectors,
      roles: [{ id: "staff" }],
      rules: [open, ...rules],
      ...more,
    });
  }

  scripted(id, env) {
    return {
      ...localServer("tests/proxy/scripted-server.js"),
      env: { JOURNAL: this.path(`${id}.journal`), ...env },
    };
  }

  /** A server that writes its JSON by hand. `script` says what is odd about it, and can be written again. */
  raw(id, script = {}) {
    this.write(`${id}.script`, script);
    const env = { JOURNAL: this.path(`${id}.journal`), SCRIPT: this.path(`${id}.script`) };
    return { command: process.execPath, args: [join(root, "tests/proxy/raw-server.js")], env };
  }

  /** A server with one tool, `echo`, for a test that needs no more. It starts in a third of the time. */
  plain(id) {
    return this.raw(id, { tools: [{ name: "echo", inputSchema: { type: "object" } }] });
  }

  /** Makes the policy share these kinds of each connector, as in `{ files: ["resources"] }`. */
  share(kinds, rules = [], more) {
    this.connectors = this.connectors.map(({ id }) => ({ id, ...(kinds[id] && { shares: kinds[id] }) }));
    this.setRules(rules, more);
    return this;
  }

  reference(name, args = [], env = {}) {
    return { ...referenceServer(name, ...args), env };
  }

  /** The entries of a scripted server's journal that have this field. */
  journal(id, field) {
    const file = this.path(`${id}.journal`);
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line)).filter((entry) => field in entry);
  }

  logged(pattern) {
    return until(() => pattern.exec(this.log), `${pattern} in the log`).catch(({ message }) =>
      assert.fail(`${message}\n${this.log}`),
    );
  }

  /** Runs a command that ends by itself. */
  run(args, env) {
    const options = { cwd: this.folder, env: { ...process.env, ...env }, timeout: 90_000 };
    return new Promise((resolve) =>
      execFile(process.execPath, commandArgs(...args), options, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      ).stdin.end(),
    );
  }

  approvals(...args) {
    return this.run(["approvals", ...args, "--policy", "policy.json"]);
  }

  proxyArgs(...more) {
    return ["proxy", "--policy", "policy.json", "--servers", "mcp.json", "--start-wait", "90", ...more];
  }

  spawn(args, env) {
    const child = spawn(process.execPath, commandArgs(...args), {
      cwd: this.folder,
      env: { ...process.env, TOOLRANK_HOME: this.path("toolrank-home"), ...env },
    });
    child.stderr.on("data", (chunk) => (this.log += chunk));
    const ended = once(child, "close");
    this.onEnd(() => (child.kill("SIGINT"), ended));
    return child;
  }

  /** Starts a proxy for one person, and connects a client to it. */
  stdio(kind, { person = ADA, flags = [], env, ...options } = {}) {
    const who = ["--user", person.id, ...person.roles.flatMap((role) => ["--role", role])];
    const args = commandArgs(...this.proxyArgs(...who, ...flags));
    return this.launch(kind, { command: process.execPath, args, env, cwd: this.folder }, options);
  }

  launch(kind, parameters, options) {
    const transport = new (kind === "v1" ? StdioV1 : StdioV2)({ ...parameters, stderr: "pipe" });
    transport.stderr.on("data", (chunk) => (this.log += chunk));
    return this.#connect(kind, transport, options);
  }

  /** Starts a proxy for many people, and an identity provider for it. */
  async serve(...flags) {
    const { publicKey, privateKey } = await generateKeyPair("ES256");
    const keys = { keys: [await exportJWK(publicKey)] };
    const provider = await listen(this, (_, response) => response.end(JSON.stringify(keys)));
    this.write("keys.json", keys);
    this.provider = provider.server;
    this.sign = (claims, key = privateKey) =>
      new SignJWT({ iss: ISSUER, aud: "toolrank", exp: Date.now() / 1000 + 3600, ...claims })
        .setProtectedHeader({ alg: "ES256" })
        .sign(key);
    const auth = ["--issuer", ISSUER, "--audience", "toolrank", "--jwks", provider.origin];
    this.proxy = this.spawn(this.proxyArgs("--port", "0", ...auth, ...flags));
    this.url = new URL((await this.logged(/Listening on (\S+)/))[1]);
  }

  async http(kind, { person = ADA, token, ...options } = {}) {
    token ??= await this.sign({ sub: person.id, roles: person.roles });
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    const Transport = kind === "v1" ? HttpV1 : v2.StreamableHTTPClientTransport;
    return this.#connect(kind, new Transport(this.url, { requestInit }), options);
  }

  /** `onPrompt`, `onSample` and `roots` each give the client that capability. */
  async #connect(kind, transport, { onPrompt, onSample, roots } = {}) {
    const peer = { changes: 0 };
    const client = new (kind === "v1" ? ClientV1 : v2.Client)(
      { name: "test", version: "1" },
      {
        capabilities: {
          ...(onPrompt && { elicitation: {} }),
          ...(onSample && { sampling: {} }),
          ...(roots && { roots: { listChanged: true } }),
        },
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: () => peer.changes++ } },
        ...(kind === "modern" && { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
      },
    );
    for (const [schema, method, handler] of [
      [ElicitRequestSchema, "elicitation/create", onPrompt],
      [CreateMessageRequestSchema, "sampling/createMessage", onSample],
      [ListRootsRequestSchema, "roots/list", roots && (() => ({ roots: roots().map((uri) => ({ uri })) }))],
    ]) {
      if (handler) client.setRequestHandler(kind === "v1" ? schema : method, ({ params }) => handler(params));
    }
    this.onEnd(() => client.close());
    await client.connect(transport);
    return Object.assign(peer, {
      client,
      names: async () => (await client.listTools()).tools.map(({ name }) => name),
      call: (name, args = {}, options) =>
        client.callTool({ name, arguments: args }, ...(kind === "v1" ? [undefined, options] : [options])),
    });
  }
}
