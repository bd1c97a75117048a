import assert from "node:assert/strict";
import { request } from "node:http";
import { after, before, describe, test } from "node:test";
import { discoverOAuthProtectedResourceMetadata } from "@modelcontextprotocol/client";
import { generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { until } from "../support/until.js";
import { ADA, ISSUER, KINDS, Site, textOf } from "./setup.js";

const INITIALIZE = {
  method: "initialize",
  params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } },
};

/** A raw request, since `fetch` does not let a test set Host. */
function send(site, { token, headers, message = INITIALIZE, body, method = "POST", path = "/mcp" }) {
  const all = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    ...(token && { authorization: `Bearer ${token}` }),
    ...headers,
  };
  return new Promise((resolve, reject) =>
    request(new URL(path, site.url), { method, headers: all, agent: false }, async (response) => {
      const text = (await response.toArray()).join("");
      resolve({ status: response.statusCode, headers: response.headers, text });
    })
      .on("error", reject)
      .end(method === "POST" ? (body ?? JSON.stringify({ jsonrpc: "2.0", id: 1, ...message })) : undefined),
  );
}

describe("the proxy over HTTP", () => {
  const site = new Site();
  const claims = { sub: "ada", roles: ["staff"] };
  let token;

  before(async () => {
    site.configure({ one: site.scripted("one") });
    site.setRules([], { baseline: [{ connector: "one", tool: "echo" }] });
    await site.serve("--origin", "https://chat.example.com", "--clock-tolerance", "0");
    token = await site.sign(claims);
  });
  after(() => site.end());

  test("it listens on loopback", () => assert.equal(site.url.hostname, "127.0.0.1"));

  test("people who call at once each get their own list and their own answers", async () => {
    const people = KINDS.flatMap((kind) => [
      [kind, ADA],
      [kind, { id: "ben", roles: [] }],
    ]);
    await Promise.all(
      people.map(async ([kind, person]) => {
        const peer = await site.http(kind, { person });
        for (let turn = 0; turn < 5; turn++) {
          const mark = { kind, turn, id: person.id };
          assert.deepEqual(JSON.parse(textOf(await peer.call("one__echo", mark))), mark);
          const names = await peer.names();
          if (person === ADA) assert.ok(names.includes("one__drop"));
          else assert.deepEqual(names, ["one__echo"]);
        }
        if (person !== ADA) await assert.rejects(peer.call("one__drop"), /Unknown tool/);
      }),
    );
    assert.ok(!site.journal("one", "call").some(({ call }) => call === "drop"));
  });

  test("a token that is not valid is refused, with the way to the metadata", async () => {
    const complete = { ...claims, iss: ISSUER, aud: "toolrank", exp: Date.now() / 1000 + 600 };
    const bad = {
      missing: undefined,
      garbled: "a.b.c",
      expired: await site.sign({ ...claims, exp: Date.now() / 1000 - 5 }),
      "without expiry": await site.sign({ ...claims, exp: undefined }),
      early: await site.sign({ ...claims, nbf: Date.now() / 1000 + 600 }),
      "wrong audience": await site.sign({ ...claims, aud: "other" }),
      "wrong issuer": await site.sign({ ...claims, iss: "https://other.example.com" }),
      unsigned: new UnsecuredJWT(complete).encode(),
      "another key": await site.sign(claims, (await generateKeyPair("ES256")).privateKey),
      "a shared key": await new SignJWT(complete)
        .setProtectedHeader({ alg: "HS256" })
        .sign(new Uint8Array(32)),
      "no user": await site.sign({ roles: ["staff"] }),
      "odd roles": await site.sign({ sub: "ada", roles: ["staff", 1] }),
      "roles left out": await site.sign({ sub: "ada", _claim_names: { roles: "src1" } }),
    };
    const metadata = `resource_metadata="${site.url.origin}/.well-known/oauth-protected-resource/mcp"`;
    for (const [what, given] of Object.entries(bad)) {
      const { status, headers } = await send(site, { token: given });
      assert.deepEqual([status, headers["www-authenticate"]?.includes(metadata)], [401, true], what);
    }
    for (const kind of KINDS) await assert.rejects(site.http(kind, { token: bad.expired }));
    const { resource, authorization_servers } = await discoverOAuthProtectedResourceMetadata(site.url);
    assert.deepEqual([resource, authorization_servers], [site.url.href, [ISSUER]]);
  });

  test("a token stops working when it expires", async () => {
    const exp = Math.ceil(Date.now() / 1000) + 2;
    const brief = await site.sign({ ...claims, exp });
    await send(site, { token: brief });
    await until(() => Date.now() > exp * 1000);
    assert.equal((await send(site, { token: brief })).status, 401);
  });

  test("a session is its person's alone, and follows the roles of each token", async () => {
    const headers = { "mcp-session-id": (await send(site, { token })).headers["mcp-session-id"] };
    const list = (given) => send(site, { token: given, headers, message: { method: "tools/list" } });
    assert.match((await list(token)).text, /one__drop/);
    assert.equal((await list(undefined)).status, 401);
    assert.equal((await list(await site.sign({ ...claims, sub: "ben" }))).status, 404);
    const demoted = await list(await site.sign({ sub: "ada", roles: [] }));
    assert.ok(demoted.text.includes("one__echo") && !demoted.text.includes("one__drop"));
    await send(site, { token, headers, method: "DELETE" });
    assert.equal((await list(token)).status, 404);
  });

  test("a person's abandoned sessions make room for new ones", async () => {
    const own = await site.sign({ sub: "cleo", roles: [] });
    const ids = [];
    while (ids.length < 101) ids.push((await send(site, { token: own })).headers["mcp-session-id"]);
    const ping = (id) =>
      send(site, { token: own, headers: { "mcp-session-id": id }, message: { method: "ping" } });
    assert.deepEqual([(await ping(ids[0])).status, (await ping(ids[100])).status], [404, 200]);
  });

  test("one person's open requests are bounded, and nobody else's suffer", async () => {
    const greedy = await site.sign({ sub: "dan", roles: [] });
    const headers = { authorization: `Bearer ${greedy}`, "content-length": 2 };
    const held = Array.from({ length: 510 }, () =>
      request(site.url, { method: "POST", headers, agent: false }),
    );
    for (const unfinished of held) unfinished.on("error", () => {}).write("{");
    const statusFor = async (given) => (await send(site, { token: given, body: "{" })).status;
    await until(async () => (await statusFor(greedy)) === 429);
    assert.equal(await statusFor(token), 400);
    for (const unfinished of held) unfinished.destroy();
    await until(async () => (await statusFor(greedy)) === 400);
  });

  test("Host and Origin are checked", async () => {
    const status = async (headers) => (await send(site, { token, headers })).status;
    assert.equal(await status({ host: "other.example.com" }), 403);
    for (const origin of ["https://other.example.com", "null", "http://127.0.0.1:1"]) {
      assert.equal(await status({ origin }), 403);
    }
    assert.equal(await status({ host: `localhost:${site.url.port}` }), 200);
    const origin = "https://chat.example.com";
    for (const [method, expected] of [
      ["OPTIONS", 204],
      ["POST", 200],
    ]) {
      const response = await send(site, { token, method, headers: { origin } });
      assert.deepEqual(
        [response.status, response.headers["access-control-allow-origin"]],
        [expected, origin],
      );
    }
  });

  test("a body that is malformed or too large is refused", async () => {
    for (const body of ["{", "", "null", "[]", '{"jsonrpc":"2.0"}']) {
      assert.equal((await send(site, { token, body })).status, 400, body);
    }
    assert.equal((await send(site, { token, headers: { "content-length": 17 << 20 } })).status, 413);
    assert.equal((await send(site, { token, path: "/" })).status, 404);
  });

  for (const kind of KINDS) {
    test(`the ${kind} client's cancellation reaches the server`, async () => {
      const earlier = site.journal("one", "cancelled").length;
      const controller = new AbortController();
      const options = { signal: controller.signal, onprogress: () => controller.abort() };
      await assert.rejects((await site.http(kind)).call("one__wait", { ms: 600_000 }, options));
      await until(() => site.journal("one", "cancelled").length > earlier);
    });
  }
});

test("claims, scopes, a key file and the public URL can be chosen", async (t) => {
  const site = new Site(t);
  const flags =
    "--jwks keys.json --user-claim email --roles-claim https://example.com/access.roles --scope tools";
  const url = "https://tools.example.com/team/mcp";
  await site.configure({ one: site.scripted("one") }).serve(...flags.split(" "), "--public-url", url);
  const claims = { email: "ada@example.com", "https://example.com/access": { roles: "staff" } };
  assert.equal((await send(site, { token: await site.sign(claims) })).status, 403);
  const token = await site.sign({ ...claims, scope: "openid tools" });
  assert.ok((await (await site.http("v1", { token })).names()).includes("one__drop"));
  const headers = { host: "tools.example.com" };
  assert.equal((await send(site, { token, headers, path: "/team/mcp" })).status, 200);
  const { text } = await send(site, {
    headers,
    method: "GET",
    path: "/.well-known/oauth-protected-resource/team/mcp",
  });
  assert.deepEqual([JSON.parse(text).resource, JSON.parse(text).scopes_supported], [url, ["tools"]]);
});

test("nobody is let in while the keys cannot be fetched", async (t) => {
  const site = new Site(t);
  await site.configure({ one: site.scripted("one") }).serve();
  const token = await site.sign({ sub: "ada", roles: [] });
  const [answer] = site.provider.listeners("request");
  site.provider.removeAllListeners("request").on("request", (_, response) => response.writeHead(503).end());
  assert.equal((await send(site, { token })).status, 500);
  await site.logged(/keys for checking tokens cannot be read/);
  site.provider.removeAllListeners("request").on("request", answer);
  assert.equal((await send(site, { token })).status, 200);
  assert.ok(!site.log.includes(token));
});
