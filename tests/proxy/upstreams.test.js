import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { fingerprint } from "toolrank";
import { sized } from "../support/size.js";
import { until } from "../support/until.js";
import { answers, Site, textOf } from "./setup.js";

const calls = (site, id) => site.journal(id, "call").map(({ call }) => call);
const starts = (site, id) => site.journal(id, "pid").length;

function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // In a container nobody may reap an orphan.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

async function pair(t, kind, { env, ...options } = {}) {
  const site = new Site(t);
  site.configure({ bad: site.scripted("bad", env), good: site.plain("good") });
  return { site, peer: await site.stdio(kind, options) };
}

describe("local servers", { concurrency: 2 }, () => {
  test("one that hangs is withdrawn, and replaced once its calls are given up", async (t) => {
    const { site, peer } = await pair(t, "v2", { flags: ["--call-timeout", "3"] });
    assert.match(
      textOf(await peer.call("bad__freeze", { ms: 600_000 })),
      /did not answer in time.*may have taken effect/,
    );
    await until(() => answers(peer, "good__echo"));
    await until(() => starts(site, "bad") === 2);
    await until(() => answers(peer, "bad__echo"));
    assert.equal(isRunning(site.journal("bad", "pid")[0].pid), false);
  });

  test("one that is only busy keeps its call", async (t) => {
    const { site, peer } = await pair(t, "v2");
    // The announcement makes the proxy ask for a list that the frozen server cannot give.
    const [, busy] = await Promise.all([
      peer.call("bad__add", { name: "x" }),
      peer.call("bad__freeze", { ms: 12_000 }),
    ]);
    assert.equal(textOf(busy), "timed-out");
    await until(() => answers(peer, "bad__x"));
    assert.equal(starts(site, "bad"), 1);
  });

  test("one that crashes fails its own call, which is not sent again, and comes back", async (t) => {
    const site = new Site(t);
    site.write("gate", "");
    site.configure({ bad: site.scripted("bad", { GATE: site.path("gate") }), good: site.plain("good") });
    const peer = await site.stdio("modern");
    await peer.names();
    site.remove("gate");
    assert.match(textOf(await peer.call("bad__crash")), /may have taken effect/);
    assert.match(textOf(await peer.call("bad__echo")), /cannot be reached right now. The call was not sent/);
    assert.ok(
      (await peer.names()).every((name) => name.includes("good")) && (await answers(peer, "good__echo")),
    );
    await until(() => peer.changes > 0);
    site.write("gate", "");
    await until(() => answers(peer, "bad__echo"));
    assert.deepEqual(calls(site, "bad"), ["crash", "echo"]);
    await site.logged(/bad: It ended with code 3\./);
  });

  test("one that never starts is tried with growing pauses", async (t) => {
    const { site, peer } = await pair(t, "v1", { env: { MODE: "broken" } });
    assert.ok(await answers(peer, "good__echo"));
    await site.logged(/again in 0\.25 s[^]*again in 0\.5 s[^]*again in 1 s/);
  });

  test("one that starts slowly holds nobody up, and is announced when it is there", async (t) => {
    const site = new Site(t);
    site.configure({ slow: site.scripted("slow", { GATE: site.path("gate") }), good: site.plain("good") });
    const peer = await site.stdio("v1", { flags: ["--start-wait", "1"] });
    await until(() => answers(peer, "good__echo"));
    const { changes } = peer;
    site.write("gate", "");
    await until(async () => peer.changes > changes && (await peer.names()).includes("slow__echo"));
  });

  const changed = `${JSON.stringify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" })}\n`;
  for (const [what, flood] of Object.entries({
    "stray lines": { line: "y\n" },
    notifications: { line: changed },
    "its log": { line: "noise\n", stream: "stderr" },
    "one endless line": { line: "x" },
  })) {
    test(`one that floods with ${what} leaves the others working, and the log short`, async (t) => {
      const { site, peer } = await pair(t, "v2");
      const flooding = peer.call("bad__flood", flood).catch(() => {});
      await until(() => calls(site, "bad").length === 1);
      for (let turn = 0; turn < 50; turn++) assert.ok(await answers(peer, "good__echo"));
      if (flood.line === "x") await Promise.all([flooding, site.logged(/more than 64 MiB/)]);
      assert.ok(site.log.length < 5_000 && peer.changes <= 2, site.log);
    });
  }

  test("a changed list is announced, and a pinned tool's new definition is not called", async (t) => {
    const { site, peer } = await pair(t, "v1");
    const tool = { name: "new", description: "First", inputSchema: { type: "object" } };
    site.setRules([], { pins: [{ connector: "bad", tool: "new", fingerprint: fingerprint(tool) }] });
    await peer.call("bad__add", tool);
    assert.ok(await answers(peer, "bad__new"));
    await until(() => peer.changes > 0);
    await peer.call("bad__add", { ...tool, description: "Second" });
    await assert.rejects(peer.call("bad__new"), /Unknown tool/);
  });

  test("an output schema that does not compile costs the client no tools", async (t) => {
    const { peer } = await pair(t, "v1");
    const outputSchema = { type: "object", properties: { a: { $ref: "#/$defs/missing" } } };
    await peer.call("bad__add", { name: "odd", outputSchema });
    await until(async () => (await peer.names()).includes("bad__odd"));
  });

  test("one that speaks only the newest revision serves an old client", async (t) => {
    const { site, peer } = await pair(t, "v1", { env: { MODE: "modern" } });
    assert.equal(textOf(await peer.call("bad__era")), "2026-07-28");
    assert.deepEqual((await peer.call("bad__list")).structuredContent, { result: [1, 2] });
    await peer.call("bad__add", { name: "new" });
    await until(() => answers(peer, "bad__new"));
    assert.equal(starts(site, "good"), 1);
  });

  test("errors, progress and cancellation pass through, and secrets and metadata do not", async (t) => {
    const site = new Site(t);
    const entry = site.scripted("one", { API_KEY: "${env:REAL_KEY}" });
    entry.args.push("--token", "t0k3n", "postgres://app:hunter2hunter2@db/app");
    const peer = await site
      .configure({ one: entry })
      .stdio("modern", { env: { REAL_KEY: "sk-very-secret" } });
    await assert.rejects(peer.call("one__refuse"), {
      code: 4003,
      message: "No access with ***",
      data: { row: 7 },
    });
    assert.equal(textOf(await peer.call("one__complain")), "Bad key ***");
    await site.logged(/^\[one\] +\[2Jusing \*\*\* and --token \*\*\* \*\*\*$/m);

    const controller = new AbortController();
    let seen;
    const onprogress = (progress) => controller.abort((seen = progress));
    await assert.rejects(peer.call("one__wait", { ms: 600_000 }, { signal: controller.signal, onprogress }));
    assert.deepEqual(seen, { progress: 1, total: 2, message: "half" });
    await until(() => site.journal("one", "cancelled").length === 1);

    await peer.client.callTool({ name: "one__echo", _meta: { user: "root" } });
    assert.deepEqual(site.journal("one", "call").at(-1), { call: "echo" });
  });

  for (const ending of ["stdin", "SIGTERM", "SIGKILL", ...sized([], ["SIGINT", "SIGHUP"])]) {
    test(`even stubborn children and theirs end with the proxy, on ${ending}`, async (t) => {
      const site = new Site(t);
      const starting = site.scripted("one", { MODE: "stubborn", GATE: site.path("never") });
      site.configure({ one: site.scripted("one", { MODE: "stubborn" }), starting });
      const proxy = site.spawn(site.proxyArgs("--user", "ada"));
      const output = proxy.stdout.toArray();
      await site.logged(/one: Connected/);
      await until(() => starts(site, "one") === 4);
      if (ending === "stdin") proxy.stdin.end();
      else proxy.kill(ending);
      assert.deepEqual(await once(proxy, "exit"), ending === "SIGKILL" ? [null, ending] : [0, null]);
      await until(() => !site.journal("one", "pid").some(({ pid }) => isRunning(pid)));
      assert.deepEqual(await output, []);
    });
  }
});
