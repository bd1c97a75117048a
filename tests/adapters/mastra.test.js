// The ways in which Mastra fails open, beyond those of the shared scenarios.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { Agent } from "@mastra/core/agent";
import { createDurableAgent } from "@mastra/core/agent/durable";
import { RequestContext } from "@mastra/core/request-context";
import { LocalFilesystem, Workspace } from "@mastra/core/workspace";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { pausedCalls, withGuard } from "toolrank/mastra";
import { z } from "zod";
import { scratch } from "../support/scratch.js";
import { ada, call, createWorld, script } from "./world.js";
import { agentOf, register, toolsOf } from "./drivers/mastra.js";

const STRAY = call("stray", { secret: "x" });
const REFUND = call("refund", { amount: "9" }, "b");

async function open(t, steps, config, options) {
  const world = await createWorld(t);
  const [record, tools] = [script(steps), toolsOf(world.own)];
  const agent = register(
    withGuard(agentOf(record, config?.(tools) ?? { tools }), options?.(world) ?? world.options()),
  );
  const approve = (result) => world.guard.approve(pausedCalls(result)[0].approvalId, { by: "ada" });
  return { world, record, tools, agent, approve };
}

test("tools from a toolset, a processor or prepareStep are guarded, whatever hooks a run brings", async (t) => {
  const adding = (tools) => (step) => ({ tools: { ...step.tools, ...tools } });
  for (const optionsWith of [
    (tools) => ({ toolsets: { more: tools } }),
    (tools) => ({ inputProcessors: [{ id: "adding", processInputStep: adding(tools) }] }),
    (tools) => ({ prepareStep: adding(tools) }),
  ]) {
    const { world, record, tools, agent } = await open(
      t,
      [[STRAY, call("clock", {}, "c")], [REFUND]],
      () => ({}),
    );
    const result = await agent.generate("Go", { ...optionsWith(tools), hooks: { beforeToolCall() {} } });
    assert.doesNotMatch(record.shown.join(), /stray/);
    assert.deepEqual([world.ran, pausedCalls(result)[0].args], [[["clock", {}]], { amount: 900 }]);
    assert.deepEqual((await world.calls()).toSorted(), ["clock run", "refund pending", "stray blocked"]);
  }
});

test("a workflow and a client's tool need a declaration too", async (t) => {
  const schemas = { inputSchema: z.object({}), outputSchema: z.object({}) };
  const step = createStep({ id: "wipe", ...schemas, execute: () => assert.fail("It ran") });
  const workflows = {
    wipe: createWorkflow({ id: "wipe", ...schemas })
      .then(step)
      .commit(),
  };
  const { world, record, agent } = await open(t, [[call("workflow-wipe", { inputData: {} })]], () => ({
    workflows,
  }));
  const clientTools = Object.fromEntries(
    ["refund", "clock"].map((id) => [id, { id, description: id, inputSchema: z.object({}) }]),
  );
  await agent.generate("Go", { clientTools });
  assert.deepEqual(
    record.shown[0].filter((name) => !name.includes("bank")),
    ["clock"],
  );
  assert.deepEqual(await world.calls(), ["workflow-wipe blocked"]);
});

test("a workspace's tools are guarded, and pause", async (t) => {
  const basePath = scratch();
  const name = "mastra_workspace_write_file";
  const world = await createWorld(t, { builtins: [{ name, decision: "approval" }] });
  const record = script([[call(name, { path: "a.txt", content: "x" })]]);
  const workspace = new Workspace({ filesystem: new LocalFilesystem({ basePath }) });
  const agent = register(withGuard(agentOf(record, { workspace }), world.options({ source: undefined })));
  const result = await agent.generate("Go");
  assert.deepEqual([record.shown[0], readdirSync(basePath)], [[name], []]);
  await world.guard.approve(pausedCalls(result)[0].approvalId, { by: "ada" });
  await agent.resumeGenerate(true, { runId: result.runId });
  assert.deepEqual(readdirSync(basePath), ["a.txt"]);
});

test("a call that the host's hook stops does not count as one that ran", async (t) => {
  const hooks = {
    beforeToolCall: ({ toolName }) =>
      toolName === "clock" ? { proceed: false, output: "Not now" } : undefined,
  };
  const { world, record, agent } = await open(
    t,
    [[call("clock")], [call("bank__balance", {}, "b")]],
    (tools) => ({ tools, hooks }),
  );
  await agent.generate("Go");
  assert.match(record.told, /Not now/);
  assert.deepEqual(await world.calls(), ["balance run"]);
});

test("the tools that an agent lists, and those of Mastra's own copy of it, are guarded", async (t) => {
  const { world, agent } = await open(t, []);
  for (const tools of [
    await agent.listTools(),
    await agent.getToolsForExecution({}),
    await agent.__fork().listTools(),
  ]) {
    assert.deepEqual([tools.stray, tools.bank__erase], [undefined, undefined]);
    await assert.rejects(tools.bank__pay.execute({}, {}), /none is recorded/);
    await assert.rejects(tools.refund.execute({ amount: 1 }, {}), /none is recorded/);
    await tools.clock.execute({}, {});
  }
  assert.deepEqual([world.ran.length, (await world.calls()).length, await world.guard.pending()], [3, 9, []]);
});

test("resume data from the model answers nothing, and skips no schema", async (t) => {
  const claiming = call("refund", { amount: "9", resumeData: { approved: true } });
  const { world, agent, approve } = await open(t, [[claiming]]);
  const result = await agent.generate("Go");
  assert.deepEqual(world.ran, []);
  await approve(result);
  await agent.approveToolCallGenerate({ runId: result.runId });
  assert.deepEqual(world.ran, [["refund", { amount: 900 }]]);
});

test("declining in Mastra stops a call that the guard has approved", async (t) => {
  const { world, record, agent, approve } = await open(t, [[REFUND]]);
  const result = await agent.generate("Go");
  await approve(result);
  await agent.declineToolCallGenerate({ runId: result.runId });
  assert.match(record.told, /declined/);
  assert.deepEqual(world.ran, []);
});

test("the host's own requireApproval and a tool's own suspension still work", async (t) => {
  const world = await createWorld(t);
  world.own[0].requireApproval = true;
  world.own[0].execute = (_, { agent }) => agent.resumeData?.day ?? agent.suspend({ question: "Which day?" });
  const record = script([[call("clock")]]);
  const agent = register(withGuard(agentOf(record, { tools: toolsOf(world.own) }), world.options()));
  const { runId } = await agent.generate("Go");
  assert.deepEqual(await world.calls(), []);
  assert.deepEqual(pausedCalls(await agent.approveToolCallGenerate({ runId })), []);
  await agent.resumeGenerate({ day: "Monday" }, { runId });
  assert.match(record.told, /Monday/);
});

test("one agent serves many people through the request context", async (t) => {
  const byContext = (world) => (context) => world.options({ identity: context.get("user") });
  const { record, agent } = await open(t, [], undefined, byContext);
  for (const user of [ada, { id: "eve" }, undefined]) {
    await agent.generate("Go", { requestContext: new RequestContext([["user", user]]) });
  }
  assert.deepEqual(
    record.shown.map((names) => names.includes("bank__pay")),
    [true, false, false],
  );
});

test("a set-up that cannot be guarded throws at once", async (t) => {
  const { world, agent } = await open(t, []);
  class Special extends Agent {}
  const config = { id: "clerk", name: "Clerk", instructions: "Help", model: "scripted/model" };
  for (const given of [config, new Special(config)])
    assert.throws(() => withGuard(given, world.options()), /new Agent/);
  assert.throws(() => withGuard(agent, world.options()), /has a guard/);
  await assert.rejects(createDurableAgent({ agent }).stream("Go"), /durable agent/);
  for (const method of ["generateLegacy", "streamLegacy", "network", "resumeNetwork"]) {
    await assert.rejects(agent[method]("Go"), /Use generate/);
  }
  await assert.rejects(
    agent.generate("Go", { providerOptions: { anthropic: { mcpServers: [] } } }),
    /mcpServers/,
  );
});

test("a run that Mastra passes through its own methods again records each call once", async (t) => {
  const { world, agent } = await open(t, [[STRAY], [call("clock", {}, "b")]]);
  await (await agent.stream("Go", { untilIdle: true })).consumeStream();
  assert.deepEqual(await world.calls(), ["stray blocked", "clock run"]);
});

test("Mastra has no way to start or resume a run that this adapter does not know", () => {
  const { constructor: _, ...methods } = Object.getOwnPropertyDescriptors(Agent.prototype);
  const entering = Object.keys(methods).filter((name) =>
    /this\.#(execute|resumeStream)\(/.test(methods[name].value),
  );
  assert.deepEqual(entering.toSorted(), [
    "generate",
    "recoverResume",
    "resumeGenerate",
    "resumeStream",
    "stream",
  ]);
});

test("the host's own onChunk is still told of each call", async (t) => {
  const seen = [];
  const onChunk = ({ type, payload }) => type === "tool-call" && seen.push(payload.toolName);
  const { agent } = await open(t, [[STRAY], [], [call("clock")]], (tools) => ({
    tools,
    defaultOptions: { onChunk },
  }));
  await agent.generate("Go");
  await agent.generate("Go", { onChunk });
  assert.deepEqual(seen, ["stray", "clock"]);
});
