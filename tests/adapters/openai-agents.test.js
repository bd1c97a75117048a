// The ways in which the OpenAI Agents SDK fails open, beyond those of the shared scenarios.
// Those of toolFilter, cacheToolsList, MCP names and guardrails cannot arise: the adapter uses none of
// them, and two tests show that the host's use of them loosens nothing.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import {
  Agent,
  applyPatchTool,
  computerTool,
  shellTool,
  handoff,
  hostedMcpTool,
  run,
  RunContext,
  RunState,
  toolNamespace,
  toolSearchTool,
  webSearchTool,
} from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents/testing";
import { applyAnswers, pausedCalls, withGuard } from "toolrank/openai-agents";
import { z } from "zod";
import { ada, builtins, call, createWorld, script } from "./world.js";
import { modelOf, toolsOf } from "./drivers/openai.js";

const PAY = call("bank__pay", { amount: 1 });

async function open(t, steps, guardOptions) {
  const world = await createWorld(t, guardOptions);
  world.record = script(steps);
  world.plain = (more) =>
    new Agent({ name: "Clerk", model: modelOf(world.record), tools: toolsOf(world.own), ...more });
  world.agent = (more) => withGuard(world.plain(more), world.options());
  world.approve = (result) => world.guard.approve(pausedCalls(result)[0].approvalId, { by: "ada" });
  world.ownShown = () => world.record.shown.at(-1).filter((name) => !name.includes("bank"));
  return world;
}
const restore = async (agent, { state }) => applyAnswers(await RunState.fromString(agent, state.toString()));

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

test("tools from mcpServers are undeclared, whatever their filter and cache say", async (t) => {
  const world = await open(t, []);
  const server = {
    name: "direct",
    cacheToolsList: true,
    toolFilter: { allowedToolNames: [] },
    listTools: async () => [{ name: "wipe", inputSchema: { type: "object", properties: {} } }],
  };
  await run(world.plain({ tools: [], mcpServers: [server] }), "Go");
  assert.deepEqual(world.ownShown(), ["wipe"]);
  await run(world.agent({ tools: [], mcpServers: [server] }), "Go");
  assert.deepEqual(world.ownShown(), []);
});

test("a hosted tool is shown only while it is allowed outright, each server by its label", async (t) => {
  const world = await open(t, [], {
    builtins: [...builtins, { name: "hosted_mcp.wiki", decision: "allow" }],
  });
  const hosted = ["wiki", "crm"].map((serverLabel) =>
    hostedMcpTool({ serverLabel, serverUrl: "https://example.invalid" }),
  );
  const agent = world.agent({ tools: [webSearchTool(), ...hosted] });
  await run(agent, "Go");
  assert.deepEqual(world.ownShown(), ["web_search", "hosted_mcp"]);
  world.rules({ web_search: "approval" });
  await run(agent, "Go");
  assert.deepEqual(world.ownShown(), ["hosted_mcp"]);
});

test("a tool in a namespace has a declaration of its own", async (t) => {
  const steps = [[{ ...call("clock"), namespace: "office" }]];
  const world = await open(t, steps, {
    builtins: [...builtins, { name: "office.clock", decision: "approval" }],
  });
  const tools = ["office", "vault"].flatMap((name) =>
    toolNamespace({ name, description: name, tools: toolsOf(world.own).slice(0, 1) }),
  );
  const agent = world.agent({ tools });
  const result = await run(agent, "Go");
  assert.deepEqual(world.ownShown(), ["clock"]);
  await world.approve(result);
  await run(agent, await restore(agent, result));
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

test("a computer that is blocked mid-step does nothing more, and each run keeps one of its own", async (t) => {
  const world = await open(t, [], { builtins: [{ name: "computer", decision: "allow", tightenable: true }] });
  const [made, ended] = [[], []];
  const create = () => {
    const computer = {
      ...Object.fromEntries(
        ["doubleClick", "drag", "keypress", "move", "scroll", "type", "wait"].map((name) => [
          name,
          assert.fail,
        ]),
      ),
      environment: "browser",
      dimensions: [1, 1],
      screenshot: async () => "",
      click: async (x) => void world.ran.push(x),
    };
    return made[made.push(computer) - 1];
  };
  const tool = computerTool({
    name: "computer",
    computer: { create, dispose: ({ computer }) => void ended.push(computer) },
  });
  const click = (x) => [
    {
      type: "computer_call",
      callId: `c${x}`,
      status: "completed",
      action: { type: "click", x, y: 0, button: "left" },
    },
  ];
  for (const decision of ["allow", "block", "approval"]) {
    world.policy = { version: 1 };
    const tightening = modelResponder(() => {
      world.policy = {
        version: 1,
        rules: [{ scope: "global", target: { connector: "builtin", tool: "computer" }, decision }],
      };
      return click(2);
    });
    await run(
      world.agent({
        tools: [tool],
        model: new ScriptedModel([click(1), tightening, [assistantMessage("Finished")]]),
      }),
      "Go",
    );
  }
  assert.deepEqual(world.ran, [1, 2, 1, 1]);
  assert.equal(made.length, 3);
  assert.ok(made.every((computer, index) => computer === ended[index]));
});

test("shell and patch tools that are blocked mid-step are refused at once", async (t) => {
  const names = ["shell", "apply_patch"];
  const world = await open(t, [], {
    builtins: names.map((name) => ({ name, decision: "allow", tightenable: true })),
  });
  const tools = [
    shellTool({ shell: { run: async () => (world.ran.push("shell"), { output: [] }) } }),
    applyPatchTool({ editor: { deleteFile: async () => void world.ran.push("apply_patch") } }),
  ];
  for (const decision of ["allow", "block", "approval"]) {
    world.policy = { version: 1 };
    const calling = modelResponder(() => {
      world.policy = {
        version: 1,
        rules: names.map((tool) => ({ scope: "global", target: { connector: "builtin", tool }, decision })),
      };
      return [
        { type: "shell_call", callId: "a", status: "completed", action: { commands: ["date"] } },
        {
          type: "apply_patch_call",
          callId: "b",
          status: "completed",
          operation: { type: "delete_file", path: "x" },
        },
      ];
    });
    await run(
      world.agent({ tools, model: new ScriptedModel([calling, [assistantMessage("Finished")]]) }),
      "Go",
    );
    assert.deepEqual(world.ran, names);
  }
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

test("the tools that the host's own search finds are guarded", async (t) => {
  const world = await open(t, [], { builtins: [...builtins, { name: "tool_search", decision: "allow" }] });
  const shown = [];
  const step = (act) =>
    modelResponder(({ request }) => (shown.push(request.tools.map(({ name }) => name)), act()));
  const model = new ScriptedModel([
    step(() => [
      {
        type: "tool_search_call",
        status: "completed",
        arguments: { paths: [] },
        providerData: { call_id: "s", execution: "client" },
      },
    ]),
    step(() => {
      world.rules({ clock: "block" });
      return [
        functionCall("clock", {}, { callId: "a" }),
        functionCall("refund", { amount: 1 }, { callId: "b" }),
      ];
    }),
    step(() => [assistantMessage("Finished")]),
  ]);
  const [clock, refund, crash, stray] = toolsOf(world.own);
  const hosted = hostedMcpTool({
    serverLabel: "crm",
    serverUrl: "https://example.invalid",
    deferLoading: true,
  });
  const execute = ({ loadDefault }) => [clock, refund, stray, hosted, ...loadDefault(["crash"])];
  const tools = [toolSearchTool({ execution: "client", execute }), { ...crash, deferLoading: true }];
  const agent = withGuard(world.plain({ model, tools }), world.options({ source: undefined }));
  const result = await run(agent, "Go");
  assert.deepEqual([world.ran, pausedCalls(result).length], [[], 1]);
  assert.doesNotMatch(JSON.stringify([shown, result.history]), /stray|crm|hosted_mcp/);
  await world.approve(result);
  await run(agent, await restore(agent, result));
  assert.deepEqual(world.ran, [["refund", { amount: 100 }]]);
  assert.deepEqual(
    shown.map((names) => names.includes("clock")),
    [false, true, false],
  );
});
