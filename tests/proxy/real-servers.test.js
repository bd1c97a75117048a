import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { createGuard, openInstallation } from "toolrank";
import { fileStore } from "toolrank/files";
import { sized } from "../support/size.js";
import { until } from "../support/until.js";
import { CONNECTIONS, rule, Site, textOf } from "./setup.js";

const RULES = [rule("files", "move_file", "block"), rule("files", "write_file", "approval")];

const SOME_CONNECTIONS = [
  ["stdio", "v1"],
  ["http", "modern"],
];

for (const [front, kind] of sized(SOME_CONNECTIONS, CONNECTIONS)) {
  describe(`the ${kind} client over ${front}, with the reference servers`, () => {
    const site = new Site();
    const plan = site.path("shared/plan.txt");
    const read = () => peer.call("files__read_text_file", { path: plan });
    const prompts = [];
    let peer;
    let answer;

    before(async () => {
      site.write("shared/plan.txt", "Ship on Friday.");
      const servers = {
        files: site.reference("filesystem", [site.path("shared")]),
        memory: site.reference("memory", [], { MEMORY_FILE_PATH: site.path("memory.jsonl") }),
        everything: site.reference("everything", [], { GIVEN: "yes" }),
      };
      site.configure(servers, RULES);
      if (front === "http") await site.serve();
      const onPrompt = (prompt) => (prompts.push(prompt), answer);
      peer = await site[front](kind, { onPrompt, env: { TOOLRANK_TOKEN: "the proxy's own" } });
    });
    after(() => site.end());

    test("lists the permitted tools under their aliases, and offers nothing else", async () => {
      const { tools, ttlMs, cacheScope } = await peer.client.listTools();
      const count = (prefix) => tools.filter(({ name }) => name.startsWith(prefix)).length;
      assert.deepEqual(
        [count("files__"), count("memory__"), count("everything__"), tools.length],
        [13, 9, 13, 35],
      );
      assert.ok(tools.every((tool) => tool.name !== "files__move_file" && !("connector" in tool)));
      if (kind === "modern") assert.deepEqual([ttlMs, cacheScope], [0, "private"]);
      assert.deepEqual(Object.keys(peer.client.getServerCapabilities()).toSorted(), ["logging", "tools"]);
      // The server lists the first for a client that can prompt. The second can only be called as a task.
      const listed = (name) => tools.some((tool) => tool.name === `everything__${name}`);
      assert.deepEqual(
        [listed("trigger-elicitation-request"), listed("simulate-research-query")],
        [true, false],
      );
      await assert.rejects(peer.client.readResource({ uri: "demo://resource/dynamic/text/1" }), /not found/i);
    });

    test("a blocked tool answers like an unknown one, by alias or raw name, and does not run", async () => {
      const answers = new Set();
      for (const name of ["files__move_file", "move_file", "read_text_file", "files__nothing"]) {
        const args = { source: plan, destination: site.path("shared/moved.txt") };
        const { code, message, data } = await peer.call(name, args).then(assert.fail, (error) => error);
        answers.add(JSON.stringify([code, message.replace(name, "NAME"), data]));
      }
      assert.equal(answers.size, 1);
      assert.match([...answers][0], /^\[-32602,.*Unknown tool: NAME/);
      assert.ok(existsSync(plan));
    });

    test("results, the server's own refusals and progress pass through", async () => {
      assert.deepEqual((await read()).structuredContent, { content: "Ship on Friday." });
      const outside = await peer.call("files__read_text_file", { path: site.path("policy.json") });
      assert.ok(outside.isError && /Access denied/.test(textOf(outside)));
      assert.ok((await peer.call("everything__get-tiny-image")).content.some(({ type }) => type === "image"));
      const steps = [];
      const onprogress = ({ progress, total }) => steps.push(`${progress}/${total}`);
      await peer.call(
        "everything__trigger-long-running-operation",
        { duration: 0.6, steps: 3 },
        { onprogress },
      );
      assert.equal(steps[0], "1/3");
    });

    test("a server gets its own variables, and none of the proxy's", async () => {
      const { GIVEN, PATH, TOOLRANK_TOKEN, NODE_TEST_CONTEXT } = JSON.parse(
        textOf(await peer.call("everything__get-env")),
      );
      assert.deepEqual(
        [GIVEN, PATH, TOOLRANK_TOKEN, NODE_TEST_CONTEXT],
        ["yes", process.env.PATH, undefined, undefined],
      );
    });

    test("approval is asked for on every call, and only a yes runs it", async () => {
      const write = (content) =>
        peer.call("files__write_file", { path: site.path("shared/new.txt"), content });
      answer = { action: "accept", content: { approve: true } };
      assert.ok(!(await write("one")).isError && !(await write("one")).isError);
      for (answer of [{ action: "decline" }, { action: "accept", content: { approve: false } }]) {
        assert.match(textOf(await write("two")), /A person rejected this call/);
      }
      for (answer of [{ action: "cancel" }, { action: "accept", content: {} }]) {
        assert.match(textOf(await write("three")), /has not run: it needs a person's approval/);
      }
      assert.equal(readFileSync(site.path("shared/new.txt"), "utf8"), "one");
      assert.equal(prompts.length, 6);
    });

    test("an edit to the policy applies to the next call, and the client is told", async () => {
      const { changes } = peer;
      site.setRules([...RULES, rule("files", "read_text_file", "block")]);
      await assert.rejects(read(), /Unknown tool/);
      await until(() => peer.changes > changes);
      assert.ok(!(await peer.names()).includes("files__read_text_file"));
    });

    test("a broken policy blocks every name alike, and then recovers", async () => {
      site.write("policy.json", '{ "version": 1,\n  "rules": [');
      const refused = await read();
      assert.match(textOf(refused), /Permissions cannot be checked/);
      assert.deepEqual(await peer.call("files__nothing"), refused);
      assert.deepEqual(await peer.names(), []);
      await site.logged(/policy\.json:2:\d+: Not valid JSON/);
      site.setRules(RULES);
      assert.equal(textOf(await read()), "Ship on Friday.");
    });

    test("the store has the catalog and the audit trail", async () => {
      const store = fileStore(site.path("policy.json"));
      await until(async () => (await openInstallation({ store }).catalog()).tools.length === 36);
      const events = await until(async () => {
        const newest = await createGuard({ store }).activity();
        return newest.some(({ type }) => type === "answer") && newest;
      });
      const has = (fields) =>
        events.some((event) => Object.entries(fields).every(([k, v]) => event[k] === v));
      assert.ok(has({ type: "call", person: "ada", tool: "move_file", outcome: "blocked" }));
      assert.ok(has({ type: "answer", by: "ada", tool: "write_file", answer: "approve" }));
    });
  });
}
