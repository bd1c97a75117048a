// A LangChain agent under the guard, with a real MCP server. Run it with: node examples/langchain.js
import { fakeModel } from "@langchain/core/testing";
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { toolsCondition } from "@langchain/langgraph/prebuilt";
import { AIMessage, createAgent, tool } from "langchain";
import { graphTools, pausedCalls, withGuard } from "toolrank/langchain";
import { z } from "zod";
import { finish, guard, identity, plan, source } from "./agent-setup.js";

const model = fakeModel();
for (const call of plan) model.respondWithTools([call]);
model.respond(new AIMessage("The plan is updated."));
const clock = tool(() => "Thursday", { name: "clock", description: "Tells the day", schema: z.object({}) });

const agent = createAgent(
  withGuard({ model, tools: [clock], checkpointer: new MemorySaver() }, { guard, identity, source }),
);
const thread = { configurable: { thread_id: "1" } };
const paused = await agent.invoke({ messages: "Move the launch to Monday." }, thread);

for (const { approvalId, toolName, args } of pausedCalls(paused)) {
  console.log("Approve?", toolName, JSON.stringify(args));
  await guard.approve(approvalId, { by: "ada" }); // once the person has agreed
}
const result = await agent.invoke(new Command({ resume: true }), thread);

console.log(result.messages.at(-1)?.text);

// The same in a hand-built graph.
model.respondWithTools([{ name: "files__read_text_file", args: { path: "plan.txt" } }]);
model.respond((messages) => new AIMessage(`The graph read: ${messages.at(-1)?.text}`));

const tools = graphTools([clock], { guard, identity, source });
const graph = new StateGraph(MessagesAnnotation)
  .addNode("model", async ({ messages }, config) => {
    const bound = await tools.bind(model, config);
    return { messages: [await bound.invoke(messages)] };
  })
  .addNode("tools", tools.node)
  .addEdge(START, "model")
  .addConditionalEdges("model", toolsCondition)
  .addEdge("tools", "model")
  .compile({ checkpointer: new MemorySaver() });

console.log((await graph.invoke({ messages: "When do we ship?" }, thread)).messages.at(-1)?.text);
await finish();
