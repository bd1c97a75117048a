import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { memoryStore } from "toolrank";
import { createProxy } from "toolrank/proxy";
import { thrownBy } from "../support/sample.js";
import { sized } from "../support/size.js";
import { Site, textOf } from "./setup.js";

test("a file as an editor saves it gives each server what it says", async (t) => {
  const site = new Site(t);
  const { command, args } = site.reference("everything");
  site.configure({ env: {}, files: {} });
  site.write("shared/plan.txt", "Ship on Friday.");
  site.write(".env", '\ufeffFROM_FILE="a b"\r\n# a comment\r\nOVERRIDDEN=file\r\n');
  const entry = {
    type: "stdio",
    command,
    args,
    envFile: "${workspaceFolder}/.env",
    env: {
      OVERRIDDEN: "env",
      PORT: 8080,
      HOME: null,
      A: "${env:OUTER}",
      B: "x${OUTER}",
      C: "${UNSET:-else}",
    },
    autoApprove: ["get-env"],
    disabledTools: [],
  };
  const files = { ...site.reference("filesystem", ["."]), cwd: "shared" };
  const text = `\ufeff// Servers
{ "inputs": [], "servers": {
  "env": ${JSON.stringify(entry)}, /* and */ "files": ${JSON.stringify(files)},
  "off": { "disabled": true, "command": "\${input:never}" },
  "self": { "command": "npx", "args": ["-y", "toolrank@latest", "proxy"] },
}, }`;
  site.write(".vscode/mcp.json", text.replaceAll("\n", "\r\n"));
  const peer = await site.stdio("v2", { flags: ["--servers", ".vscode/mcp.json"], env: { OUTER: "$&" } });
  const { FROM_FILE, OVERRIDDEN, PORT, HOME, A, B, C, OUTER } = JSON.parse(
    textOf(await peer.call("env__get-env")),
  );
  assert.deepEqual([FROM_FILE, OVERRIDDEN, PORT, A, B, C], ["a b", "env", "8080", "$&", "x$&", "else"]);
  assert.deepEqual([HOME, OUTER], [undefined, undefined]);
  assert.equal(textOf(await peer.call("files__read_text_file", { path: "plan.txt" })), "Ship on Friday.");
  await site.logged(/off: Left out, since it is disabled[^]*self: Left out, since it starts toolrank proxy/);
});

describe("a fault is refused at its place, without repeating a value", { concurrency: 2 }, () => {
  // `^` marks the place.
  const entry = (fields) => `{ "mcpServers": {\n  "one": { ${fields} } } }`;
  const local = (fields) => entry(`"command": "s3cret", ${fields}`);
  const url = '"url": "http://127.0.0.1/s3cret"';
  const faults = [
    ["^", /empty/],
    ['^{ "one": { "command": "s3cret" } }', /needs "mcpServers" or "servers"/],
    ['{ "mcpServers": { ^"builtin": { "command": "a" } } }', /reserved/],
    ['{ "mcpServers": { "a": { "command": "a" }, ^"a": {} } }', /appears twice/],
    [entry('"command": ^"C:\\s3cret"'), /backslash/],
    [local('^"disable": true'), /"disable" is not known/],
    [local('"disabled": ^"true"'), /true or false/],
    [local('"args": ^"--key s3cret"'), /must be a list/],
    [local('"env": { "A": ^"s3cret${input:key}" }'), /\$\{input:\.\.\.\}.*\$\{env:NAME\}/],
    [local('"args": [^"${env:NOT_SET_ANYWHERE}"]'), /"NOT_SET_ANYWHERE" is not set/],
    [local('"envFile": ^"missing.env"'), /"envFile" cannot be read/],
    [local('"includeTools": ^"s3cret"'), /"includeTools" must be a list/],
    [local('^"sandboxEnabled": true'), /"sandboxEnabled" is not supported/],
    [local('"prefix": ^"s3cret prefix"'), /"prefix" is a letter/],
    [local('"env": { "A": ^"$NOT_SET_EITHER" }'), /"NOT_SET_EITHER" is not set/],
    ['{ "mcpServers": {}, "mcp": { "excluded": ^"s3cret" } }', /"mcp.excluded" must be a list/],
    [entry(`${url}, "type": ^"ws"`), /"ws" is not supported/],
    [entry(`${url}, "oauth": ^{ "clientSecret": "s3cret" }`), /"clientSecret" needs "clientId"/],
    [entry(`${url}, "oauth": { ^"secret": "s3cret" }`), /"secret" is not known/],
    [entry(`${url}, "oauth": ^true, "headers": { "Authorization": "s3cret" }`), /not both/],
    [entry('"url": "http://tracker.example.com/s3cret", "oauth": ^true'), /Give an https URL/],
    [entry(`${url}, "headers": { ^"X-Key": "s3cret\\nmore" }`), /HTTP does not permit/],
    [entry('"url": ^"http://ada:s3cret@127.0.0.1/"'), /cannot hold a user or a password/],
  ];
  for (const [index, [marked, message]] of faults.entries()) {
    const text = marked.replace("^", "");
    const lines = marked.split("^")[0].split("\n");
    function check(said, file) {
      assert.ok(said.startsWith(`${file}:${lines.length}:${lines.at(-1).length + 1}: `), said);
      assert.match(said, message);
      assert.doesNotMatch(said, /s3cret/);
    }

    test(`by createProxy: ${message.source}`, (t) => {
      const site = new Site(t);
      site.write("mcp.json", text);
      const options = { store: memoryStore(), servers: site.path("mcp.json"), authenticate: assert.fail };
      check(thrownBy(() => createProxy(options)).message, options.servers);
    });

    if (index % sized(12, 1) !== 0) continue;
    test(`by the command: ${message.source}`, async (t) => {
      const site = new Site(t);
      site.write("mcp.json", text);
      const { code, stdout, stderr } = await site.run(site.proxyArgs("--user", "ada"));
      assert.deepEqual([code, stdout], [2, ""]);
      check(stderr, "mcp.json");
    });
  }
});
