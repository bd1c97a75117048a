// The OpenAI Agents SDK's other kinds of tool: MCP servers, hosted tools, namespaces, computers, shells and searches.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  applyPatchTool,
  computerTool,
  shellTool,
  hostedMcpTool,
  run,
  toolNamespace,
  toolSearchTool,
  webSearchTool,
} from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents/testing";
import { pausedCalls, withGuard } from "toolrank/openai-agents";
import { open, restore } from "./openai-setup.js";
import { builtins, call } from "./world.js";
import { toolsOf } from "./drivers/openai.js";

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
