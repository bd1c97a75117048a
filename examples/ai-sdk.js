// The Vercel AI SDK under the guard, with a real MCP server. Run it with: node examples/ai-sdk.js
import { generateText, isStepCount, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { pausedCalls, withGuard } from "toolrank/ai";
import { z } from "zod";
import { finish, guard, identity, plan, source } from "./agent-setup.js";

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};
const model = new MockLanguageModelV4({
  async doGenerate() {
    const call = plan.shift();
    return {
      content: call
        ? [{ type: "tool-call", toolCallId: call.id, toolName: call.name, input: JSON.stringify(call.args) }]
        : [{ type: "text", text: "The plan is updated." }],
      finishReason: { unified: call ? "tool-calls" : "stop", raw: undefined },
      usage,
      warnings: [],
    };
  },
});
const clock = tool({ description: "Tells the day", inputSchema: z.object({}), execute: () => "Thursday" });
/** @type {import("ai").ModelMessage[]} */
const messages = [{ role: "user", content: "Move the launch to Monday." }];

const settings = { model, tools: { clock }, messages, stopWhen: isStepCount(10) };
const paused = await generateText(await withGuard(settings, { guard, identity, source }));
messages.push(...paused.responseMessages);

for (const { approvalId, toolName, args } of pausedCalls(paused)) {
  console.log("Approve?", toolName, JSON.stringify(args));
  await guard.approve(approvalId, { by: "ada" }); // once the person has agreed
}
const result = await generateText(await withGuard(settings, { guard, identity, source }));

console.log(result.text);
await finish();
