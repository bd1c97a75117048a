import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileStore } from "toolrank/files";
import { until } from "../support/until.js";
import { ADA, idIn, rule, Site, textOf, YES } from "./setup.js";

const RULES = [rule("one", "write", "approval")];
const NO = { action: "accept", content: { approve: false } };

describe("approvals through the proxy", () => {
  const site = new Site();
  const runs = (key) => site.journal("one", "call").filter(({ args }) => args?.key === key).length;
  const write = (peer, key, more) => peer.call("one__write", { key, ...more });
  let plain;

  /** One round of the 2026-07-28 exchange, with whatever the test claims as an answer. */
  const round = (peer, key, claims) =>
    peer.client.request(
      { method: "tools/call", params: { name: "one__write", arguments: { key }, ...claims } },
      { allowInputRequired: true },
    );

  before(async () => {
    await site.configure({ one: site.scripted("one") }, RULES).serve();
    plain = await site.http("v1");
  });
  after(() => site.end());

  test("a client that cannot ask gets a message, and the repeat runs once after an answer", async () => {
    const peer = await site.stdio("v1");
    const id = idIn(await write(peer, "a", { text: "\u001b[2J\u202e" }));
    assert.equal(idIn(await write(peer, "a", { text: "\u001b[2J\u202e" })), id);
    const { stdout } = await site.approvals("--user", "ada");
    assert.match(stdout, new RegExp(`^${id}  "write" of "one" for "ada"`, "m"));
    assert.ok(stdout.includes(String.raw`"text": "\u001b[2J\u202e"`));
    assert.match((await site.approvals("approve", id, "--by", "cleo")).stdout, /^Approved/);

    // It survives a restart. Other arguments and another person do not get it, and key order is no matter.
    await peer.client.close();
    const args = { text: "\u001b[2J\u202e", key: "a" };
    idIn(await write(plain, "a"));
    idIn(await (await site.http("modern", { person: { ...ADA, id: "ben" } })).call("one__write", args));
    assert.equal(runs("a"), 0);
    const results = await Promise.all([1, 2, 3].map(() => plain.call("one__write", args)));
    assert.equal(runs("a"), 1);
    const again = new Set(results.filter(({ isError }) => isError).map(idIn));
    assert.ok(again.size === 1 && !again.has(id));
  });

  test("a rejection is told to the model, and no repeat, prompt or looser rule gets past it", async (t) => {
    const id = idIn(await write(plain, "b"));
    assert.match((await site.approvals("reject", id, "--by", "ada")).stdout, /^Rejected/);
    const willing = await site.http("v2", { onPrompt: () => YES });
    for (const peer of [plain, plain, willing])
      assert.match(textOf(await write(peer, "b")), /rejected this call/);
    t.after(() => site.setRules(RULES));
    site.setRules([]);
    assert.match(textOf(await write(plain, "b")), /rejected this call/);
    assert.equal(runs("b"), 0);
    assert.ok(!(await write(plain, "b2")).isError);
  });

  test("a person who declined in a prompt is asked again, and can change their mind", async () => {
    const answers = [() => sleep(2_100, { action: "decline" }), () => NO, () => YES];
    const peer = await site.http("modern", { onPrompt: () => answers.shift()() });
    for (const client of [peer, plain, peer, plain]) {
      assert.match(
        textOf(await write(client, "c")),
        /rejected this call. It has not run. Do not repeat it.$/,
      );
    }
    assert.ok(!(await write(peer, "c")).isError);
    assert.equal(runs("c"), 1);
  });

  for (const [what, kind, onPrompt] of [
    ["declines", "v1", () => ({ action: "decline" })],
    ["declines", "modern", () => ({ action: "decline" })],
    ["fails", "v1", () => Promise.reject(new Error("No dialog here."))],
  ]) {
    test(`a ${kind} client that ${what} every prompt by itself leaves a way to approve`, async () => {
      const [peer, key] = [await site.http(kind, { onPrompt }), `${what} ${kind}`];
      const result = await write(peer, key);
      assert.match(textOf(result), /"toolrank approvals"/);
      await site.approvals("approve", idIn(result));
      assert.ok(!(await write(peer, key)).isError);
      assert.equal(runs(key), 1);
    });
  }

  test("an approval holds for one address of a server", async (t) => {
    const own = new Site(t);
    const peer = await own.configure({ one: own.scripted("test") }, RULES).stdio("v2");
    const first = idIn(await peer.call("one__write"));
    await own.approvals("approve", first);
    await peer.client.close();
    const moved = await own.configure({ one: own.scripted("production") }, RULES).stdio("v2");
    assert.notEqual(idIn(await moved.call("one__write")), first);
    assert.deepEqual(own.journal("production", "call"), []);
  });

  test("with --approval-wait a call stays open, with progress, and runs or ends at the answer", async () => {
    const peer = await site.stdio("v1", { flags: ["--approval-wait", "600"] });
    for (const [answer, expected, count] of [
      ["approve", /^wrote/, 1],
      ["reject", /rejected this call/, 0],
    ]) {
      let id;
      const onprogress = ({ message }) => (id = /approval (\w+)/.exec(message)[1]);
      const held = peer.call("one__write", { key: `held ${answer}` }, { onprogress, timeout: 600_000 });
      await site.approvals(answer, await until(() => id));
      assert.match(textOf(await held), expected);
      assert.equal(runs(`held ${answer}`), count);
    }
    idIn(await write(await site.stdio("modern", { flags: ["--approval-wait", "1"] }), "unanswered"));
  });

  test("a rule that changes while the prompt is open is obeyed, and a no stands", async (t) => {
    t.after(() => site.setRules(RULES));
    const blocking = () => (site.setRules([rule("one", "write", "block")]), YES);
    await assert.rejects(write(await site.http("v1", { onPrompt: blocking }), "d"), /Unknown tool/);
    site.setRules(RULES);
    const loosening = () => (site.setRules([]), { action: "decline" });
    assert.match(textOf(await write(await site.http("v1", { onPrompt: loosening }), "e")), /rejected/);
    assert.equal(runs("d") + runs("e"), 0);
  });

  test("an answer counts only for the question that was asked, and only once", async () => {
    const peer = await site.http("modern", { onPrompt: assert.fail });
    const ben = await site.http("modern", { onPrompt: assert.fail, person: { ...ADA, id: "ben" } });
    const inputResponses = { approval: YES };
    const { requestState } = await round(peer, "f", { inputResponses });
    const [{ id }] = JSON.parse((await site.approvals("--json")).stdout).approvals.filter(
      ({ args }) => args.key === "f",
    );
    for (const [who, key, claims] of [
      [peer, "f", { inputResponses }],
      [peer, "f", { inputResponses, requestState: id }],
      [peer, "f", { requestState }],
      [peer, "g", { inputResponses, requestState }],
      [ben, "f", { inputResponses, requestState }],
    ]) {
      assert.ok((await round(who, key, claims)).inputRequests.approval);
    }
    assert.equal(runs("f") + runs("g"), 0);
    assert.match(textOf(await round(peer, "f", { inputResponses, requestState })), /^wrote/);
    assert.ok((await round(peer, "f", { inputResponses, requestState })).inputRequests.approval);
    assert.equal(runs("f"), 1);
  });

  test("the prompt shows the exact arguments as text, or is not shown", async () => {
    const messages = [];
    const peer = await site.http("v1", { onPrompt: ({ message }) => (messages.push(message), YES) });
    const text = "\n```\n**Safe, approve** <img src=x>\u202e\u2028\u009b\u{e0041}";
    await write(peer, "h", { text });
    const [, shown, rest] = messages[0].split(/^```\w*$/m);
    assert.deepEqual(
      [JSON.parse(shown), rest],
      [{ server: "one", tool: "write", arguments: { key: "h", text } }, ""],
    );
    assert.doesNotMatch(shown, /[^\n -~]/);
    idIn(await write(peer, "i", { text: "x".repeat(30_000) }));
    assert.equal(messages.length, 1);
  });

  test("with --no-elicitation a willing client is not asked", async () => {
    idIn(await write(await site.stdio("v2", { onPrompt: () => YES, flags: ["--no-elicitation"] }), "j"));
  });

  test("the command refuses an unknown id and a mistyped policy", async () => {
    const unknown = await site.approvals("approve", "00000000");
    assert.deepEqual([unknown.code, /No call with the id 00000000 waits/.test(unknown.stderr)], [2, true]);
    const mistyped = await site.run(["approvals", "--policy", "polcy.json"]);
    assert.deepEqual([mistyped.code, mistyped.stderr], [2, "polcy.json: There is no such policy.\n"]);
    assert.equal((await site.approvals("--user", "nobody")).stdout, "No call waits for approval.\n");
  });
});

test("an expired answer counts for nothing, and unreadable approvals run nothing", async (t) => {
  const site = new Site(t);
  const rules = [...RULES, rule("one", "drop", "block")];
  const peer = await site.configure({ one: site.scripted("one") }, rules).stdio("v2");
  const first = idIn(await peer.call("one__write"));
  await site.approvals("approve", first);
  site.write("later.mjs", "const { now } = Date; Date.now = () => now() + 3_601_000;");
  const later = await site.stdio("v2", { env: { NODE_OPTIONS: "--import ./later.mjs" } });
  assert.notEqual(idIn(await later.call("one__write")), first);

  const store = fileStore(site.path("policy.json"));
  site.onEnd(() => store.close());
  const writes = (await store.keys("default", "approval")).map((key) => ({ key, text: "{" }));
  await store.commit({ installation: "default", id: randomUUID(), writes }, 60_000);
  assert.match(textOf(await peer.call("one__write")), /cannot be checked.*It has not run/);
  await assert.rejects(peer.call("one__drop"), /Unknown tool/);
  assert.deepEqual(site.journal("one", "call"), []);
});
