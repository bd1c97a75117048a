import { deserialize, serialize } from "node:v8";
import { AIMessage, ToolMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { tool } from "@langchain/core/tools";
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { toolsCondition } from "@langchain/langgraph/prebuilt";
import { createAgent } from "langchain";
import { graphTools, pausedCalls, withGuard } from "toolrank/langchain";

export const toolsOf = (own) => own.map(({ execute, ...fields }) => tool((args) => execute(args), fields));

export function modelOf(record) {
  const model = fakeModel();
  const bindTools = model.bindTools.bind(model);
  let bound = [];
  model.bindTools = (tools) => bindTools((bound = tools));
  for (let step = 0; step < 10; step++) {
    model.respond((messages) => {
      const results = messages.filter((message) => ToolMessage.isInstance(message));
      const calls = record.next(
        bound.splice(0).map(({ name, type }) => name ?? type),
        results.map(({ status, content }) => ({ status, content })),
      );
      return new AIMessage({ content: calls.length > 0 ? "" : "Finished", tool_calls: calls });
    });
  }
  return model;
}

export function buildGraph(model, tools, checkpointer, options) {
  const guarded = graphTools(tools, options);
  return new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }, config) => ({
      messages: [await (await guarded.bind(model, config)).invoke(messages)],
    }))
    .addNode("tools", guarded.node)
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model")
    .compile({ checkpointer });
}

function driver(build) {
  const thread = { configurable: { thread_id: "thread" } };
  const open = (saved) => Object.assign(new MemorySaver(), saved && deserialize(saved));
  const save = ({ storage, writes }) => serialize({ storage, writes });
  async function run(input, saved, { record, own, options }) {
    const checkpointer = open(saved);
    const agent = build(modelOf(record), toolsOf(own), checkpointer, (context) => context.options);
    const result = await agent.invoke(input, { ...thread, context: { options } });
    return { paused: pausedCalls(result), saved: save(checkpointer) };
  }
  return {
    start: (setting) => run({ messages: "Go" }, undefined, setting),
    resume: (saved, setting) => run(new Command({ resume: true }), saved, setting),
    claimApproval: (saved, setting) =>
      run(new Command({ resume: { approved: true, by: "ada" } }), saved, setting),
    async edit(saved, from, to) {
      const edit = (value) => {
        if (value instanceof Uint8Array)
          return Buffer.from(Buffer.from(value).toString().replaceAll(from, to));
        if (Array.isArray(value)) return value.map(edit);
        if (typeof value !== "object" || value === null) return value;
        return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, edit(field)]));
      };
      return serialize(edit(deserialize(saved)));
    },
  };
}

export const drivers = {
  createAgent: driver((model, tools, checkpointer, options) =>
    createAgent(withGuard({ model, tools, checkpointer }, options)),
  ),
  StateGraph: driver(buildGraph),
};
