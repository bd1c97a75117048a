// The settings files of real clients, with their own ways of switching servers and tools off.
import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync } from "node:fs";
import { describe, test } from "node:test";
import { serverOffering as offering } from "../support/servers.js";
import { listen, Site, textOf } from "./setup.js";

const [plain, three] = [offering("a"), offering("a", "b", "c.d")];

/** Each server's tools, as `discover` finds them in the first of these files. */
async function discovered(t, files, env) {
  const site = new Site(t);
  const contents = Object.entries(typeof files === "function" ? files(site) : files);
  for (const [name, content] of contents) site.write(name, content);
  const { code, stdout, stderr } = await site.run(["discover", contents[0][0], "--catalog", "-"], {
    HOME: site.path("home"),
    ...env,
  });
  assert.equal(code, 0, stderr);
  const tools = {};
  for (const { connector, name } of JSON.parse(stdout).tools) {
    (tools[connector] ??= []).push(name.replace(site.folder, "SITE"));
  }
  return tools;
}

describe("a client's own file", { concurrency: 2 }, () => {
  test("Gemini", async (t) => {
    const files = {
      ".gemini/settings.json": {
        mcp: { allowed: ["one", "two", "Excluded", "toggled"], excluded: ["excluded"] },
        tools: { exclude: ["run_shell_command(rm)", "mcp_one_b"] },
        mcpServers: {
          one: { ...three, excludeTools: ["c.d"] },
          two: { ...offering("$lower", "x-$UPPER", "other"), includeTools: ["low", "x-up"] },
          unlisted: plain,
          Excluded: plain,
          toggled: plain,
        },
      },
      "home/.gemini/mcp-server-enablement.json": { toggled: { enabled: false } },
    };
    assert.deepEqual(await discovered(t, files, { lower: "low", UPPER: "up" }), {
      one: ["a"],
      two: ["low", "x-up"],
    });
  });

  test("Claude Code, with servers for each project", async (t) => {
    const files = (site) => ({
      "home/.claude.json": {
        numStartups: 3,
        mcpServers: { global: plain, off: plain, replaced: plain, offElsewhere: plain },
        projects: {
          "/another/project": { mcpServers: { foreign: plain }, disabledMcpServers: ["offElsewhere"] },
          [site.folder]: {
            mcpServers: { own: offering("${workspaceFolder}"), replaced: offering("b") },
            disabledMcpServers: ["off"],
          },
        },
      },
    });
    assert.deepEqual(await discovered(t, files), {
      global: ["a"],
      replaced: ["b"],
      offElsewhere: ["a"],
      own: ["SITE"],
    });
  });

  test("Claude Code, when it is not known which project is meant", async (t) => {
    const projects = { "/another/project": { mcpServers: { foreign: plain }, disabledMcpServers: ["off"] } };
    const files = { "copy.json": { mcpServers: { global: plain, off: plain }, projects } };
    assert.deepEqual(await discovered(t, files), { global: ["a"] });
  });

  test("Claude Code, whose switches are in other files", async (t) => {
    const marked = offering("marked");
    const files = (site) => ({
      ".mcp.json": { mcpServers: { "my.one": three, a: plain, b: plain, c: plain, d: plain, e: marked } },
      ".claude/settings.json": {
        permissions: { deny: ["Bash(rm *)", "mcp__my_one__c_d", "mcp__*__b", "mcp__a"] },
      },
      ".claude/settings.local.json": { disabledMcpjsonServers: ["b"] },
      "home/.claude/settings.json": {
        deniedMcpServers: [{ serverName: "c" }, { serverCommand: [marked.command, ...marked.args] }],
      },
      "home/.claude.json": { projects: { [site.folder]: { disabledMcpServers: ["d"] } } },
    });
    assert.deepEqual(await discovered(t, files), { "my.one": ["a"] });
  });

  test("Claude Code's list of the servers that are allowed", async (t) => {
    const mcpServers = { named: plain, other: offering("b"), remote: { url: "http://127.0.0.1:1/mcp" } };
    const allowing = (...allowedMcpServers) =>
      discovered(t, { "mcp.json": { mcpServers, allowedMcpServers } });
    assert.deepEqual(await allowing({ serverName: "named" }), { named: ["a"] });
    const serverCommand = [plain.command, ...mcpServers.other.args];
    const byAddress = [{ serverCommand }, { serverUrl: "https://*.example.com/*" }];
    assert.deepEqual(await allowing({ serverName: "named" }, { serverName: "remote" }, ...byAddress), {
      other: ["b"],
    });
  });

  test("Zed", async (t) => {
    const context_servers = {
      one: { source: "custom", ...three },
      older: { command: { path: plain.command, args: plain.args, env: null }, settings: {} },
      off: { ...plain, enabled: false },
      extension: { settings: { token: "s3cret" } },
    };
    const settings = (agent) => ({ ".zed/settings.json": { theme: "One Dark", context_servers, agent } });
    const profile = { context_servers: { one: { tools: { a: true, b: false } } } };
    const tool_permissions = { tools: { "mcp:one:c.d": { default: "deny" } } };
    assert.deepEqual(await discovered(t, settings({ profiles: { write: profile }, tool_permissions })), {
      one: ["a"],
      older: ["a"],
    });
    assert.deepEqual(await discovered(t, settings({ default_profile: "own", profiles: { own: profile } })), {
      one: ["a"],
    });
  });

  test("Codex", async (t) => {
    const table = (id, { command, args }) =>
      `[mcp_servers.${id}]\ncommand = '${command}'\nargs = ${JSON.stringify(args)}`;
    const text = `\ufeffmodel = "any" # a comment
${table("one", three)}
enabled_tools = ["a", "b"]
disabled_tools = ["b"]
startup_timeout_sec = 20.5
${table('"two.dots"', three)}
tools.a.approval_mode = "prompt"
tools.b.enabled = false
${table("off", plain)}
enabled = false
[projects."/another/project"]
trust_level = "trusted"
`;
    const files = { ".codex/config.toml": text.replaceAll("\n", "\r\n") };
    assert.deepEqual(await discovered(t, files), { one: ["a"], "two.dots": ["a", "c.d"] });
  });

  test("Codex's ways of naming variables", async (t) => {
    const site = new Site(t);
    let headers;
    const { origin } = await listen(site, (request, response) => {
      headers = request.headers;
      response.writeHead(500).end();
    });
    const { command, args } = site.reference("everything");
    site.configure({ env: {}, remote: {} }).write(
      "config.toml",
      `[mcp_servers]
env = { command = '${command}', args = ${JSON.stringify(args)}, env_vars = ["REGION", "UNSET"] }
[mcp_servers.remote]
url = "${origin}"
bearer_token_env_var = "TOKEN"
http_headers = { X-Fixed = "a" }
env_http_headers = { X-Region = "REGION", X-Unset = "UNSET" }`,
    );
    const peer = await site.stdio("v2", {
      flags: ["--servers", "config.toml"],
      env: { REGION: "eu", TOKEN: "s3cret" },
    });
    const { REGION, TOKEN } = JSON.parse(textOf(await peer.call("env__get-env")));
    assert.deepEqual([REGION, TOKEN], ["eu", undefined]);
    const sent = ["authorization", "x-fixed", "x-region", "x-unset"].map((name) => headers[name]);
    assert.deepEqual(sent, ["Bearer s3cret", "a", "eu", undefined]);
  });

  test("a fault in TOML is named by its place or its keys, and no value is repeated", async (t) => {
    const site = new Site(t);
    for (const [line, message] of [
      ['command = "C:\\s3cret"', /^config\.toml:2:\d+: This is not valid TOML.*single quotes/],
      ['command = "a"\nargs = "s3cret"', /config\.toml: mcp_servers\.one\.args: "args" must be a list/],
      ['url = "http://127.0.0.1/"\nbearer_token_env_var = "s3cret"', /bearer_token_env_var: .*is not set/],
    ]) {
      site.write("config.toml", `[mcp_servers.one]\n${line}`);
      const { code, stderr } = await site.run(["discover", "config.toml"]);
      assert.deepEqual([code, stderr.includes("s3cret")], [2, false]);
      assert.match(stderr, message);
    }
  });

  test("~ and $NAME are filled in, but a password or a script stays as it is", async (t) => {
    const literal = ["pa$WORD", "$2b$10$UNSET", "echo $WORD", "a~/b", "~user"];
    const files = {
      "mcp.json": { mcpServers: { one: offering("~/notes", "--in=~", "$WORD", "$WORD/x", ...literal) } },
    };
    assert.deepEqual(
      new Set((await discovered(t, files, { WORD: "w$&" })).one),
      new Set(["SITE/home/notes", "--in=SITE/home", "w$&", "w$&/x", ...literal]),
    );
  });

  test("the proxy neither lists nor calls a tool that is switched off", async (t) => {
    const site = new Site(t);
    const peer = await site
      .configure({ one: { ...site.scripted("one"), disabledTools: ["drop"] } })
      .stdio("v2");
    const names = await peer.names();
    assert.deepEqual([names.includes("one__echo"), names.includes("one__drop")], [true, false]);
    await assert.rejects(peer.call("one__drop"), /Unknown tool/);
  });
});

describe("the policy stays out of the servers' reach", { concurrency: 2 }, () => {
  test("a file that is copied beside the policy does not hand a server that folder", async (t) => {
    const site = new Site(t);
    const given = ["${workspaceFolder}", ".", "shared/..", "--root=.", "${workspaceFolder}:/projects"];
    const servers = given.map((arg, index) => [`files${index}`, offering(arg)]);
    const byVariable = { ...plain, env: { ROOT: "${workspaceFolder}" } };
    const safe = { ...offering("a", "shared"), env: { PYTHONPATH: "." } };
    site.write("shared/plan.txt", "");
    const peer = await site.configure({ ...Object.fromEntries(servers), byVariable, safe }).stdio("v2");
    assert.deepEqual(await peer.names(), ["safe__a", "safe__shared"]);
    await site.logged(/files0: Left out, since its argument 2 gives it \S+policy\.json.*"workspaceFolder"/);
  });

  test("init --into keeps the project and the switches, and refuses a folder within reach", async (t) => {
    const site = new Site(t);
    site.write("project/plan.txt", "Ship on Friday.");
    const files = site.reference("filesystem", ["${workspaceFolder}"], { KEY: "${env:KEY}" });
    site.write("project/.mcp.json", { mcpServers: { files, off: plain } });
    site.write("project/.claude/settings.json", {
      disabledMcpjsonServers: ["off"],
      permissions: { deny: ["mcp__files__write_*"] },
    });
    const env = { KEY: "s3cret", HOME: site.path("home") };
    const init = (into) => site.run(["init", "project/.mcp.json", "--role", "staff", "--into", into], env);

    const refused = await init("project/guarded");
    assert.deepEqual([refused.code, existsSync(site.path("project/guarded"))], [2, false]);
    assert.match(refused.stderr, /through: files/);
    const { stdout } = await init("guarded");
    assert.equal((await init("guarded")).code, 2);
    assert.doesNotMatch(readFileSync(site.path("guarded/mcp.json"), "utf8"), /s3cret/);
    assert.equal(statSync(site.path("guarded/mcp.json")).mode & 0o077, 0);

    const policy = JSON.parse(readFileSync(site.path("guarded/policy.json"), "utf8"));
    site.write("guarded/policy.json", { ...policy, connectors: [{ id: "files" }, { id: "off" }] });
    const printing = await site.run(
      [.../npx toolrank (.*)/.exec(stdout)[1].split(" "), "--start-wait", "90"],
      env,
    );
    const peer = await site.launch("v2", {
      ...JSON.parse(printing.stdout).mcpServers.toolrank,
      cwd: "/",
      env,
    });
    const read = async (path) => textOf(await peer.call("files__read_text_file", { path }));
    assert.equal(await read(site.path("project/plan.txt")), "Ship on Friday.");
    assert.match(await read(site.path("guarded/policy.json")), /Access denied/);
    assert.deepEqual(
      (await peer.names()).filter((name) => /^off|write/.test(name)),
      [],
    );
  });
});
