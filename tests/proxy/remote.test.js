import assert from "node:assert/strict";
import { test } from "node:test";
import { getRequestListener } from "@hono/node-server";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { createMcpHandler, legacyStatelessFallback } from "@modelcontextprotocol/server";
import { until } from "../support/until.js";
import { scriptedServers } from "./scripted-server.js";
import { answers, listen, Site, textOf } from "./setup.js";

/** A scripted server on a loopback port. Set `fault` to answer in its place. */
async function remote(site, kind) {
  const state = { notes: [], requests: [], fault: undefined };
  const note = (entry) => state.notes.push(entry);
  const create = scriptedServers({ note, onChange: async () => handler.notify?.toolsChanged() });
  const handler = kind === "modern" ? createMcpHandler(create) : { fetch: legacyStatelessFallback(create) };
  const streams = new Map();
  const serveSse = async (request, response) => {
    const stream = streams.get(request.url.split("=")[1]);
    if (stream) return stream.handlePostMessage(request, response);
    if (request.method !== "GET") return response.writeHead(405).end();
    const transport = new SSEServerTransport("/messages", response);
    streams.set(transport.sessionId, transport);
    response.on("close", () => streams.delete(transport.sessionId));
    await create().connect(transport);
  };
  const serve =
    kind === "sse"
      ? serveSse
      : getRequestListener((request) => handler.fetch(request), { overrideGlobalObjects: false });
  const { server, origin } = await listen(site, (request, response) => {
    state.requests.push(request.headers);
    (state.fault ?? serve)(request, response);
  });
  return Object.assign(state, { server, url: `${origin}/mcp` });
}

test("each kind of remote server gets the file's headers, and never the caller's token", async (t) => {
  const site = new Site(t);
  const [modern, legacy, sse] = await Promise.all(
    ["modern", "legacy", "sse"].map((kind) => remote(site, kind)),
  );
  const headers = { Authorization: "Bearer the-operator's" };
  site.configure({
    modern: { type: "http", url: modern.url, headers },
    legacy: { serverUrl: legacy.url, headers },
    sse: { type: "sse", url: sse.url, headers },
    untyped: { url: sse.url, headers },
  });
  await site.serve();
  const token = await site.sign({ sub: "ada", roles: ["staff"] });
  const peer = await site.http("v1", { token });
  assert.equal(textOf(await peer.call("modern__era")), "2026-07-28");
  for (const id of ["legacy", "sse", "untyped"]) assert.equal(textOf(await peer.call(`${id}__echo`)), "{}");
  const requests = [modern, legacy, sse].flatMap((server) => server.requests);
  assert.deepEqual([...new Set(requests.map(({ authorization }) => authorization))], [headers.Authorization]);
  assert.ok(!JSON.stringify([requests, modern.notes, legacy.notes]).includes(token));

  await peer.call("modern__add", { name: "new" });
  await until(async () => (await peer.names()).includes("modern__new"));
});

for (const kind of ["modern", "legacy", "sse"]) {
  test(`a call to a ${kind} server that breaks off fails, and is not sent again`, async (t) => {
    const site = new Site(t);
    const server = await remote(site, kind);
    const peer = await site.configure({ one: { url: server.url } }).stdio("v2");
    const onprogress = () => server.server.closeAllConnections();
    assert.match(
      textOf(await peer.call("one__wait", { ms: 60_000 }, { onprogress })),
      /may have taken effect/,
    );
    await until(() => answers(peer, "one__echo"));
    assert.equal(server.notes.filter(({ call }) => call === "wait").length, 1);
  });
}

test("a server's HTTP errors show no secret to the model or the log, and it recovers", async (t) => {
  const site = new Site(t);
  const server = await remote(site, "modern");
  site.configure({ one: { url: `${server.url}?key=query-secret`, headers: { "X-Key": "header-secret" } } });
  const peer = await site.stdio("v1");
  await peer.names();
  server.fault = ({ url, headers }, response) => response.writeHead(401).end(JSON.stringify([url, headers]));
  const result = await peer.call("one__echo");
  await site.logged(/one: It answered with HTTP status 401.*Trying again/);
  assert.ok(result.isError);
  assert.doesNotMatch(site.log + JSON.stringify(result), /-secret/);
  server.fault = undefined;
  await until(async () => (await peer.names()).includes("one__echo"));
});

test("an answer without end is cut off", async (t) => {
  const site = new Site(t);
  const server = await remote(site, "legacy");
  const peer = await site.configure({ one: { url: server.url } }).stdio("v2");
  await peer.names();
  server.fault = (_, response) => {
    server.fault = undefined;
    response.writeHead(200, { "content-type": "text/event-stream" });
    const line = `data: ${"x".repeat(4 << 20)}\n`;
    const more = (error) => error || response.write(line, more);
    more();
  };
  assert.ok((await peer.call("one__echo")).isError);
  await site.logged(/more than 64 MiB/);
});
