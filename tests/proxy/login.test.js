// `toolrank login`, and what `discover` and a proxy for one person do with the account.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { until } from "../support/until.js";
import { browse, login, startLogin, startTracker } from "./oauth-servers.js";
import { listen, Site, textOf } from "./setup.js";

async function setUp(t, entry, options) {
  const site = new Site(t);
  const tracker = await startTracker(site, options);
  site.configure({ tracker: { url: tracker.url, ...entry } });
  const env = { TOOLRANK_HOME: site.path("home") };
  const discover = (user = "ada") =>
    site.run(["discover", "mcp.json", "--catalog", "-", "--user", user], env);
  const accountOf = async (user) => /"of_(\w+)"/.exec((await discover(user)).stdout)?.[1];
  return { site, tracker, env, discover, accountOf };
}

describe("toolrank login", { concurrency: 2 }, () => {
  test("each person's sign-in is their own, is kept secret, and ends at logout", async (t) => {
    const { site, tracker, env, discover, accountOf } = await setUp(t);
    assert.match((await discover()).stderr, /needs a sign-in.*toolrank login tracker --user ada/);
    const printed = await login(site, env, "ada", "lovelace");
    assert.deepEqual([await accountOf("ada"), await accountOf("ben")], ["lovelace", undefined]);

    const peer = await site.stdio("v2", { env });
    assert.equal(textOf(await peer.call("tracker__whoami")), "lovelace");
    const failure = await peer.call("tracker__fail").then(textOf, ({ message }) => message);
    assert.match(failure, /Cannot use \*\*\*/);

    const home = site.path("home");
    assert.deepEqual(
      [home, join(home, "key")].map((path) => statSync(path).mode & 0o077),
      [0, 0],
    );
    const files = readdirSync(site.folder, { recursive: true }).map((name) => site.path(name));
    const written = files
      .filter((path) => statSync(path).isFile())
      .map((path) => readFileSync(path, "latin1"));
    assert.equal(tracker.tokens.filter(Boolean).length, 2);
    for (const token of tracker.tokens) assert.ok(![printed, site.log, ...written].join().includes(token));

    assert.match((await site.run(["logout", "tracker", "--user", "ada"], env)).stdout, /Signed out/);
    assert.equal(await tracker.provider.RefreshToken.find(tracker.tokens[1]), undefined);
    assert.match(
      await peer.call("tracker__whoami").then(textOf, ({ message }) => message),
      /toolrank login|Unknown tool/,
    );
  });

  test("processes that meet an expired token together use the refresh token once", async (t) => {
    const { site, tracker, env } = await setUp(t, { oauth: true });
    await login(site, env, "ada");
    const peers = await Promise.all([1, 2, 3].map(() => site.stdio("v2", { env })));
    await Promise.all(peers.map((peer) => peer.names()));
    for (const round of [1, 2, 3]) {
      tracker.expireAll();
      const results = await Promise.all([...peers, ...peers].map((peer) => peer.call("tracker__whoami")));
      assert.deepEqual(new Set(results.map(textOf)), new Set(["ada"]));
      assert.equal(tracker.refreshes, round);
    }
  });

  test("a token is replaced before it is sent past its time", async (t) => {
    const { site, tracker, env, accountOf } = await setUp(t, {}, { tokenSeconds: 4 });
    await login(site, env, "ada");
    const signedInAt = Date.now();
    await until(() => Date.now() > signedInAt + 2_000);
    assert.deepEqual([await accountOf("ada"), tracker.refreshes > 0], ["ada", true]);
  });

  test("an outage of the issuer loses no sign-in, and a withdrawn one asks for another", async (t) => {
    const { site, tracker, env, discover, accountOf } = await setUp(t);
    await login(site, env, "ada");
    tracker.expireAll();
    tracker.issuerIsDown = true;
    assert.match((await discover()).stderr, /cannot be refreshed right now/);
    tracker.issuerIsDown = false;
    assert.equal(await accountOf("ada"), "ada");

    await (await tracker.provider.RefreshToken.find(tracker.tokens.at(-1))).destroy();
    tracker.expireAll();
    assert.match((await discover()).stderr, /sign-in has ended.*toolrank login/);
  });

  test("a call that needs more scope says so, and the next sign-in asks for it", async (t) => {
    const { site, env } = await setUp(t);
    await login(site, env, "ada");
    const peer = await site.stdio("v2", { env });
    const refusal = textOf(await peer.call("tracker__write"));
    assert.match(refusal, /more permissions.*toolrank login tracker/);
    assert.doesNotMatch(refusal, /may have taken effect/);
    await login(site, env, "ada");
    assert.equal(textOf(await peer.call("tracker__write")), "ada");
  });

  test("an entry that is pointed at another address, or is redirected there, sends it no token", async (t) => {
    const { site, tracker, env, discover } = await setUp(t);
    await login(site, env, "ada");
    const seen = [];
    const other = await listen(site, (request, response) => {
      seen.push(request.headers.authorization);
      response.writeHead(500).end();
    });
    site.configure({ tracker: { url: `${other.origin}/mcp` } });
    await discover();
    assert.ok(seen.length > 0);
    site.configure({ tracker: { url: tracker.url } });
    tracker.movedTo = `${other.origin}/mcp`;
    assert.equal((await discover()).code, 2);
    assert.deepEqual(new Set(seen), new Set([undefined]));
  });

  test("a registered client signs in, and the browser's last address can be pasted", async (t) => {
    const spare = await listen(new Site(t), () => {});
    const { port } = spare.server.address();
    spare.server.close();
    const client = {
      client_id: "ours",
      client_secret: "s3cret-of-ours",
      grant_types: ["authorization_code", "refresh_token"],
      redirect_uris: [`http://localhost:${port}/callback`],
    };
    const oauth = { client_id: "ours", clientSecret: "${env:SECRET}", callbackPort: port, scopes: ["read"] };
    const { site, tracker, env, accountOf } = await setUp(t, { oauth }, { clients: [client] });
    env.SECRET = client.client_secret;
    const refused = await site.run(["login", "tracker", "--servers", "mcp.json"], env);
    assert.deepEqual([refused.code, refused.stdout], [2, ""]);
    assert.ok(
      refused.stderr.includes(`${tracker.issuer}. If the client's secret is from there`),
      refused.stderr,
    );
    site.configure({ tracker: { url: tracker.url, oauth: { ...oauth, issuer: tracker.issuer } } });
    const { child, link, ended } = await startLogin(site, env, "tracker", "--user", "ada");
    assert.equal((await fetch(`http://127.0.0.1:${port}/callback?code=theirs&state=wrong`)).status, 400);
    child.stdin.write(`${(await browse(link, "ada", /^[^?]*\/callback/)).url}\n`);
    assert.equal((await ended).code, 0, site.log);
    assert.equal(await accountOf("ada"), "ada");
  });

  test("it says why it cannot sign in", async (t) => {
    const { site, tracker, env } = await setUp(t);
    const open = await listen(site, (request, response) =>
      response.writeHead(request.url === "/mcp" ? 200 : 404).end(),
    );
    const metadata = await (await fetch(`${tracker.issuer}/.well-known/openid-configuration`)).text();
    const impostor = await listen(site, ({ url }, response) =>
      url.endsWith("/oauth-authorization-server")
        ? response.end(metadata)
        : response.writeHead(url === "/mcp" ? 401 : 404).end(),
    );
    site.configure({
      tracker: { url: tracker.url },
      impostor: { url: `${impostor.origin}/mcp` },
      pinned: { url: tracker.url, oauth: { issuer: "https://id.example.com" } },
      keyed: { url: tracker.url, headers: { Authorization: "Bearer s3cret" } },
      open: { url: `${open.origin}/mcp` },
    });
    for (const [args, message] of [
      ["traker", /no such server. It has: tracker, impostor, pinned/],
      ["impostor", /Issuer mismatch/],
      ["pinned", /not the "issuer" of its entry/],
      ["keyed", /no Authorization header/],
      ["open", /does not ask for a sign-in/],
      ["tracker --timeout 0.1", /Nobody signed in within/],
    ]) {
      const { code, stderr } = await site.run(["login", ...args.split(" ")], env);
      assert.equal(code, 2);
      assert.match(stderr, message);
    }
    const { link, ended } = await startLogin(site, env, "tracker");
    const { searchParams } = new URL(link);
    await fetch(`${searchParams.get("redirect_uri")}?error=access_denied&state=${searchParams.get("state")}`);
    assert.equal((await ended).code, 2);
    assert.match(site.log, /answered "access_denied"/);
  });
});
