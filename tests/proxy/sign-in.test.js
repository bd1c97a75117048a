// People connect their own accounts to a proxy that serves many.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { openInstallation } from "toolrank";
import { withoutPostgres } from "../support/postgres.js";
import { until } from "../support/until.js";
import { startDatabase } from "./database.js";
import { browse, startTracker } from "./oauth-servers.js";
import { ISSUER, Site, textOf } from "./setup.js";

const codeIn = ({ text }) => /<h1>([A-Z]{5}-[A-Z]{5})</.exec(text)?.[1] ?? assert.fail(text);

describe("signing in over HTTP", () => {
  const site = new Site();
  let tracker;

  before(async () => {
    process.env.TOOLRANK_HOME = site.path("home");
    tracker = await startTracker(site);
    await site.configure({ tracker: { url: tracker.url, oauth: true } }).serve();
  });
  after(() => site.end());

  async function arrive(id, kind = "v2") {
    const peer = await site.http(kind, { person: { id, roles: ["staff"] } });
    return Object.assign(peer, {
      link: async () => /http\S+/.exec(textOf(await peer.call("tracker__sign_in")))[0],
      confirm: async (code) => !(await peer.call("tracker__sign_in", { code })).isError,
      async signIn(account) {
        assert.ok(await peer.confirm(codeIn(await browse(await peer.link(), account))));
        await until(async () => (await peer.names()).includes(`tracker__of_${account}`));
      },
    });
  }

  async function api(person, method, query = "") {
    const headers = person
      ? { authorization: `Bearer ${await site.sign({ sub: person, roles: ["staff"] })}` }
      : {};
    const response = await fetch(`${site.url}/sign-in/servers/tracker${query}`, { method, headers });
    return { status: response.status, ...(await response.json()) };
  }

  test("each person gets their own list, and calls with their own account", async () => {
    const [ada, ben, cleo] = await Promise.all([
      arrive("ada", "v1"),
      arrive("ben", "modern"),
      arrive("cleo"),
    ]);
    assert.deepEqual(await ada.names(), ["tracker__sign_in"]);
    await Promise.all([ada.signIn("lovelace"), ben.signIn("franklin")]);
    tracker.expireAll();
    const results = await Promise.all([ada, ben, ada, ben].map((peer) => peer.call("tracker__whoami")));
    assert.deepEqual(results.map(textOf), ["lovelace", "franklin", "lovelace", "franklin"]);
    assert.ok(!(await ben.names()).includes("tracker__of_lovelace"));
    assert.deepEqual(await cleo.names(), ["tracker__sign_in"]);
    await assert.rejects(cleo.call("tracker__whoami"), /Unknown tool/);

    const files = readdirSync(site.folder, { recursive: true }).map((name) => site.path(name));
    const written = files
      .filter((path) => statSync(path).isFile())
      .map((path) => readFileSync(path, "latin1"));
    for (const token of tracker.tokens) assert.ok(![site.log, ...written].join().includes(token));
  });

  test("a link that is passed on connects nobody's account to anybody", async () => {
    const [sender, receiver] = await Promise.all([arrive("<b>dan</b>"), arrive("eve")]);
    const link = await sender.link();
    const page = await browse(link, "eve");
    assert.match(page.text, /as the user &quot;&lt;b&gt;dan/);
    assert.equal((await api("<b>dan</b>", "GET")).signedIn, false);
    // The code is shown once, and is no good to anyone but the person who asked for the link.
    for (const again of [link, page.url]) assert.equal((await browse(again, "dan")).status, 410);
    assert.equal(await receiver.confirm(codeIn(page)), false);
    for (let tries = 0; tries < 5; tries++) assert.equal(await sender.confirm("BBBBB-BBBBB"), false);
    assert.equal(await sender.confirm(codeIn(page)), false);
    for (const peer of [sender, receiver]) assert.deepEqual(await peer.names(), ["tracker__sign_in"]);
  });

  test("a host's own page can sign a person in and out", async () => {
    assert.equal((await api(undefined, "POST")).status, 401);
    const code = codeIn(await browse((await api("fay", "POST")).url, "fay"));
    assert.equal((await api("gus", "POST", `?code=${code}`)).status, 400);
    assert.equal((await api("fay", "POST", `?code=${code.toLowerCase()}`)).signedIn, true);
    assert.equal((await api("fay", "POST", `?code=${code}`)).status, 400);
    const peer = await arrive("fay");
    await until(async () => (await peer.names()).includes("tracker__of_fay"));

    const refreshToken = tracker.tokens.at(-1);
    assert.equal((await api("fay", "DELETE")).signedIn, false);
    assert.equal(await tracker.provider.RefreshToken.find(refreshToken), undefined);
    assert.deepEqual(await peer.names(), ["tracker__sign_in"]);
  });

  test("a person who needs more scope can sign in again", async () => {
    const peer = await arrive("hal");
    await peer.signIn("hal");
    assert.match(textOf(await peer.call("tracker__write")), /more permissions.*sign_in/);
    await peer.signIn("hal");
    assert.equal(textOf(await peer.call("tracker__write")), "hal");
  });

  test("a person to whom the server is closed is offered no sign-in", async () => {
    const peer = await site.http("v2", { person: { id: "ivy", roles: [] } });
    assert.deepEqual(await peer.names(), []);
    await assert.rejects(peer.call("tracker__sign_in"), /Unknown tool/);
  });
});

test("proxies on one database share sign-ins, given one key", { skip: withoutPostgres() }, async (t) => {
  const site = new Site(t);
  const { url, store } = await startDatabase(site);
  const tracker = await startTracker(site);
  // The first proxy only provides the issuer of people's tokens.
  await site.configure({ one: site.scripted("one") }).serve();
  site.write("shared.json", { mcpServers: { tracker: { url: tracker.url, oauth: true } } });
  const policy = readFileSync(site.path("policy.json"), "utf8").replace('"one"', '"tracker"');
  await openInstallation({ store }).replace(policy, { by: "ada", revision: null });

  const flags = `--servers shared.json --port 0 --start-wait 90 --issuer ${ISSUER} --audience toolrank --jwks keys.json`;
  const args = [
    "proxy",
    "--database",
    url,
    ...flags.split(" "),
    "--public-url",
    "https://tools.example.com/mcp",
  ];
  for (const [key, message] of [
    ["", /set TOOLRANK_ACCOUNTS_KEY/],
    ["short", /32 random characters/],
  ]) {
    const { code, stderr } = await site.run(args, { TOOLRANK_ACCOUNTS_KEY: key });
    assert.deepEqual([code, message.test(stderr)], [2, true], stderr);
  }
  async function start(key) {
    site.log = "";
    site.spawn(args, { TOOLRANK_ACCOUNTS_KEY: key.repeat(32) });
    site.url = new URL((await site.logged(/Listening on (\S+)/))[1]);
    const { origin } = site.url;
    return { ...(await site.http("v2")), route: (link) => link.replace("https://tools.example.com", origin) };
  }
  const [one, two, stranger] = [await start("a"), await start("a"), await start("b")];

  // Each step may reach another proxy.
  const link = /https\S+/.exec(textOf(await one.call("tracker__sign_in")))[0];
  const { url: callback } = await browse(two.route(link), "lovelace", /^https:\/\/tools\.example\.com/);
  await two.call("tracker__sign_in", { code: codeIn(await browse(one.route(callback))) });
  for (const peer of [one, two]) await until(async () => (await peer.names()).includes("tracker__whoami"));
  tracker.expireAll();
  const results = await Promise.all([one, two, one, two].map((peer) => peer.call("tracker__whoami")));
  assert.deepEqual([new Set(results.map(textOf)), tracker.refreshes], [new Set(["lovelace"]), 1]);
  assert.deepEqual(await stranger.names(), ["tracker__sign_in"]);
});
