// Slips that a newcomer makes, and that must not read as "all is well".
import assert from "node:assert/strict";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { describe, test } from "node:test";
import { example, project } from "./project.js";

const tools = [
  { connector: "files", name: "read_file" },
  { connector: "memory", name: "read_graph" },
];
const files = {
  "policy.json": example,
  "catalog.json": { version: 1, tools },
  "mcp.json": { mcpServers: { files: { command: "unused" }, "a, b": { command: "unused" } } },
};
const withBlock = (connector, tool) => ({
  ...example,
  rules: [...example.rules, { scope: "global", target: { connector, tool }, decision: "block" }],
});

describe("a mistake", { concurrency: 2 }, () => {
  test("in the arguments stops the command, and is named", async () => {
    const { run } = project({ ...files, "list.json": { tools: [{ name: "read_file" }] } });
    const faults = {
      "diff policy.json policy.json --playbooks a.json --playbooks b.json": /--playbooks.* one file/,
      "lint --catalog list.json --catalog catalog.json": /--catalog.* one file/,
      "init --servers mcp.json --servers other.json": /--servers.* one file/,
      "diff - -": /Only one file can be -/,
      "lint catalog.json": /catalog.json: This looks like a catalog, and not a policy\.\n$/,
      "lint --catalog mcp.json": /looks like an mcpServers file, and not a catalog/,
      "test policy.json": /looks like a policy, and not policy tests/,
      "discover mcp.json --catalog policy.json": /looks like a policy, and not a catalog/,
      "lint --catalog list.json": /--catalog-connector/,
      "lint --catalog catalog.json --catalog-connector files": /This is a saved catalog/,
    };
    for (const [line, message] of Object.entries(faults)) {
      const { code, stdout, stderr } = await run(line, { input: JSON.stringify(example) });
      assert.deepEqual([code, stdout], [2, ""], line);
      assert.match(stderr, message);
    }
  });

  test("of a missing first file gets a way to make one", async () => {
    const { run, write } = project();
    assert.match((await run("lint")).stderr, /toolrank init/);
    await run("init");
    write("policy.test.json", /\[.*\]/.exec((await run("test")).stderr)[0]);
    assert.match((await run("test")).stdout, /1 passed, 0 failed/);
  });

  test("in a question gets the names that the policy has", async () => {
    const { run } = project(files);
    const hints = {
      "explain files read_file --role engineer,admin": /roles: engineer, contractor, admin\.\n$/,
      "who file read_file": /connectors: files, memory\.\n$/,
      "explain builtin fetch": /Add --builtins/,
      table: /Add --catalog/,
    };
    for (const [line, hint] of Object.entries(hints)) assert.match((await run(line)).stdout, hint);
  });

  test("of leaving out --builtins hides no widening", async () => {
    const { run } = project({ ...files, "old.json": withBlock("builtin", "fetch"), "none.json": [] });
    const gate = "diff old.json policy.json --fail-on-widening";
    const { code, stdout } = await run(gate);
    assert.equal(code, 1);
    assert.match(stdout, /on fetch: block -> allow[^]*Without --builtins/);
    assert.equal((await run(`${gate} --builtins none.json`)).code, 0);
    assert.equal((await run("diff old.json old.json")).stdout, "No decision changes for anyone.\n");
  });

  test("in a playbook's names is shown beside the impact", async () => {
    const task = (id, connector, tool) => ({ id, tools: [{ connector, tool }] });
    const tasks = [
      task("good", "files", "read_file"),
      task("a", "files", "readfile"),
      task("b", "Files", "read_file"),
      task("c", "builtin", "fetch"),
    ];
    const { run } = project({
      ...files,
      "new.json": withBlock("files", "read_file"),
      "playbooks.json": [{ id: "p", runAs: { id: "bot", roles: ["Engineer", "contractor"] }, tasks }],
    });
    const expected = [
      "p runs with the role Engineer, which neither policy declares.",
      "a of p uses readfile of files, which the catalog lacks.",
      "b of p uses read_file of Files, whose connector neither policy declares.",
      "c of p uses fetch of builtin, which is not in --builtins.",
    ];
    const line = "diff policy.json new.json --playbooks playbooks.json --catalog catalog.json";
    const { stdout } = await run(`${line} --markdown`);
    assert.deepEqual(stdout.match(/(?<=^! ).*/gm), expected);
    assert.equal((await run(`${line} --json`)).stderr, `${expected.join("\n")}\n`);
  });
});

test("init writes one entry to a line, and names the roles as it read them", async () => {
  const { run, read } = project({ "mcp.json": files["mcp.json"] });
  const { stdout } = await run("init mcp.json --role dev,ops");
  assert.match(stdout, /Roles with access: "dev,ops", admin\./);
  assert.deepEqual(read("policy.json").split("\n").slice(-6), [
    '  "rules": [',
    '    { "scope": { "role": "dev,ops" }, "target": { "connector": "files" }, "decision": "allow" },',
    '    { "scope": { "role": "dev,ops" }, "target": { "connector": "a, b" }, "decision": "allow" }',
    "  ]",
    "}",
    "",
  ]);
});

test("serve --catalog shows the discovered tools before any agent has connected", async () => {
  const { start } = project(files);
  const server = start("serve --policy policy.json --catalog catalog.json --port 0", { TOOLRANK_TOKEN: "t" });
  const closed = once(server, "close");
  try {
    const { value: line } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
    const response = await fetch(`${/http\S+/.exec(line)[0]}/catalog`, {
      headers: { Authorization: "Bearer t" },
    });
    const listed = (await response.json()).tools.map(({ connector, name, mark }) => ({
      connector,
      name,
      mark,
    }));
    assert.deepEqual(
      listed,
      tools.map((tool) => ({ ...tool, mark: null })),
    );
  } finally {
    server.kill();
    await closed;
  }
});
