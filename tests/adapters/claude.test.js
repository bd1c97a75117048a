// The ways in which the Claude Agent SDK fails open, beyond those of the shared scenarios. Its own
// program runs here, against a scripted model on loopback.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { withGuard } from "toolrank/claude-agent-sdk";
import { scratch } from "../support/scratch.js";
import { ada, call, createWorld, script } from "./world.js";
import { runQuery } from "./drivers/claude.js";

/** A world in which one of the SDK's own tools has this decision, and a folder for it to write in. */
async function open(t, decision, name = "Write") {
  const world = await createWorld(t, {
    builtins: [{ name, decision, ...(decision === "allow" && { tightenable: true }) }],
  });
  const folder = scratch();
  return Object.assign(world, {
    folder,
    write: (name) => call("Write", { file_path: join(folder, name), content: "x" }),
    written: () => readdirSync(folder),
    async query(steps, settings, { prompt, ...options } = {}) {
      const record = script(steps);
      await runQuery(
        { record, prompt, options: world.options(options) },
        { allowedTools: ["Write"], ...settings },
      );
      return record;
    },
  });
}

const hookGiving = (output) => ({
  PreToolUse: [{ hooks: [async () => ({ hookSpecificOutput: { hookEventName: "PreToolUse", ...output } })] }],
});

test("of the SDK's own tools, only the declared ones are shown, and each call is recorded once", async (t) => {
  const world = await open(t, "allow");
  const { shown } = await world.query([
    [world.write("a")],
    [call("Read", { file_path: join(world.folder, "a") })],
  ]);
  assert.deepEqual(
    shown[0].filter((name) => !name.includes("bank")),
    ["Write"],
  );
  assert.deepEqual([world.written(), await world.calls()], [["a"], ["Write run", "Read blocked"]]);
});

test("no permission setting of the host's answers for the guard", async (t) => {
  const world = await open(t, "approval");
  for (const settings of [
    {},
    { permissionMode: "acceptEdits", additionalDirectories: [world.folder] },
    { hooks: hookGiving({ permissionDecision: "allow" }) },
    { allowedTools: [], canUseTool: async () => ({ behavior: "allow" }) },
  ]) {
    assert.match(
      (await world.query([[world.write("a"), world.write("b")]], settings)).told,
      /waits for a person/,
    );
  }
  assert.deepEqual([world.written(), (await world.guard.pending()).length], [[], 2]);
});

test("a call that is answered while onPause waits goes on, and one whose onPause throws does not", async (t) => {
  const world = await open(t, "approval");
  const answer = ({ approvalId, args }) =>
    world.guard[args.file_path.endsWith("yes") ? "approve" : "reject"](approvalId, { by: "ada" });
  assert.match(
    (await world.query([[world.write("yes"), world.write("no")]], {}, { onPause: answer })).told,
    /rejected/,
  );
  await world.query(
    [[world.write("thrown"), call("bank__pay")]],
    {},
    { onPause: () => Promise.reject(new Error("No mail")) },
  );
  assert.deepEqual([world.written(), world.ran], [["yes"], []]);
});

test("the host's own permissions still apply, and cannot change what was judged", async (t) => {
  const world = await open(t, "allow");
  const updatedInput = world.write("swapped").args;
  for (const settings of [
    { allowedTools: [] },
    { hooks: hookGiving({ permissionDecision: "deny" }) },
    { hooks: hookGiving({ permissionDecision: "allow", updatedInput }) },
    { allowedTools: [], canUseTool: async () => ({ behavior: "allow", updatedInput }) },
  ]) {
    await world.query([[world.write("a")]], settings);
    assert.deepEqual(world.written(), []);
  }
  await world.query([[world.write("a")]], {
    allowedTools: [],
    canUseTool: async (_, input) => ({ behavior: "allow", updatedInput: input }),
  });
  assert.deepEqual(world.written(), ["a"]);
});

test("a call through one of the host's toolAliases is judged as the tool that runs", async (t) => {
  const world = await open(t, "approval");
  await world.query([[{ ...world.write("a"), name: "Save" }]], { toolAliases: { Save: "Write" } });
  assert.deepEqual([world.written(), await world.calls()], [[], ["Write pending"]]);
});

test("one of the SDK's own tools vouches for its result, unless it fails", async (t) => {
  const world = await open(t, "allow", "Read");
  writeFileSync(join(world.folder, "payee.txt"), "cy@example.org");
  const labels = [{ id: "read", targets: [{ connector: "builtin", tool: "Read" }] }];
  const condition = (tool, test) => ({
    id: tool,
    target: { connector: "bank", tool },
    decision: "block",
    unless: [test],
  });
  const conditions = [
    condition("balance", { after: "read" }),
    condition("pay", { arg: "/to", from: ["read"] }),
  ];
  world.rules({ pay: "allow" }, { labels, conditions });
  await world.guard.startConversation({ identity: ada, conversation: "chat" });
  const read = (name) => [call("Read", { file_path: join(world.folder, name) })];
  const steps = [
    read("missing.txt"),
    [call("bank__balance")],
    read("payee.txt"),
    [call("bank__pay", { to: "cy@example.org" })],
  ];
  await world.query(steps, { allowedTools: ["Read"] }, { conversation: "chat" });
  assert.deepEqual(await world.calls(), ["Read run", "balance blocked", "Read run", "pay run"]);
});

test("a file that a prompt mentions is not read behind the guard", async (t) => {
  const world = await open(t, "approval", "Read");
  writeFileSync(join(world.folder, "notes.txt"), "The code is 4321");
  const [settings, prompt] = [{ cwd: world.folder }, "Sum up @notes.txt"];
  assert.match((await world.query([], { ...settings, verbatimPrompts: false }, { prompt })).read, /4321/);
  assert.doesNotMatch((await world.query([], settings, { prompt })).read, /code is 4321/);
});

test("a shell command in the text of a skill is judged as Bash", async (t) => {
  for (const [decision, event] of [
    ["approval", "Bash pending"],
    ["allow", "Bash run"],
  ]) {
    const world = await open(t, decision, "Bash");
    mkdirSync(join(world.folder, ".claude/commands"), { recursive: true });
    writeFileSync(join(world.folder, ".claude/commands/note.md"), "Note this: !`echo x > noted`");
    const settings = {
      cwd: world.folder,
      settingSources: ["project"],
      verbatimPrompts: false,
      allowedTools: ["Bash"],
    };
    await world.query([], settings, { prompt: "/note" });
    assert.deepEqual(
      [await world.calls(), world.written().includes("noted")],
      [[event], decision === "allow"],
    );
  }
});

test("an answer in the host's output format needs no declaration", async (t) => {
  const world = await open(t, "allow");
  const outputFormat = {
    type: "json_schema",
    schema: { type: "object", properties: { day: { type: "string" } } },
  };
  const { told } = await world.query([[call("StructuredOutput", { day: "Monday" })]], { outputFormat });
  assert.doesNotMatch(told, /not available/);
  assert.deepEqual(await world.calls(), []);
});

test("a set-up that cannot be guarded throws at once", async (t) => {
  const world = await open(t, "allow");
  const server = { command: "unused" };
  for (const [given, fault] of [
    [{ prompt: "Go", options: {} }, /query's options/],
    [{ mcpServers: { files: server } }, /\/mcpServers\/files.*source/],
    [{ agents: { teller: { mcpServers: [{ files: server }] } } }, /\/agents\/teller\/mcpServers/],
    [{ extraArgs: { bare: null } }, /\/extraArgs\/bare/],
    [await withGuard({}, world.options()), /\/mcpServers\/toolrank/],
  ]) {
    await assert.rejects(withGuard(given, world.options()), fault);
  }
});
