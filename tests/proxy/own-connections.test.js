// Each person's own connection and list, at a server that uses OAuth.
import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/until.js";
import { rawAnswer, tool } from "./raw-server.js";
import { ADA, listen, Site, textOf } from "./setup.js";

/** A server that is its own issuer. The code of a sign-in is the account's name, and so is its one tool. */
async function serverWithAccounts(site) {
  const state = { revoked: new Set(), calls: [] };
  const { origin } = await listen(site, async (request, response) => {
    const body = (await request.toArray()).join("");
    const json = (text) => response.writeHead(200, { "content-type": "application/json" }).end(text);
    const endpoints = { authorization_endpoint: `${origin}/authorize`, token_endpoint: `${origin}/token` };
    const document = {
      "/.well-known/oauth-protected-resource/mcp": {
        resource: `${origin}/mcp`,
        authorization_servers: [origin],
      },
      "/.well-known/oauth-authorization-server": {
        ...endpoints,
        issuer: origin,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
      },
      "/token": { access_token: `token-of-${new URLSearchParams(body).get("code")}`, token_type: "Bearer" },
    }[request.url];
    if (document) return json(JSON.stringify(document));
    const account = request.headers.authorization?.replace("Bearer token-of-", "");
    if (!account || state.revoked.has(account)) return response.writeHead(401).end();
    if (request.method !== "POST") return response.writeHead(405).end();
    if (body.includes("tools/call")) state.calls.push(account);
    const answer = await rawAnswer(body, { tools: [tool(account)] });
    return answer === undefined ? response.writeHead(202).end() : json(answer);
  });
  return { ...state, url: `${origin}/mcp` };
}

async function signIn(peer, account) {
  const [link] = /http\S+/.exec(textOf(await peer.call("crm__sign_in")));
  const asked = new URL((await fetch(link, { redirect: "manual" })).headers.get("location")).searchParams;
  const page = await fetch(`${asked.get("redirect_uri")}?code=${account}&state=${asked.get("state")}`);
  const [code] = /\b[A-Z\d]{5}-[A-Z\d]{5}\b/.exec(await page.text());
  assert.ok(!(await peer.call("crm__sign_in", { code })).isError);
}

test("each person signs in, and gets their own list over their own connection", async (t) => {
  const site = new Site(t);
  const server = await serverWithAccounts(site);
  site.configure({ crm: { type: "http", url: server.url, oauth: { clientId: "toolrank" } } });
  await site.serve();
  const [ada, ben] = [await site.http("v1"), await site.http("modern", { person: { ...ADA, id: "ben" } })];
  const outsider = await site.http("v1", { person: { id: "cleo", roles: [] } });
  assert.deepEqual([await ada.names(), await outsider.names()], [["crm__sign_in"], []]);
  await assert.rejects(outsider.call("crm__sign_in"), /Unknown tool/);

  await signIn(ada, "alpha");
  await until(() => ada.changes > 0);
  assert.deepEqual([await ada.names(), await ben.names()], [["crm__alpha"], ["crm__sign_in"]]);
  await signIn(ben, "beta");
  await assert.rejects(ben.call("crm__alpha"), /Unknown tool/);
  await ada.call("crm__alpha");
  await ben.call("crm__beta");
  assert.deepEqual(server.calls, ["alpha", "beta"]);

  server.revoked.add("alpha");
  const refused = textOf(await ada.call("crm__alpha"));
  assert.ok(/sign_in/.test(refused) && !/may have taken effect/.test(refused), refused);
  await signIn(ada, "gamma");
  assert.deepEqual([await ada.names(), await ben.names()], [["crm__gamma"], ["crm__beta"]]);
  assert.doesNotMatch(site.log, /token-of-/);
});
