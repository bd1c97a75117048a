// JSON can nest deeper than it can be written out again. Each such message gets an answer that names the limit.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { Site } from "./setup.js";
import { rawRemote, wireOnHttp, wireOnStdio } from "./wire.js";

const nested = (levels) => `${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`;
const DEEP = nested(100_000);
const LIMIT = /past the limit of 1000 levels of nesting/;
const definition = (name, more = "") => `{"name":"${name}","inputSchema":{"type":"object"${more}}}`;
const listText = `{"tools":[${[definition("deep", `,"default":${DEEP}`), definition("mirror"), definition("reply")]}]}`;

describe("a message nested 100,000 deep", () => {
  const site = new Site();
  const servers = ["local", "json", "events"];

  before(async () => {
    const remote = async (lineEnd) => (await rawRemote(site, { lineEnd, script: { listText } })).entry;
    const [json, events] = await Promise.all([undefined, "\n"].map(remote));
    await site.configure({ local: site.raw("local", { listText }), json, events }).serve();
  });
  after(() => site.end());

  for (const [front, open] of Object.entries({
    stdio: () => wireOnStdio(site),
    "HTTP, with a session": () => wireOnHttp(site, false),
    "HTTP, 2026-07-28": () => wireOnHttp(site, true),
  })) {
    test(`over ${front}, costs only its own tool or call`, async () => {
      const { ask } = await open();
      const call = (name, args) => ask("tools/call", `{"name":"${name}","arguments":${args}}`);
      const reply = (server, members) => call(`${server}__reply`, JSON.stringify({ members }));
      const listed = await ask("tools/list", "{}");
      for (const server of servers) {
        assert.ok(listed.includes(`"${server}__mirror"`) && !listed.includes(`${server}__deep`), listed);
        await site.logged(new RegExp(`${server}: The tool "deep" is left out.* 100 levels`));
        assert.match(await call(`${server}__mirror`, DEEP), LIMIT);
        assert.match(await reply(server, `"result":{"content":[],"structuredContent":${DEEP}}`), LIMIT);
        assert.match(await reply(server, `"result":{"content":[],"tools":[${DEEP}]}`), LIMIT);
        assert.match(await reply(server, `"error":{"code":7,"message":"No","data":${DEEP}}`), LIMIT);
        assert.ok((await call(`${server}__mirror`, nested(990))).includes(`"arguments":${nested(990)}`));
      }
      assert.ok(site.journal("local", "call").every(({ line }) => !line.includes(`"arguments":${DEEP}`)));
    });
  }
});
