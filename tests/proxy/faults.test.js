// One odd thing costs only itself.
import assert from "node:assert/strict";
import { once } from "node:events";
import { describe, test } from "node:test";
import { fingerprint } from "toolrank";
import { until } from "../support/until.js";
import { tool } from "./raw-server.js";
import { answers, KINDS, Site, textOf } from "./setup.js";
import { greeting, rawRemote, request, wireOnHttp } from "./wire.js";

const starts = (site, id) => site.journal(id, "pid").length;

describe("odd servers", { concurrency: 3 }, () => {
  test("a first list may take long", async (t) => {
    const site = new Site(t);
    const peer = await site.configure({ one: site.raw("one", { listMs: 11_000 }) }).stdio("v2");
    assert.ok((await peer.names()).includes("one__mirror"));
    assert.equal(starts(site, "one"), 1);
  });

  test("cancelling a call of a server that does one thing at a time does not restart it", async (t) => {
    const site = new Site(t);
    const peer = await site.configure({ one: site.scripted("one") }).stdio("v2");
    await peer.names();
    const controller = new AbortController();
    // The announcement makes the proxy ask for a list that the frozen server cannot give.
    const added = peer.call("one__add", { name: "x" });
    const frozen = peer.call("one__freeze", { ms: 11_500 }, { signal: controller.signal });
    await until(() => site.journal("one", "call").length === 2);
    controller.abort();
    await Promise.all([added, assert.rejects(frozen)]);
    assert.ok(await answers(peer, "one__echo"));
    assert.equal(starts(site, "one"), 1);
  });

  test("harmless faults are repaired for every client, and only a faulty tool is left out, by name", async (t) => {
    const site = new Site(t);
    const schema = (fields) => ({ inputSchema: { type: "object", ...fields } });
    const usable = [
      tool("nulls", { description: null, title: null, annotations: null, outputSchema: null, icons: null }),
      tool("anything", schema({ properties: { x: true, y: false } })),
      tool("empty", schema({ properties: [], required: null })),
      tool("untyped", { inputSchema: {}, annotations: { readOnlyHint: "yes" } }),
      tool("output", { outputSchema: { type: "object", properties: { a: true, b: { type: "int" } } } }),
      { name: "bare" },
    ];
    const faulty = [null, tool("text", { inputSchema: { type: "string" } }), tool("*")];
    const script = {
      tools: [...faulty, ...usable],
      page: { nextCursor: null, _meta: null },
      greeting: { instructions: null, capabilities: { tools: { listChanged: null }, logging: null } },
    };
    await site.configure({ odd: site.raw("odd", script), good: site.raw("good") }).serve();
    for (const kind of KINDS) {
      const { tools } = await (await site.http(kind)).client.listTools();
      const expected = [
        ...usable.map(({ name }) => `odd__${name}`),
        "good__mirror",
        "good__reply",
        "good__flood",
      ];
      assert.deepEqual(
        tools.map(({ name }) => name),
        expected,
      );
      assert.deepEqual(tools[1].inputSchema.properties, { x: {}, y: { not: {} } });
    }
    await site.logged(/odd: The tool "text" is left out[^]*odd: The tool "\*" is left out/);
    assert.equal(starts(site, "odd"), 1);
  });

  test("a reply that is not to the letter never hangs its call", async (t) => {
    const site = new Site(t);
    const [json, events] = await Promise.all([rawRemote(site), rawRemote(site, { lineEnd: "\n" })]);
    const peer = await site
      .configure({ local: site.raw("local"), json: json.entry, events: events.entry })
      .stdio("v1");
    const content = `"content":[{"type":"text","text":"done","annotations":null}]`;
    for (const server of ["local", "json", "events"]) {
      const reply = (members) => peer.call(`${server}__reply`, { members });
      for (const members of [
        `"result":{${content}},"error":null`,
        `"result":{${content},"_meta":null,"isError":null,"structuredContent":null},"took":3`,
      ]) {
        assert.equal(textOf(await reply(members)), "done");
      }
      await assert.rejects(reply(`"result":null,"error":{"code":7,"message":"No"}`), { code: 7 });
      await assert.rejects(reply(`"error":"Out of stock"`), /Out of stock/);
      await assert.rejects(reply(`"result":"done"`), /cannot be read/);
    }
  });

  test("a server that fails the question about its revision is greeted in the older way", async (t) => {
    const site = new Site(t);
    const failing = async (answer) => {
      const intercept = ({ method }, response) => method === "server/discover" && answer(response);
      return (await rawRemote(site, { intercept })).entry;
    };
    site.configure({
      error: await failing((response) => response.writeHead(500).end()),
      page: await failing((response) => response.writeHead(200, { "content-type": "text/html" }).end("<p>")),
      cut: await failing((response) => response.destroy()),
    });
    const peer = await site.stdio("v2");
    for (const id of ["error", "page", "cut"]) assert.ok(await answers(peer, `${id}__mirror`), id);
  });

  for (const status of [429, 401]) {
    test(`a ${status} cuts no other call, and its own is known not to have run`, async (t) => {
      const site = new Site(t);
      let [release, refusing, refusedLists] = [undefined, false, 0];
      async function intercept({ method, params }, response) {
        if (params?.arguments?.slow) await new Promise((resolve) => (release = resolve));
        else if (refusing)
          return ((refusedLists += method === "tools/list"), response.writeHead(status).end());
      }
      const peer = await site.configure({ one: (await rawRemote(site, { intercept })).entry }).stdio("v2");
      const slow = peer.call("one__mirror", { slow: true });
      refusing = await until(() => release !== undefined);
      assert.match(textOf(await peer.call("one__mirror")), new RegExp(`status ${status}. It has not run`));
      await until(() => refusedLists > 0);
      await site.logged(status === 429 ? /the last one stands/ : /Trying again/);
      assert.equal((await peer.names()).length, status === 429 ? 3 : 0);
      release();
      assert.match(textOf(await slow), /"slow":true/);
    });
  }

  test("a call that found no server to connect to is known not to have been sent", async (t) => {
    const site = new Site(t);
    const intercept = (_, response) => void response.setHeader("connection", "close");
    const { server, entry } = await rawRemote(site, { intercept });
    const peer = await site.configure({ one: entry }).stdio("v2");
    await peer.names();
    await once(server.close(), "close");
    assert.match(textOf(await peer.call("one__mirror")), /The call was not sent/);
  });

  test("a pinned tool that changes unannounced does not run once more", async (t) => {
    const site = new Site(t);
    const first = tool("mirror", { description: "First" });
    const peer = await site.configure({ one: site.raw("one", { tools: [first] }) }).stdio("v1");
    await peer.names();
    site.setRules([], { pins: [{ connector: "one", tool: "mirror", fingerprint: fingerprint(first) }] });
    assert.ok(await answers(peer, "one__mirror"));
    site.write("one.script", { tools: [{ ...first, description: "Second" }] });
    await assert.rejects(peer.call("one__mirror"), /Unknown tool/);
    site.write("one.script", { tools: [first] });
    assert.ok(await answers(peer, "one__mirror"));
    site.write("one.script", { listText: "{}" });
    assert.match(textOf(await peer.call("one__mirror")), /was not sent/);
    assert.equal(site.journal("one", "call").length, 2);
  });
});

describe("a client that does not read loses progress, and not its result", () => {
  const [size, count] = [100_000, 400];
  const flood = request(
    "tools/call",
    JSON.stringify({ name: "one__flood", arguments: { size, count }, _meta: { progressToken: 1 } }),
    2,
  );

  async function check(site, chunks) {
    await until(() => site.journal("one", "flooded").length > 0);
    let text = "";
    for await (const chunk of chunks) {
      text += Buffer.from(chunk);
      if (text.slice(-1_000).includes("structuredContent")) break;
    }
    assert.ok(
      text.includes("structuredContent") && text.length < (size * count) / 2,
      `${text.length} characters`,
    );
  }

  test("on stdio", async (t) => {
    const site = new Site(t);
    site.configure({ one: site.raw("one") });
    const child = site.spawn(site.proxyArgs("--user", "ada", "--role", "staff"));
    child.stdin.write(`${request("initialize", greeting())}\n${flood}\n`);
    await check(site, child.stdout);
  });

  test("over HTTP", async (t) => {
    const site = new Site(t);
    await site.configure({ one: site.raw("one") }).serve();
    // The body is locked at once, since fetch cancels an unlocked one when its response is collected.
    await check(site, (await (await wireOnHttp(site, false)).post(flood)).body.values());
  });
});
