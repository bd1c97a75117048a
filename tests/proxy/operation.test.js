// Running the proxy in production: probes, metrics, draining, reloading and embedding.
import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { test } from "node:test";
import { InputError } from "toolrank";
import { fileStore } from "toolrank/files";
import { createProxy } from "toolrank/proxy";
import { until } from "../support/until.js";
import { answers, idIn, listen, rule, Site, textOf } from "./setup.js";

/** As a pod's probe asks: by the pod's address, and with no token. */
async function probe(site, path) {
  const [response] = await once(
    get(new URL(path, site.url), { headers: { host: "10.1.2.3:4701" }, agent: false }),
    "response",
  );
  return { status: response.statusCode, text: (await response.toArray()).join("") };
}

test("probes and metrics need no token, follow the policy, and name no person", async (t) => {
  const site = new Site(t);
  await site
    .configure({ 'a"b': site.plain("odd"), one: site.scripted("one") }, [rule("one", "drop", "block")])
    .serve();
  await until(async () => (await probe(site, "/readyz")).status === 200);
  const peer = await site.http("v1", { person: { id: "zebedee", roles: ["staff"] } });
  for (const name of ["one__echo", "one__echo", "one__drop", "zebedee"]) await answers(peer, name);
  const { text } = await probe(site, "/metrics");
  for (const line of [
    'toolrank_calls_total{connector="one",outcome="done"} 2',
    'toolrank_calls_total{connector="one",outcome="blocked"} 1',
    'toolrank_call_duration_seconds_bucket{connector="one",le="+Inf"} 3',
    'toolrank_server_connections{connector="a\\"b"} 1',
    "toolrank_policy_readable 1",
  ]) {
    assert.ok(text.split("\n").includes(line), `${line} in ${text}`);
  }
  assert.doesNotMatch(text, /zebedee/);
  site.write("policy.json", "{");
  assert.deepEqual(
    [(await probe(site, "/readyz")).status, (await probe(site, "/healthz")).status],
    [503, 200],
  );
  site.setRules([]);
  assert.equal((await probe(site, "/readyz")).status, 200);
});

test("after SIGTERM a running call finishes, and a new one is not started", async (t) => {
  const site = new Site(t);
  await site.configure({ one: site.scripted("one") }).serve("--drain", "600");
  const peer = await site.http("v1");
  const running = peer.call("one__gated", { file: site.path("gate") });
  await until(() => site.journal("one", "call").length === 1);
  const exit = once(site.proxy, "exit");
  site.proxy.kill("SIGTERM");
  await until(async () => (await probe(site, "/readyz")).status === 503);
  assert.match(textOf(await peer.call("one__echo")), /was not sent/);
  site.write("gate", "");
  assert.equal(textOf(await running), "passed");
  assert.deepEqual(await exit, [0, null]);
});

test("a call that outlasts the drain is told that it was cut", async (t) => {
  const site = new Site(t);
  await site.configure({ one: site.scripted("one") }).serve("--drain", "1");
  const onprogress = () => site.proxy.kill("SIGTERM");
  const result = await (await site.http("modern")).call("one__wait", { ms: 600_000 }, { onprogress });
  assert.match(textOf(result), /may have taken effect/);
});

test("the servers file is read again, which touches only the entries that changed", async (t) => {
  const site = new Site(t);
  const kept = site.plain("kept");
  const peer = await site
    .configure({ kept, moved: site.plain("before"), gone: site.scripted("gone") })
    .stdio("v1");
  const running = peer.call("gone__gated", { file: site.path("gate") });
  await until(() => site.journal("gone", "call").length === 1);
  site.configure({ kept, moved: site.plain("after"), added: site.plain("added") });
  await site.logged(/servers file was read again/);
  await assert.rejects(peer.call("gone__echo"), /Unknown tool/);
  for (const id of ["kept", "moved", "added"]) assert.ok(await answers(peer, `${id}__echo`));
  site.write("gate", "");
  assert.equal(textOf(await running), "passed");
  assert.deepEqual([site.journal("kept", "pid").length, site.journal("after", "call").length], [1, 1]);
  await until(() => peer.changes > 0);

  site.write("mcp.json", "{ nonsense");
  await site.logged(/stay as they were.*mcp\.json:1:\d+/);
  assert.ok(await answers(peer, "added__echo"));
});

test("createProxy serves the people whom the host names", async (t) => {
  const site = new Site(t);
  site.configure({ one: site.scripted("one") }, [rule("one", "write", "approval")]);
  const people = {
    "Bearer ada": { id: "ada", roles: ["staff"] },
    "Bearer ben": { id: "ben", roles: [] },
    "Bearer odd": {},
  };
  const options = {
    store: fileStore(site.path("policy.json")),
    servers: site.path("mcp.json"),
    authenticate: ({ headers }) => people[headers.get("authorization")],
    startWaitMs: 90_000,
    log: (line) => (site.log += line),
  };
  for (const slip of [
    { authenticate: undefined },
    { elicitaton: false },
    { publicUrl: "tools" },
    { installation: undefined },
  ]) {
    assert.throws(() => createProxy({ ...options, ...slip }), InputError);
  }
  const proxy = createProxy(options);
  site.onEnd(() => proxy.close());
  site.url = new URL("/mcp", (await listen(site, proxy.handle)).origin);

  const ada = await site.http("modern", { token: "ada" });
  idIn(await ada.call("one__write"));
  await proxy.guard.approve((await proxy.guard.pending())[0].id, { by: "mia" });
  assert.equal(textOf(await ada.call("one__write")), "wrote {}");
  assert.deepEqual(await (await site.http("v1", { token: "ben" })).names(), []);
  await assert.rejects(site.http("v1", { token: "nobody" }), { code: 401 });
  await assert.rejects(site.http("v1", { token: "odd" }), { code: 500 });
  await proxy.close();
  assert.throws(() => process.kill(site.journal("one", "pid")[0].pid, 0), { code: "ESRCH" });
});
