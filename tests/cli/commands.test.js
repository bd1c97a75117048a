import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { CLI } from "../support/command.js";
import { root } from "../support/markdown.js";
import { example, finished, project } from "./project.js";
import { spawn } from "node:child_process";

const policyText = readFileSync(join(root, "examples/policy.json"), "utf8");
const tools = Object.entries({
  files: "read_file write_file edit_file move_file",
  memory: "search_nodes read_graph forget",
}).flatMap(([connector, names]) => names.split(" ").map((name) => ({ connector, name })));
const files = { "policy.json": policyText, "catalog.json": { version: 1, tools } };
const withRule = (rule) => ({ ...example, rules: [...example.rules, rule] });
const block = (tool) => ({ scope: "global", target: { connector: "files", tool }, decision: "block" });

describe("the command", { concurrency: 2 }, () => {
  test("has help with examples, and exits with 2 on bad usage", async () => {
    const { run } = project();
    for (const name of ["", "init", "discover", "lint", "explain", "who", "table", "diff", "test"]) {
      const { code, stdout } = await run(`${name} --help`.trim());
      assert.equal(code, 0);
      assert.ok(stdout.includes(`Examples:\n  toolrank ${name}`), name);
    }
    for (const line of [
      [],
      "lnit",
      "lint --nope",
      "diff a.json",
      "diff a b --json --markdown",
      "discover",
      "discover a --timeout x",
    ]) {
      const { code, stdout, stderr } = await run(line);
      assert.deepEqual([code, stdout, stderr === ""], [2, "", false], line);
    }
  });

  test("places a fault in any file by line and column, without a stack trace", async () => {
    const { run, write } = project(files);
    const faults = [
      [
        "lint bad.json",
        policyText.replace('"role": "engineer"', '"role": "enginer"'),
        /^bad.json:10:18: The role "enginer" is not declared\. Did you mean "engineer"\?.*\[TOOL_POLICY_UNKNOWN_REFERENCE\]$/,
      ],
      [
        "lint bad.json",
        '\uFEFF{\r\n  "version": 1,\r\n  "rules": [7]\r\n}',
        /^bad.json:3:13: Found a number/,
      ],
      ["lint bad.json", '{\n  "version": 1,\n}', /^bad.json:3:1: Not valid JSON: trailing comma/],
      ["lint bad.json", Buffer.from("\uFEFF{}", "utf16le"), /^bad.json: The text is not UTF-8/],
      [
        "lint bad.json",
        `{"version":1,"rules":${"[".repeat(100_000)}`,
        /^bad.json:1:1: .*limit of 100 levels/,
      ],
      ["lint bad.json", " ".repeat(33 << 20), /^bad.json: .*limit of 32 MiB/],
      ["lint none.json", "", /^none.json: Cannot read this file: no such file or directory\.$/],
      [
        "lint --builtins bad.json",
        '[\n{ "name": "a", "decision": "yes" }]',
        /^bad.json:2:16: Unknown value "yes"/,
      ],
      [
        "table --catalog bad.json",
        '{ "tools": [\n  { "name": "a" }] }',
        /^bad.json:2:3: This tool has no "connector"/,
      ],
      [
        "diff policy.json policy.json --playbooks bad.json",
        '[\n\n{ "id": 1 }]',
        /^bad.json:3:3: Found a number/,
      ],
      ["test bad.json", '{ "version": 1,\n "test": [] }', /^bad.json:2:2: Unknown field "test"/],
      ["discover bad.json", '{\n "mcpServers": 1 }', /^bad.json:2:\d+: /],
    ];
    for (const [line, content, message] of faults) {
      write("bad.json", content);
      const { code, stdout, stderr } = await run(line);
      assert.deepEqual([code, stdout, stderr.trimEnd().includes("\n")], [2, "", false], stderr);
      assert.match(stderr.trimEnd(), message);
    }
  });

  test("lint fails on errors and warnings, as far as it is told to", async () => {
    const wide = withRule({
      scope: { role: "engineer" },
      target: { category: "external" },
      decision: "allow",
    });
    const { run } = project({
      ...files,
      "typo.json": policyText.replace('"move_file"', '"move_fille"'),
      "wide.json": wide,
    });
    assert.deepEqual(await run("lint --catalog catalog.json"), {
      code: 0,
      stdout: "No findings.\n",
      stderr: "",
    });
    const typo = await run("lint typo.json --catalog catalog.json");
    assert.equal(typo.code, 1);
    assert.match(
      typo.stdout,
      /^typo.json:16:41: error: .*Did you mean "move_file"\? \[unknown_tool\]\n {2}Fix: .*\n\n1 error\.\n$/,
    );
    const [finding] = JSON.parse((await run("lint typo.json --catalog catalog.json --json")).stdout);
    assert.deepEqual(
      [finding.code, finding.file, finding.line, finding.column],
      ["unknown_tool", "typo.json", 16, 41],
    );

    const exits = {
      "": 1,
      " --fail-on error": 0,
      " --ignore external_allow": 0,
      " --ignore external_allow --fail-on note": 1,
      " --ignore externl": 2,
    };
    for (const [flags, code] of Object.entries(exits))
      assert.equal((await run(`lint wide.json${flags}`)).code, code, flags);
    assert.match(
      (await run("lint wide.json --notes")).stdout,
      /note: .*\[redundant_rule\]\n {2}See wide.json:\d+/,
    );
  });

  test("explain and who show the rules with their places", async () => {
    const { run } = project(files);
    const { code, stdout } = await run("explain files move_file --role engineer --role ghost");
    assert.equal(code, 0);
    assert.match(
      stdout,
      /^Blocked: .*\n {2}policy.json:14:5 {2}global: block files move_file\n.*\n {4}Note: Breaks links[^]*does not declare: ghost\n$/,
    );
    assert.equal(JSON.parse((await run("explain files read_file --grant --json")).stdout).reason, "grant");
    assert.match((await run("explain files raed_file --catalog catalog.json")).stderr, /no tool raed_file/);
    assert.match(
      (await run("who memory search_nodes")).stdout,
      /contractor +block +role_block +policy.json:11:5\n/,
    );
  });

  test("table can be narrowed, and reads one server's own list", async () => {
    const { run } = project({ ...files, "list.json": { tools: [{ name: "検索" }] } });
    const { stdout } = await run(
      "table --connector memory --role admin --catalog list.json --catalog-connector memory",
    );
    assert.deepEqual(stdout.split("\n").slice(0, 3), [
      `${" ".repeat(37)}(no role)  admin`,
      "memory",
      `  "検索"${" ".repeat(29)}block      approval`,
    ]);
    assert.match(
      (await run("table --summary --catalog catalog.json")).stdout,
      /^files +closed 0\/0\/4 +open 1\/2\/1 /m,
    );
    const { roles, connectors } = JSON.parse((await run("table --role contractor --json")).stdout);
    assert.deepEqual(
      [roles, connectors[1].cells.map(({ standing }) => standing)],
      [["contractor"], ["blocked"]],
    );
    assert.equal((await run("table --role nobody")).code, 2);
  });

  test("diff fails only when told to, and only on what it is told", async () => {
    const playbooks = [
      { id: "nightly", tasks: [{ id: "read", tools: [{ connector: "files", tool: "read_file" }] }] },
    ];
    const builtins = (decision) => [{ name: "shell", decision }];
    const { run } = project({
      ...files,
      "strict.json": withRule(block("read_file")),
      "books.json": playbooks,
      "old.json": builtins("block"),
      "new.json": builtins("allow"),
    });
    const exits = {
      "strict.json policy.json": 0,
      "strict.json policy.json --fail-on-widening --json": 1,
      "policy.json strict.json --fail-on-widening --playbooks books.json": 0,
      "policy.json strict.json --fail-on-broken-tasks --playbooks books.json": 1,
      "policy.json strict.json --fail-on-broken-tasks": 2,
      "policy.json policy.json --fail-on-widening --builtins new.json --builtins-before old.json": 1,
      "- policy.json --fail-on-widening": 2,
    };
    for (const [line, code] of Object.entries(exits))
      assert.equal((await run(`diff ${line}`)).code, code, line);
    const { stdout } = await run("diff - strict.json --playbooks books.json", { input: policyText });
    assert.match(
      stdout,
      /^- Anyone with access loses 1 tool of files: read_file\n.*\(strict.json:\d+:5\)\n[^]*^! read of nightly will fail\n/m,
    );
  });

  test("Markdown stays within the size of a comment, and says what it left out", async () => {
    const many = {
      version: 1,
      connectors: Array.from({ length: 2_000 }, (_, index) => ({ id: `c${index}` })),
    };
    const { stdout } = await project({ "a.json": { version: 1 }, "b.json": many }).run(
      "diff a.json b.json --markdown",
    );
    assert.ok(stdout.length < 65_536);
    assert.equal(stdout.match(/^\+ /gm).length + Number(/```\n\nAnd (\d+) more/.exec(stdout)[1]), 2_000);
  });

  test("test prints the explanation of a failure", async () => {
    const check = (expect) => [
      {
        identity: { id: "ada", roles: ["engineer"] },
        tool: { connector: "files", name: "write_file" },
        expect,
      },
    ];
    const { run } = project({
      ...files,
      "policy.test.json": check("approval"),
      "wrong.json": check("allow"),
    });
    assert.deepEqual(await run("test"), { code: 0, stdout: "1 passed, 0 failed.\n", stderr: "" });
    const { code, stdout } = await run("test policy.test.json wrong.json");
    assert.equal(code, 1);
    assert.match(
      stdout,
      /^wrong.json:2:3: failed: ada on write_file of files\n {2}Expected allow, got approval\.\n {2}Needs approval: .*\n {4}policy.json:12:5 [^]*1 passed, 1 failed\.\n$/,
    );
    assert.equal(JSON.parse((await run("test wrong.json --json")).stdout).results[0].explanation.rule, 2);
  });

  test("test prints every failure, also those that are past the limit of explanations", async () => {
    const wrong = {
      identity: { id: "ada" },
      tool: { connector: "files", name: "write_file" },
      expect: "allow",
    };
    const { code, stdout } = await project({ ...files, "policy.test.json": Array(1_005).fill(wrong) }).run(
      "test",
    );
    assert.deepEqual([code, stdout.match(/Expected allow, got block/g).length], [1, 1_005]);
  });

  test("names cannot act on a terminal or on Markdown", async () => {
    const name = "x\u001b[2J\u009b\u202e\n```\n@team <b>[a](b)";
    const rule = { ...block(name), note: name };
    const { run } = project({
      "before.json": example,
      "policy.json": withRule(rule),
      "catalog.json": [...tools, { connector: name, name }],
      "policy.test.json": [
        { name, identity: { id: name, roles: [name] }, tool: { connector: "files", name }, expect: "allow" },
      ],
      "bad.json": { version: 1, [name]: 1 },
    });
    const lines = [
      ["lint"],
      ["lint", "bad.json"],
      ["table"],
      ["table", "--json"],
      ["test"],
      ["explain", "files", name],
      ["who", "files", name],
      ["diff", "before.json", "policy.json"],
    ];
    for (const line of lines) {
      const { stdout, stderr } = await run([...line, "--catalog", "catalog.json"], {
        env: { FORCE_COLOR: "1" },
      });
      assert.match(stdout + stderr, /u001b\[2J/, line[0]);
      assert.doesNotMatch((stdout + stderr).replaceAll("\n", ""), /\p{C}/u, line[0]);
      assert.doesNotMatch(stdout + stderr, /^(```|@team)/m, line[0]);
    }
    const { stdout } = await run("diff before.json policy.json --markdown");
    const [outside, inside, rest, ...more] = stdout.split(/^ {0,3}```.*\n/m);
    assert.deepEqual(
      [inside.includes("@team"), outside.includes("@team"), rest, more],
      [true, false, "", []],
    );
  });

  test("colour is for a terminal, unless NO_COLOR is set", async () => {
    const { folder } = project(files);
    const asTerminal = `import { WriteStream } from "node:tty"; Object.assign(process.stdout, { isTTY: true, hasColors: WriteStream.prototype.hasColors, getColorDepth: WriteStream.prototype.getColorDepth });`;
    const args = ["--import", `data:text/javascript,${encodeURIComponent(asTerminal)}`, CLI, "table"];
    const output = async (env) =>
      (
        await finished(
          spawn(process.execPath, args, { cwd: folder, env: { TERM: "xterm-256color", ...env } }),
        )
      ).stdout;
    assert.ok((await output()).includes("\u001b[31mblock"));
    assert.ok(!(await output({ NO_COLOR: "1" })).includes("\u001b"));
  });

  test("a reader that leaves early does not hide the exit code", async () => {
    const child = project({ "policy.json": withRule(example.rules[0]) }).start("lint");
    child.stdout.destroy();
    assert.equal(await new Promise((resolve) => child.on("close", resolve)), 1);
  });
});
