// The ways in which the OpenAI Agents SDK fails open, beyond those of the shared scenarios.
// Those of toolFilter, cacheToolsList, MCP names and guardrails cannot arise: the adapter uses none of
// them, and tests here and in openai-tools.test.js show that the host's use of them loosens nothing.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import { handoff, run, RunContext, RunState } from "@openai/agents";
import { applyAnswers, pausedCalls, withGuard } from "toolrank/openai-agents";
import { z } from "zod";
import { open, PAY, restore } from "./openai-setup.js";
import { ada, builtins, call } from "./world.js";
import { modelOf, toolsOf } from "./drivers/openai.js";

test("by default, naming a hidden tool ends the run and runs nothing", async (t) => {
  const world = await open(t, [[call("bank__erase")]]);
  await assert.rejects(run(world.agent(), "Go"), { name: "ModelBehaviorError" });
  assert.deepEqual(world.ran, []);
});

test("a live state resumes, and is judged again with the identity of now", async (t) => {
  const world = await open(t, [[PAY], [], [PAY], [], [PAY]]);
  let identity = ada;
  const agent = withGuard(world.plain(), () => world.options({ identity }));
  for (const change of [() => {}, () => world.rules({ pay: "block" }), () => (identity = { id: "ada" })]) {
    world.rules();
    const result = await run(agent, "Go");
    await world.approve(result);
    change();
    assert.equal((await run(agent, await applyAnswers(result.state))).finalOutput, "Finished");
  }
  assert.equal(world.ran.length, 1);
});

test("alwaysApprove answers for no later call", async (t) => {
  const world = await open(t, [[PAY], [{ ...PAY, id: "call_1" }]]);
  const agent = world.agent();
  const result = await run(agent, "Go");
  await world.approve(result);
  result.state.approve(result.interruptions[0], { alwaysApprove: true });
  await run(agent, result.state);
  assert.match(world.record.told, /pay done.*none is recorded/);
  assert.equal(world.ran.length, 1);
});

test("the context in a saved state decides nothing, and can be replaced", async (t) => {
  const world = await open(t, [[PAY]]);
  const result = await run(world.agent(), "Go", { context: { identity: ada } });
  await world.approve(result);
  const stranger = withGuard(world.plain(), world.options({ identity: { id: "ada" } }));
  await run(stranger, await restore(stranger, result));
  assert.deepEqual(world.ran, []);
  const agent = world.agent();
  await run(
    agent,
    await applyAnswers(
      await RunState.fromStringWithContext(agent, result.state.toString(), new RunContext({})),
    ),
  );
  assert.equal(world.ran.length, 1);
});

test("the host's own needsApproval, isEnabled and guardrails still apply, and loosen nothing", async (t) => {
  const world = await open(t, [[call("refund", { amount: "9" })], [call("refund", { amount: "9" })]]);
  const seen = [];
  world.own[0].isEnabled = false;
  world.own[1].inputGuardrails = [{ name: "odd", run: async () => ({ behavior: { type: "deny" } }) }];
  world.own[1].needsApproval = async (_context, args) => seen.push(args) > 0;
  const agent = world.agent();
  const first = await run(agent, "Go", { toolExecution: { preApprovalInputGuardrails: true } });
  await world.guard.approve(pausedCalls(first)[0].approvalId, { by: "ada", remember: true });
  const second = await run(agent, "Go");
  assert.deepEqual(
    [pausedCalls(second), seen, world.ran, world.ownShown()],
    [[], [{ amount: 900 }], [], ["refund", "crash"]],
  );
  second.state.approve(second.interruptions[0]);
  await run(agent, await applyAnswers(second.state));
  assert.equal(world.ran.length, 1);
});

test("handoffs and clones stay guarded, and the original is untouched", async (t) => {
  for (const wrap of [(agent) => agent, handoff]) {
    const world = await open(t, [[call("transfer_to_Teller", {}, "h")], [PAY]]);
    const teller = world.plain({ name: "Teller" });
    const clerk = world.plain({ handoffs: [wrap(teller)] });
    teller.handoffs.push(clerk);
    const ended = [];
    teller.on("agent_tool_end", (_context, { name }) => ended.push(name));
    const guarded = () => withGuard(clerk, world.options()).clone({ instructions: "Be brief" });
    const result = await run(withGuard(clerk, world.options()), "Go");
    assert.deepEqual(world.ownShown(), ["clock", "refund", "crash"]);
    await world.approve(result);
    const agent = withGuard(clerk, world.options());
    await run(agent, await restore(agent, result));
    assert.deepEqual([world.ran.length, ended], [1, ["bank__pay"]]);
    await run(guarded(), "Go");
    assert.ok(!world.ownShown().includes("stray"));
    await run(clerk, "Go");
    assert.ok(world.ownShown().includes("stray"));
  }
});

test("an agent that is used as a tool pauses and resumes through the outer run", async (t) => {
  const steps = [[call("teller", { input: "Pay" }, "t")], [PAY]];
  const world = await open(t, steps, { builtins: [...builtins, { name: "teller", decision: "allow" }] });
  const build = () =>
    world.agent({ tools: [world.agent({ name: "Teller" }).asTool({ toolName: "teller" })] });
  const result = await run(build(), "Go");
  await world.approve(result);
  const agent = build();
  assert.equal((await run(agent, await restore(agent, result))).finalOutput, "Finished");
  assert.deepEqual(world.ran, [["pay", { amount: 1 }]]);
});

test("a refusal keeps to a tool's output schema", async (t) => {
  const world = await open(t, [[call("refund", { amount: 1 })]]);
  Object.assign(world.own[1], {
    outputSchema: z.object({ error: z.string() }),
    errorFunction: (_, { message }) => ({ error: message }),
  });
  await run(withGuard(world.plain(), world.options({ unattended: true })), "Go");
  assert.match(JSON.parse(JSON.parse(world.record.told)[0].text).error, /nobody attends/);
});

test("from CommonJS too, the person approves the parsed arguments", async (t) => {
  const require = createRequire(import.meta.url);
  const sdk = require("@openai/agents");
  sdk.setTracingDisabled(true);
  const world = await open(t, [[call("refund", { amount: "9" })]]);
  const tools = world.own.map(({ schema, ...fields }) => sdk.tool({ ...fields, parameters: schema }));
  const plain = new sdk.Agent({ name: "Clerk", model: modelOf(world.record), tools });
  const agent = require("toolrank/openai-agents").withGuard(plain, world.options());
  const result = await sdk.run(agent, "Go");
  assert.deepEqual(pausedCalls(result)[0].args, { amount: 900 });
  await world.approve(result);
  await sdk.run(agent, await applyAnswers(await sdk.RunState.fromString(agent, result.state.toString())));
  assert.deepEqual(world.ran, [["refund", { amount: 900 }]]);
});

test("a sandbox agent is guarded, and resumes from a saved state", async (t) => {
  const { SandboxAgent } = await import("@openai/agents/sandbox");
  const { scriptedSandboxSession } = await import("@openai/agents/testing");
  const world = await open(t, [[PAY]]);
  const build = () =>
    withGuard(
      new SandboxAgent({
        name: "Clerk",
        model: modelOf(world.record),
        tools: toolsOf(world.own),
        capabilities: [],
      }),
      world.options(),
    );
  const sandbox = { session: scriptedSandboxSession([]) };
  const result = await run(build(), "Go", { sandbox });
  assert.deepEqual(world.ownShown(), ["clock", "refund", "crash"]);
  await world.approve(result);
  const agent = build();
  await run(agent, await restore(agent, result), { sandbox });
  assert.equal(world.ran.length, 1);
});

test("a handoff that is set later is guarded too", async (t) => {
  const world = await open(t, [[call("transfer_to_Teller")]]);
  const [agent, teller] = [world.agent(), world.plain({ name: "Teller" })];
  assert.throws(() => agent.handoffs.push(teller), TypeError);
  agent.handoffs = [teller];
  assert.equal((await run(agent, "Go")).lastAgent.name, "Teller");
  assert.deepEqual(world.ownShown(), ["clock", "refund", "crash"]);
});

test("a call whose arguments are no JSON object is refused on resume", async (t) => {
  const world = await open(t, [[call("bank__balance", "{oops", "a"), call("clock", "[]", "b")]]);
  const agent = world.agent();
  const result = await run(agent, "Go");
  assert.deepEqual([result.interruptions.length, pausedCalls(result)], [2, []]);
  await run(agent, await restore(agent, result));
  assert.match(world.record.told, /not approved.*must be a JSON object/);
  assert.deepEqual(world.ran, []);
});

test("a state that was restored without its approvals runs none of its paused calls", async (t) => {
  for (const paused of [PAY, call("clock")]) {
    const world = await open(t, [[], [paused]]);
    const used = new RunContext({});
    await run(world.agent(), "Go", { context: used });
    world.rules({ clock: "approval" });
    const result = await run(world.agent(), "Go");
    await world.guard.reject(pausedCalls(result)[0].approvalId, { by: "ada" });
    for (const decision of ["allow", "approval"]) {
      world.rules({ pay: decision, clock: decision });
      for (const [context, claims] of [[new RunContext({})], [new RunContext({}), true], [used]]) {
        const agent = world.agent();
        const state = await RunState.fromStringWithContext(agent, result.state.toString(), context, {
          contextStrategy: "replace",
        });
        if (claims) state.approve(state.getInterruptions()[0]);
        await assert.rejects(run(agent, await applyAnswers(state)), /contextStrategy/);
      }
    }
    assert.deepEqual([world.ran, await world.guard.pending()], [[], []]);
  }
});

test("a call that only the host paused resumes from a saved state", async (t) => {
  const world = await open(t, [[call("clock")], [call("bank__balance", {}, "b")]]);
  world.own[0].needsApproval = async () => true;
  const agent = world.agent();
  const state = await restore(agent, await run(agent, "Go"));
  assert.deepEqual(pausedCalls(await run(agent, state)), []);
  assert.deepEqual(world.ran, []);
  state.approve(state.getInterruptions()[0]);
  await run(agent, state);
  assert.deepEqual(world.ran, [
    ["clock", {}],
    ["balance", {}],
  ]);
});
