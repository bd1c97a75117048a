// The ways in which the AI SDK fails open, beyond those of the shared scenarios.
// Some cannot arise: the adapter relies on neither model middleware nor onToolExecutionStart.
import assert from "node:assert/strict";
import { test } from "node:test";
import { streamText, tool, ToolLoopAgent, toolSearch } from "ai";
import { withGuard } from "toolrank/ai";
import { z } from "zod";
import { open, PAY } from "./ai-setup.js";
import { ada, builtins, call, script } from "./world.js";
import { modelOf, toolsOf } from "./drivers/ai.js";

test("prepareStep and activeTools narrow the tools, and cannot widen them", async (t) => {
  const world = await open(t);
  const prepareStep = ({ stepNumber }) =>
    stepNumber === 0 ? undefined : { activeTools: ["crash", "clock", "stray", "bank__erase"] };
  const steps = [() => (world.rules({ clock: "block" }), [call("bank__balance")])];
  const { shown } = await world.run(steps, { activeTools: ["bank__balance"], prepareStep });
  assert.deepEqual(shown, [["bank__balance"], ["crash"]]);
});

test("execute enforces even if toolApproval and prepareStep are overwritten", async (t) => {
  const world = await open(t);
  const steps = [() => (world.rules({ clock: "block" }), [PAY, call("clock", {}, "b")])];
  const { told, shown } = await world.run(steps, {}, {}, { toolApproval: undefined, prepareStep: undefined });
  assert.match(told, /none is recorded.*not available/);
  assert.deepEqual(
    [world.ran, await world.guard.pending(), shown[0].includes("bank__erase")],
    [[], [], false],
  );
});

test("a tool's error reaches the host as the same object", async (t) => {
  const world = await open(t);
  const error = new RangeError("Too far");
  world.own[0].execute = () => Promise.reject(error);
  const { result } = await world.run([[call("clock")]]);
  assert.equal(result.steps[0].content.find(({ type }) => type === "tool-error").error, error);
});

test("a tool that streams its results still does, and others gain no preliminary ones", async (t) => {
  const world = await open(t);
  world.own[0].execute = async function* () {
    yield* ["soon", "noon"];
  };
  const settings = world.settings(script([[call("clock")], [call("bank__balance")]]));
  const results = [];
  for await (const part of streamText(await withGuard(settings, world.options())).fullStream) {
    if (part.type === "tool-result")
      results.push([part.output.content?.[0].text ?? part.output, part.preliminary === true]);
  }
  assert.deepEqual(results, [
    ["soon", true],
    ["noon", true],
    ["noon", false],
    ["balance done", false],
  ]);
});

test("a tool that the provider or the client runs is shown only while it is allowed outright", async (t) => {
  const world = await open(t);
  const inputSchema = z.object({});
  const tools = {
    web_search: { type: "provider", id: "test.search", args: {}, inputSchema },
    refund: tool({ inputSchema }),
  };
  const own = async () => (await world.run([], { tools })).shown[0].filter((name) => !name.includes("bank"));
  assert.deepEqual(await own(), ["web_search"]);
  world.rules({ web_search: "approval" });
  assert.deepEqual(await own(), []);
});

test("an agent reads the policy at each call, and guards what its prepareCall adds", async (t) => {
  const world = await open(t);
  const record = script([]);
  const prepareCall = (settings) => ({ ...settings, tools: toolsOf(world.own) });
  const agent = new ToolLoopAgent(await withGuard({ model: modelOf(record), prepareCall }, world.options()));
  world.rules({ erase: "allow" });
  await (await agent.stream({ prompt: "Go" })).consumeStream();
  assert.deepEqual(
    ["clock", "stray", "bank__erase"].map((name) => record.shown[0].includes(name)),
    [true, false, true],
  );
});

test("one agent serves many people through prepareCall", async (t) => {
  const world = await open(t);
  const record = script([]);
  const prepareCall = (settings) => withGuard(settings, world.options({ identity: settings.options }));
  const agent = new ToolLoopAgent({ model: modelOf(record), tools: toolsOf(world.own), prepareCall });
  for (const options of [ada, { id: "eve" }]) await agent.generate({ prompt: "Go", options });
  assert.deepEqual(
    record.shown.map((names) => names.includes("bank__pay")),
    [true, false],
  );
});

/** A tool that runs one other tool by name, as code mode does. */
function codeMode() {
  const inputSchema = z.object({ name: z.string(), input: z.any() });
  const bind = (tools) =>
    tool({
      inputSchema,
      execute: ({ name, input }, options) =>
        tools[name]?.execute(input, options) ?? `Only ${Object.keys(tools)}`,
    });
  const caller = { type: "local", bind, prepareModelMessage: () => undefined };
  return Object.defineProperty(tool({ inputSchema }), "experimental_toolCaller", { value: caller });
}

const SEARCHING = {
  builtins: [
    ...builtins,
    ...["code", "search"].map((name) => ({ name, decision: "allow", tightenable: true })),
  ],
};

test("code mode gets the permitted tools, and each of its calls is judged once", async (t) => {
  const world = await open(t, SEARCHING);
  const names = ["clock", "stray", "bank__erase", "bank__pay"];
  const more = {
    tools: { ...toolsOf(world.own), code: codeMode() },
    experimental_toolCallers: Object.fromEntries(names.map((name) => [name, ["code"]])),
  };
  const { told } = await world.run(
    names.map((name) => [call("code", { name, input: {} }, name)]),
    more,
  );
  assert.match(told, /clock done.*Only clock,bank__pay.*Only clock,bank__pay.*none is recorded/);
  assert.deepEqual(world.ran, [["clock", {}]]);
  assert.deepEqual(await world.calls(), [
    "code run",
    "clock run",
    "code run",
    "code run",
    "code run",
    "pay blocked",
  ]);
});

test("a tool search finds only permitted tools, and is recorded, in code mode too", async (t) => {
  const world = await open(t, SEARCHING);
  for (const own of world.own) own.deferLoading = true;
  const tools = { ...toolsOf(world.own), search: toolSearch(), code: codeMode() };
  const input = { query: "clock stray" };
  const { told } = await world.run([[call("search", input)], [call("clock", {}, "b")]], { tools });
  assert.doesNotMatch(told, /stray/);
  await world.run([[call("code", { name: "search", input })]], {
    tools,
    experimental_toolCallers: { search: ["code"] },
  });
  assert.deepEqual(await world.calls(), ["search run", "clock run", "code run", "search run"]);
});

test("settings that pass the guard twice judge each call once", async (t) => {
  const world = await open(t);
  const { tools } = await withGuard(world.settings(script([])), world.options());
  await world.run([[call("clock")], [call("bank__balance")]], { tools });
  assert.deepEqual(await world.calls(), ["clock run", "balance run"]);
});

test("tools in providerOptions are refused, from prepareStep too", async (t) => {
  const world = await open(t);
  const providerOptions = { anthropic: { mcpServers: [{ type: "url", name: "crm" }] } };
  for (const more of [{ providerOptions }, { prepareStep: () => ({ providerOptions }) }]) {
    await assert.rejects(world.run([], more), /providerOptions.*mcpServers/);
  }
});

/** Options for a conversation in which a payment needs one test to pass, and one of the host's tools has a label. */
async function conversing(world, tool, test) {
  const labels = [{ id: "marked", targets: [{ connector: "builtin", tool }] }];
  const conditions = [
    { id: "tested", target: { connector: "bank", tool: "pay" }, decision: "block", unless: [test] },
  ];
  world.rules({ pay: "allow" }, { labels, conditions });
  const conversation = crypto.randomUUID();
  await world.guard.startConversation({ identity: ada, conversation });
  return { conversation };
}

test("a stream of results counts as finished only at its end", async (t) => {
  const world = await open(t);
  for (const [fails, payments] of [
    [true, 0],
    [false, 1],
  ]) {
    world.own[0].execute = async function* () {
      yield "soon";
      if (fails) throw new Error("The clock has stopped");
      yield "noon";
    };
    await world.run(
      [[call("clock", {}, "a")], [PAY]],
      {},
      await conversing(world, "clock", { after: "marked" }),
    );
    assert.equal(world.ran.length, payments);
  }
});

test("a tool that the provider runs counts for the conversation once it is offered", async (t) => {
  const world = await open(t);
  const web_search = { type: "provider", id: "test.search", args: {}, inputSchema: z.object({}) };
  for (const tools of [{}, { web_search }]) {
    await world.run([[PAY]], { tools }, await conversing(world, "web_search", { notAfter: "marked" }));
  }
  assert.deepEqual(await world.calls(), ["pay run", "pay blocked"]);
});
