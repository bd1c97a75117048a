// The base that every adapter shares.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { asSchema } from "ai";
import { builtin, partsOf, Toolbox } from "toolrank/adapter";
import { withGuard } from "toolrank/ai";
import { graphTools } from "toolrank/langchain";
import { guardTools } from "toolrank/mcp";
import { root } from "../support/markdown.js";
import { scratch } from "../support/scratch.js";
import { ada, createWorld } from "./world.js";

test("structured content is added unless the content already says it", () => {
  const texts = (text, structuredContent) =>
    partsOf({ content: [{ type: "text", text }], structuredContent }).map((part) => part.text);
  assert.deepEqual(texts("1 row", { rows: [1] }), ["1 row", '{"rows":[1]}']);
  assert.deepEqual(texts("1", { count: 1 }), ["1", '{"count":1}']);
  assert.deepEqual(texts('{ "b": 2, "a": 1 }', { a: 1, b: 2 }), ['{ "b": 2, "a": 1 }']);
  assert.deepEqual(texts("Ship it", { content: "Ship it" }), ["Ship it"]);
  assert.deepEqual(texts("[1]", { rows: [1] }), ["[1]"]);
});

test("a tool that its source changes in place is shown as it is now", async (t) => {
  const tool = { connector: "bank", name: "balance", description: "Old", inputSchema: { type: "object" } };
  const listed = Object.freeze([tool]);
  const options = (await createWorld(t)).options({ source: { list: async () => listed, call: assert.fail } });
  async function shown() {
    const [[name, { description, inputSchema }]] = Object.entries(
      (await withGuard({ prompt: "Go" }, options)).tools,
    );
    const [graph] = await graphTools([], options).list({});
    const [plain] = await guardTools(options).list();
    return [
      [name, description, (await asSchema(inputSchema).jsonSchema).required],
      [graph.name, graph.description, graph.schema.required],
      [plain.name, plain.description, plain.inputSchema.required],
    ];
  }
  for (const change of [
    () => {},
    () => (tool.description = "New"),
    () => (tool.inputSchema.required = ["a"]),
    () => (tool.inputSchema = { type: "object", properties: {}, required: ["b"] }),
    () => (tool.inputSchema.required = ["c"]),
    () => (tool.name = "renamed"),
  ]) {
    change();
    assert.deepEqual(
      await shown(),
      Array(3).fill([`bank__${tool.name}`, tool.description, tool.inputSchema.required]),
    );
  }
});

test("every options object refuses an unknown key and a wrong type", async (t) => {
  const world = await createWorld(t);
  for (const make of [guardTools, (options) => new Toolbox(options)]) {
    assert.throws(() => make(world.options({ unatended: true })), /\/unatended: Unknown option/);
    assert.throws(() => make(world.options({ unattended: "false" })), /\/unattended/);
    assert.throws(() => make(world.options({ conversation: 7 })), /\/conversation/);
    assert.throws(() => make({ identity: ada, source: world.source }), /\/guard/);
  }
  await assert.rejects(
    guardTools(world.options()).call("bank__balance", {}, { approvalID: "x" }),
    /\/approvalID/,
  );
  await assert.rejects(
    new Toolbox(world.options()).run({ tool: builtin("clock"), arguments: {} }, assert.fail),
    /\/arguments/,
  );
  await assert.rejects(withGuard({}, world.options({ answerdBy: "ada" })), /\/answerdBy.*answeredBy/);
  assert.deepEqual(world.ran, []);
});

test("no peer can stop an install, whether it is absent or of another version", () => {
  const { peerDependencies, peerDependenciesMeta } = JSON.parse(readFileSync(join(root, "package.json")));
  for (const [name, range] of Object.entries(peerDependencies))
    assert.deepEqual([name, range, peerDependenciesMeta[name]], [name, "*", { optional: true }]);
});

for (const [adapter, framework, versions] of [
  ["ai", "ai", ["6.0.9", "7.0.30", "8.0.0"]],
  ["langchain", "@langchain/core", ["0.3.80"]],
  ["openai-agents", "@openai/agents-core", ["0.3.0", "0.21.0"]],
  ["mastra", "@mastra/core", ["0.24.9", "1.9.0"]],
  ["claude-agent-sdk", "@anthropic-ai/claude-agent-sdk", ["0.2.400"]],
]) {
  test(`toolrank/${adapter} names an unsupported ${framework}, even one that lacks every export`, async () => {
    const outer = scratch();
    symlinkSync(join(root, "node_modules"), join(outer, "node_modules"), "junction");
    const cwd = join(outer, "project");
    for (const path of ["package.json", "pkg/dist"]) {
      const filter = (source) => !/dist.(types|browser|workerd|console)/.test(source);
      cpSync(join(root, path), join(cwd, "node_modules/toolrank", path), { recursive: true, filter });
    }
    for (const version of versions) {
      for (const name of adapter === "langchain" ? [framework, "@langchain/langgraph"] : [framework]) {
        const folder = join(cwd, "node_modules", name);
        mkdirSync(folder, { recursive: true });
        // Old releases lack these paths.
        const missing = { "./utils/internal": null, "./request-context": null };
        const exports = { ".": "./empty.mjs", "./*": "./empty.mjs", ...missing };
        writeFileSync(join(folder, "package.json"), JSON.stringify({ name, version, exports }));
        writeFileSync(join(folder, "empty.mjs"), "");
      }
      const importing = promisify(execFile)(process.execPath, ["--eval", `import("toolrank/${adapter}")`], {
        cwd,
      });
      await assert.rejects(importing, ({ stderr }) =>
        stderr.includes(`does not support ${framework} ${version}. Install`),
      );
    }
  });
}
