// A real authorization server, an MCP server that it protects, and a person's browser, all on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";
import { until } from "../support/until.js";
import { listen } from "./setup.js";

const SIGNING_KEY = await exportJWK((await generateKeyPair("RS256", { extractable: true })).privateKey);

/** Each account gets the tools `whoami`, `fail` and `write`, and one with its own name. */
function mcpServer(account, token) {
  const server = new Server({ name: "tracker", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: ["whoami", "fail", "write", `of_${account}`].map((name) => ({
      name,
      inputSchema: { type: "object" },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
    if (params.name === "fail") throw new Error(`Cannot use ${token}`);
    return { content: [{ type: "text", text: account }] };
  });
  return server;
}

export async function startTracker(site, { clients = [], tokenSeconds = 3600 } = {}) {
  const tracker = {
    /** Every token that was issued. */
    tokens: [],
    /** The access tokens that the MCP server no longer takes. */
    expired: new Set(),
    refreshes: 0,
    issuerIsDown: false,
    expireAll: () => tracker.tokens.forEach((token) => tracker.expired.add(token)),
  };
  const issuer = await listen(site, (request, response) =>
    tracker.issuerIsDown ? response.writeHead(503).end() : serveIssuer(request, response),
  );
  const resource = await listen(site, async (request, response) => {
    if (request.url.startsWith("/.well-known/oauth-protected-resource")) {
      return response.end(JSON.stringify({ resource: tracker.url, authorization_servers: [issuer.origin] }));
    }
    if (tracker.movedTo) return response.writeHead(307, { location: tracker.movedTo }).end();
    const token = request.headers.authorization?.replace("Bearer ", "");
    const found = token && !tracker.expired.has(token) && (await provider.AccessToken.find(token));
    const refuse = (status, challenge) =>
      response.writeHead(status, { "www-authenticate": `Bearer ${challenge}` }).end();
    if (!found || found.aud !== tracker.url) {
      return refuse(
        401,
        `resource_metadata="${resource.origin}/.well-known/oauth-protected-resource", scope="read"`,
      );
    }
    if (request.method !== "POST") return response.writeHead(405).end();
    const body = JSON.parse(Buffer.concat(await request.toArray()));
    if (body.params?.name === "write" && !found.scope.includes("write")) {
      return refuse(403, 'error="insufficient_scope", scope="write"');
    }
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await mcpServer(found.accountId, token).connect(transport);
    await transport.handleRequest(request, response, body);
  });
  tracker.url = `${resource.origin}/mcp`;

  const provider = new Provider(issuer.origin, {
    clients,
    jwks: { keys: [SIGNING_KEY] },
    cookies: { keys: ["for tests"] },
    scopes: ["openid", "offline_access", "read", "write"],
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    // A refresh token that is used twice ends the whole grant.
    rotateRefreshToken: true,
    ttl: { AccessToken: tokenSeconds, Grant: 3600, Interaction: 3600, RefreshToken: 3600, Session: 3600 },
    features: {
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: { enabled: true, getResourceServerInfo: () => ({ scope: "read write" }) },
    },
  });
  const serveIssuer = provider.callback();
  provider.on("grant.success", ({ body, oidc }) => {
    tracker.tokens.push(body.access_token, body.refresh_token);
    if (oidc.params.grant_type === "refresh_token") tracker.refreshes++;
  });
  return Object.assign(tracker, { provider, issuer: issuer.origin });
}

/** Follows a link as a browser would, signs in and consents. It stops before an address that `stopAt` matches. */
export async function browse(link, account, stopAt = /$^/) {
  const cookies = new Map();
  let [url, body] = [link];
  while (!stopAt.test(url)) {
    const headers = { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") };
    const response = await fetch(url, { redirect: "manual", headers, ...(body && { method: "POST", body }) });
    for (const line of response.headers.getSetCookie()) cookies.set(...line.split(";")[0].split("="));
    const text = await response.text();
    const location = response.headers.get("location");
    const prompt = /name="prompt" value="(\w+)"/.exec(text)?.[1];
    if (!location && !prompt) return { url, status: response.status, text };
    body = prompt && new URLSearchParams({ prompt, login: account, password: "any" });
    url = new URL(location ?? url, url).href;
  }
  return { url };
}

/** Starts `toolrank login`, and gives the link that it prints. */
export async function startLogin(site, env, ...args) {
  const child = site.spawn(["login", ...args], env);
  let stdout = "";
  child.stdout.on("data", (chunk) => (stdout += chunk));
  const ended = once(child, "close").then(([code]) => ({ code, stdout }));
  await until(() => /^http\S+\n/m.test(stdout) || child.exitCode !== null);
  return { child, ended, link: /^http\S+/m.exec(stdout)?.[0] ?? assert.fail(site.log) };
}

export async function login(site, env, user, account = user) {
  const { link, ended } = await startLogin(site, env, "tracker", "--user", user);
  await browse(link, account);
  const { code, stdout } = await ended;
  assert.equal(code, 0, site.log);
  return stdout;
}
