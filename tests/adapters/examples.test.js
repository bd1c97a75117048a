import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { root } from "../support/markdown.js";

const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: root, timeout: 240_000 });

for (const example of ["langchain", "ai-sdk", "openai-agents", "mastra", "claude-agent-sdk"]) {
  test(`examples/${example}.js runs`, async () => {
    const { stdout, stderr } = await node(`examples/${example}.js`);
    const prefix = example === "claude-agent-sdk" ? "mcp__toolrank__" : "";
    const lines = [
      `Approve? ${prefix}files__write_file {"path":"plan.txt","content":"Ship on Monday."}`,
      "The plan is updated.",
      ...(example === "langchain" ? ["The graph read: Ship on Monday."] : []),
      "plan.txt: Ship on Monday.",
    ];
    assert.deepEqual([stdout, stderr], [`${lines.join("\n")}\n`, ""]);
  });
}

test("examples/mcp-server.js runs", async () => {
  const { stdout } = await node("examples/mcp-server.js");
  assert.equal(stdout, "read_text_file, write_file\n[ { type: 'text', text: 'write_file: plan.txt' } ]\n");
});
