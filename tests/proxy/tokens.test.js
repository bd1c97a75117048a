// How a token's claims become a person's roles. Staff may use both servers, and contractors are blocked from one.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Site } from "./setup.js";

async function serve(t, ...flags) {
  const site = new Site(t);
  site.configure({ one: site.plain("one"), two: site.plain("two") });
  const block = {
    scope: { role: "contractors" },
    target: { connector: "one" },
    decision: "block",
  };
  site.setRules([block], { roles: [{ id: "staff" }, { id: "contractors" }, { id: "Night Shift" }] });
  await site.serve(...flags);

  /** What the token's holder is taken for, or why they are refused. */
  async function outcome(claims) {
    const token = await site.sign({ sub: "ada", ...claims });
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(site.url, { method: "POST", headers, body: "{" });
    const { error_description } = await response.json();
    if (response.status !== 400) return `${response.status} ${error_description}`;
    const names = await (await site.http("v2", { token })).names();
    return names.includes("one__echo") ? "staff" : names.length > 0 ? "contractor" : "nobody";
  }

  async function check(cases) {
    for (const [claims, expected] of cases)
      assert.match(await outcome(claims), expected, JSON.stringify(claims));
  }
  return { site, check };
}

describe("roles in a token", { concurrency: 2 }, () => {
  test("what is in doubt is refused, and the log says why", async (t) => {
    const { site, check } = await serve(t);
    await check([
      [{ roles: ["staff"] }, /^staff/],
      [{ roles: "staff" }, /^staff/],
      [{ roles: "Night Shift" }, /^nobody/],
      [{ roles: [] }, /^nobody/],
      [{ roles: ["staff", "contractors"] }, /^contractor/],
      [{ roles: ["staff", "contractors", "/Contractors"] }, /^contractor/],
      [{ roles: ["staff", "Friends of contractors", "offline_access"] }, /^staff/],
      [{ roles: ["staff"], hasgroups: true }, /^staff/],
      [{ role: ["contractors"] }, /^401 .*no roles claim/],
      [{ roles: null }, /^401 .*no roles claim/],
      [{ hasgroups: true }, /^401 .*do not fit/],
      [{ roles: ["staff"], _claim_names: { roles: "src1" } }, /^401 .*do not fit/],
      ...[{ contractors: true }, 7, false, ["staff", ["contractors"]]].map((roles) => [
        { roles },
        /^401 .*not a list/,
      ]),
      ...["staff,contractors", "staff contractors", "staff;contractors", '["contractors"]'].flatMap(
        (text) => [
          [{ roles: text }, /^401 .*several names/],
          [{ roles: ["staff", text] }, /^401 .*close to a known one/],
        ],
      ),
      ...[
        "Contractors",
        " contractors",
        "/contractors",
        "/acme/contractors",
        "ACME\\contractors",
        "CN=contractors,DC=acme",
        "app:contractors",
        "App.Contractors",
        "contractors@acme.example",
      ].map((near) => [{ roles: ["staff", near] }, /^401 .*close to a known one/]),
    ]);
    await site.logged(/no roles claim\. It has: .*\brole\b.*--roles-optional/);
    await site.logged(/"\/contractors" may mean "contractors".*--group-role/);
    await site.logged(/"offline_access", which the policy does not declare/);
    assert.doesNotMatch(site.log, /"staff", which/);
  });

  test("a path finds a client whose id has dots, whatever other clients there are", async (t) => {
    const { check } = await serve(t, "--roles-claim", "resource_access.mcp.example.com.roles");
    const [ours, others] = [{ roles: ["staff", "contractors"] }, { roles: ["staff"] }];
    await check([
      [{ resource_access: { mcp: others, "mcp.example.com": ours } }, /^contractor/],
      [{ resource_access: { "mcp.example.com": ours, "mcp.example": others } }, /^contractor/],
      [{ resource_access: { mcp: others } }, /^401 .*no resource_access/],
      [{ resource_access: { mcp: { "example.com": others }, "mcp.example.com": ours } }, /^401 .*same path/],
    ]);
  });

  test("groups give the roles that they are mapped to, and no others", async (t) => {
    const mapping = [
      "/contractors=contractors",
      "CN=Temps,DC=acme=contractors",
      "CN=Temps,DC=acme=staff",
      "/old/contractors=",
    ];
    const { check } = await serve(
      t,
      "--groups-claim",
      "groups",
      ...mapping.flatMap((pair) => ["--group-role", pair]),
    );
    await check([
      [{ roles: ["staff"], groups: ["/contractors", "/chess"] }, /^contractor/],
      [{ roles: ["staff", "/contractors"], groups: [] }, /^contractor/],
      [{ groups: "CN=Temps,DC=acme" }, /^contractor/],
      [{ roles: ["staff"], groups: ["/old/contractors", "constructor"] }, /^staff/],
      [{ groups: ["/chess"] }, /^nobody/],
      [{ groups: ["staff"] }, /^401 .*close to a known one/],
      [{ roles: ["staff"], groups: ["/contractors/night"] }, /^401 .*close to a known one/],
      [{ roles: ["staff"] }, /^401 .*no groups claim/],
      [{ roles: ["staff"], groups: [], hasgroups: true }, /^401 .*do not fit/],
      [{ roles: ["staff"], _claim_names: { groups: "src1" } }, /^401 .*do not fit/],
    ]);
  });

  test("an issuer may leave the claim out for people without roles, but not for size", async (t) => {
    const { check } = await serve(t, "--roles-optional");
    await check([
      [{}, /^nobody/],
      [{ hasgroups: true }, /^401 .*do not fit/],
    ]);
  });

  test("Cognito's access tokens pass, and ID tokens do not", async (t) => {
    const { check } = await serve(t, "--roles-claim", "cognito:groups");
    const access = {
      "cognito:groups": ["staff"],
      aud: undefined,
      token_use: "access",
      client_id: "toolrank",
    };
    await check([
      [access, /^staff/],
      [{ ...access, client_id: "other" }, /^401 .*aud/],
      [{ ...access, aud: "other" }, /^401 .*aud/],
      [{ ...access, token_use: undefined }, /^401 .*aud/],
      [{ ...access, aud: "toolrank", token_use: "id" }, /^401 .*ID token/],
      [{ "cognito:groups": ["staff"], typ: "ID" }, /^401 .*ID token/],
    ]);
  });

  test("clients are told Entra's long scope, and its tokens pass with the short one", async (t) => {
    const { site, check } = await serve(t, "--scope", "api://toolrank/mcp.use");
    await check([
      [{ roles: ["staff"], scp: "User.Read mcp.use" }, /^staff/],
      [{ roles: ["staff"], scope: "api://toolrank/mcp.use" }, /^staff/],
      [{ roles: ["staff"], scp: "User.Read" }, /^403/],
      [{ roles: ["staff"], scope: "mcp.use" }, /^403/],
    ]);
    const metadata = await fetch(new URL("/.well-known/oauth-protected-resource/mcp", site.url));
    assert.deepEqual((await metadata.json()).scopes_supported, ["api://toolrank/mcp.use"]);
  });

  test("the issuer's clock may be a little off", async (t) => {
    const { check } = await serve(t, "--clock-tolerance", "300");
    const at = (claim, seconds) => ({ roles: ["staff"], [claim]: Date.now() / 1000 + seconds });
    await check([
      [at("nbf", 100), /^staff/],
      [at("exp", -10), /^staff/],
      [at("nbf", 900), /^401 .*nbf/],
      [at("exp", -310), /^401 .*expired/],
    ]);
  });
});
