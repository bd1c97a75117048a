import assert from "node:assert/strict";
import { test } from "node:test";
import { openInstallation } from "toolrank";
import { CLI, commandArgs } from "../support/command.js";
import { withoutPostgres } from "../support/postgres.js";
import { until } from "../support/until.js";
import { startDatabase } from "./database.js";
import { rule, Site, textOf } from "./setup.js";

test("at start it reports what does not fit", async (t) => {
  const site = new Site(t);
  const servers = { one: site.scripted("one"), files: site.reference("filesystem", ["."]) };
  site.configure(servers, [rule("one", "dorp", "block"), rule("one", "nothing", "allow")]);
  site.write("mcp.json", { mcpServers: { ...servers, extra: site.scripted("extra") } });
  const peer = await site.stdio("v2", { person: { id: "ada", roles: ["staff", "stuff"] } });
  await site.logged(/extra: The policy does not declare this server/);
  await site.logged(/policy\.json:\d+:\d+: .*"dorp".*restricts nothing. Did you mean "drop"/);
  await site.logged(/does not declare the role "stuff"/);
  await site.logged(/files: Left out, since its argument 2 gives it \S+policy\.json/);
  assert.doesNotMatch(site.log, /"nothing"|one: Left out|not checked/);
  const { stderr } = await site.run(site.proxyArgs("--user", "ada", "--role", "stuff", "--print-config"));
  assert.match(stderr, /does not declare the role "stuff"/);
  await assert.rejects(peer.call("extra__echo"), /Unknown tool/);
});

test("options that would leave it open or useless are refused", async (t) => {
  const site = new Site(t);
  site.configure({ one: site.scripted("one") });
  const http = "--port 0 --issuer a --audience b --jwks";
  site.write("secret.json", { keys: [{ kty: "oct", k: "AAAA" }] });
  for (const [flags, message] of [
    ["--role staff", /Give --user/],
    ["--port 0", /needs --issuer, --audience and --jwks/],
    ["--port 0 --user ada", /Leave out --user/],
    [`${http} secret.json`, /no private or shared key/],
    [`${http} secret.json --host 0.0.0.0`, /Give --public-url/],
    ["--user ada --policy missing.json", /missing\.json: There is no such file/],
  ]) {
    const { code, stdout, stderr } = await site.run(site.proxyArgs(...flags.split(" ")));
    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, message);
  }
  assert.deepEqual(site.journal("one", "pid"), []);
});

test("a wrapper that starts the proxy again does not go on for ever", async (t) => {
  const site = new Site(t);
  site.write("again.sh", `exec "${process.execPath}" "${CLI}" ${site.proxyArgs("--user", "ada").join(" ")}`);
  await site.configure({ again: { command: "sh", args: ["again.sh"] } }).stdio("v2");
  await site.logged(/\[again\] mcp\.json: One of its servers starts this proxy/);
});

test("it works on PostgreSQL", { skip: withoutPostgres() }, async (t) => {
  const site = new Site(t);
  const { url, store } = await startDatabase(site);
  site.configure({ one: site.scripted("one") });
  const save = async (...rules) => {
    const policy = {
      version: 1,
      connectors: [{ id: "one" }],
      baseline: [{ connector: "one", tool: "write" }],
      rules,
    };
    const state = openInstallation({ store, installation: "acme" });
    await state.replace(policy, { by: "ada", revision: (await state.policy()).revision });
  };
  await save(rule("one", "write", "approval"));
  const place = ["--database", url, "--installation", "acme"];
  const args = commandArgs("proxy", ...place, ..."--servers mcp.json --user ada --start-wait 90".split(" "));
  const peer = await site.launch("v2", { command: process.execPath, args, cwd: site.folder });
  const [, id] = /request (\w+) waits/.exec(textOf(await peer.call("one__write")));
  assert.equal((await site.run(["approvals", "approve", id, ...place])).code, 0);
  assert.equal(textOf(await peer.call("one__write")), "wrote {}");
  await save(rule("one", "write", "block"));
  await until(() => peer.changes > 0);
  assert.deepEqual(await peer.names(), []);
});
