import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { createGuard } from "toolrank";
import { fileStore } from "toolrank/files";
import { until } from "../support/until.js";
import { idIn, KINDS, Site } from "./setup.js";

const ALL = ["resources", "prompts", "instructions"];
const DOCUMENT = "demo://resource/static/document/architecture.md";
const GRAPH = "memory://knowledge-graph";

describe("resources, prompts and instructions", () => {
  const site = new Site();
  const open = () => site.share({ demo: ALL, memory: ["resources"] });

  before(async () => {
    const memory = site.reference("memory", [], { MEMORY_FILE_PATH: site.path("memory.jsonl") });
    await site.configure({ demo: site.reference("everything"), memory }).serve();
  });
  after(() => site.end());

  async function assertClosed({ client }) {
    assert.deepEqual((await client.request({ method: "resources/list" })).resources, []);
    assert.deepEqual((await client.request({ method: "prompts/list" })).prompts, []);
    const ref = { type: "ref/prompt", name: "demo__completable-prompt" };
    for (const refused of [
      () => client.readResource({ uri: DOCUMENT }),
      () => client.subscribeResource({ uri: DOCUMENT }),
      () => client.getPrompt({ name: "demo__simple-prompt" }),
      () => client.complete({ ref, argument: { name: "department", value: "" } }),
    ]) {
      await assert.rejects(refused, /not found/);
    }
  }

  test("are closed until the policy shares them, and then to those whose roles have the connector", async () => {
    const before = await site.http("v2");
    open();
    const outsider = await site.http("v2", { person: { id: "ben", roles: [] } });
    await assertClosed(outsider);
    for (const { client } of [before, outsider]) {
      assert.deepEqual(
        [client.getInstructions(), client.getServerCapabilities().resources],
        [undefined, undefined],
      );
    }
    const insider = await site.http("v2");
    await insider.client.readResource({ uri: DOCUMENT });
    site.share({});
    await assertClosed(insider);
  });

  for (const kind of KINDS) {
    test(`reach the ${kind} client, each from its own server`, async () => {
      open();
      const { client, call } = await site.http(kind);
      assert.match(client.getInstructions(), /^Instructions of the server "demo":\n.*Everything/);
      const uris = (await client.listResources()).resources.map(({ uri }) => uri);
      assert.ok(uris.includes(DOCUMENT) && uris.includes(GRAPH));
      assert.match((await client.readResource({ uri: GRAPH })).contents[0].text, /entities/);
      const link = (await call("demo__get-resource-links", { count: 1 })).content.find(({ uri }) => uri);
      assert.equal((await client.readResource({ uri: link.uri })).contents[0].uri, link.uri);
      await assert.rejects(client.readResource({ uri: "other://thing" }), /Resource not found/);
      assert.ok((await client.listResourceTemplates()).resourceTemplates.length > 0);

      assert.ok((await client.listPrompts()).prompts.some(({ name }) => name === "demo__args-prompt"));
      const prompt = await client.getPrompt({ name: "demo__args-prompt", arguments: { city: "Oslo" } });
      assert.match(prompt.messages[0].content.text, /Oslo/);
      const ref = { type: "ref/prompt", name: "demo__completable-prompt" };
      const { completion } = await client.complete({ ref, argument: { name: "department", value: "E" } });
      assert.deepEqual(completion.values, ["Engineering"]);
    });
  }

  test("a subscriber hears of updates", async () => {
    open();
    const { client, call } = await site.http("v1");
    const updated = [];
    client.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) =>
      updated.push(params.uri),
    );
    await client.subscribeResource({ uri: GRAPH });
    await call("memory__create_entities", { entities: [{ name: "a", entityType: "b", observations: [] }] });
    assert.equal(await until(() => updated[0]), GRAPH);
  });

  test("a read is recorded, and counts towards its connector's labels", async () => {
    const labels = [{ id: "untrusted", targets: [{ connector: "demo" }] }];
    const target = { connector: "memory", tool: "read_graph" };
    const conditions = [
      { id: "no-leaks", target, decision: "approval", unless: [{ notAfter: "untrusted" }] },
    ];
    site.share({ demo: ["resources"] }, [], { labels, conditions });
    const { client, call } = await site.http("v2", { person: { id: "cleo", roles: ["staff"] } });
    assert.ok(!(await call("memory__read_graph")).isError);
    await client.readResource({ uri: DOCUMENT });
    idIn(await call("memory__read_graph"));
    const events = await createGuard({ store: fileStore(site.path("policy.json")) }).activity({
      person: "cleo",
    });
    assert.ok(events.some(({ connector }) => connector === "demo"));
  });
});
