// What an install brings, and that the package works with nothing else. These run before any peer is lent.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { before, test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { build } from "esbuild";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { output, root } from "../../scripts/shell.js";
import { manifest, succeed } from "./project.js";

const read = (...path) => readFileSync(join(...path), "utf8");
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

export function footprint(folder, installation) {
  const dist = join(folder, "node_modules/toolrank/pkg/dist");
  const packages = Object.entries(JSON.parse(read(folder, "node_modules/.package-lock.json")).packages)
    .filter(([, { os }]) => os === undefined)
    .map(([path]) => path);

  test("it brings at most 8 packages and 22 MB, besides a platform's binaries", () => {
    assert.ok(packages.includes("node_modules/toolrank") && packages.length <= 8, packages.join(" "));
    const files = packages.flatMap((path) => filesIn(join(folder, path)));
    const bytes = files.reduce((sum, file) => sum + statSync(file).size, 0);
    assert.ok(bytes <= 22e6, `${bytes} bytes`);
  });

  test("npm has no warning", () => assert.doesNotMatch(installation.stderr, /warn/));

  /** The file has the library's name in a heading, and the whole of each of its licence files. */
  function assertLicensed(file, name, source) {
    const licenses = read(dist, file);
    assert.match(licenses, new RegExp(`^##.* ${name} `, "m"), `${file} does not name ${name}`);
    const texts = readdirSync(source).filter((candidate) => /^licen[cs]e/i.test(candidate));
    assert.ok(texts.length > 0, `${name} has no licence`);
    for (const text of texts) assert.ok(licenses.includes(read(source, text).trim()), `${name}'s ${text}`);
  }

  test("it has the licence of every npm package that its code holds", () => {
    const scripts = filesIn(dist).filter((file) => file.endsWith(".js"));
    const marked = scripts.flatMap((file) =>
      [...read(file).matchAll(/^\/\/ (.*node_modules\/((?:@[^/]+\/)?[^/]+))\//gm)].map((match) => match[1]),
    );
    assert.ok(marked.includes("node_modules/commander"));
    // Minified files have no such marks. The last three are inside the MCP SDK's own bundle.
    const minified = ["@modelcontextprotocol/client", "@modelcontextprotocol/server", "zod"]
      .concat(["@opentelemetry/api", "ajv", "ajv-formats", "fast-uri"])
      .map((name) => `node_modules/${name}`);
    for (const path of new Set([...marked, ...minified]))
      assertLicensed("licenses.md", path.split("node_modules/").at(-1), join(root, path));
    for (const name of ["react", "@codemirror/view", "valibot"])
      assertLicensed("console/licenses.md", name, join(root, "node_modules", name));
    assert.equal(read(dist, "console/font-license.txt").includes("SIL OPEN FONT LICENSE"), true);
  });

  test("it has the licence of every crate that the engine depends on, in the console too", () => {
    const flags = ["--format-version=1", "--filter-platform=wasm32-unknown-unknown"];
    const { packages: crates } = JSON.parse(output("cargo", ["metadata", ...flags]));
    const direct = crates
      .find(({ name }) => name === "toolrank")
      .dependencies.filter(({ kind, optional }) => kind === null && !optional);
    assert.ok(direct.length > 0);
    // The last is a dependency of a dependency.
    for (const name of [...direct.map((crate) => crate.name), "memchr"]) {
      const source = join(crates.find((crate) => crate.name === name).manifest_path, "..");
      for (const file of ["licenses.md", "console/licenses.md"]) assertLicensed(file, name, source);
    }
  });
}

export function alone(folder) {
  const cli = join(folder, "node_modules/toolrank", manifest.bin.toolrank);
  const toolrank = (line) => succeed(process.execPath, [cli, ...line.split(" ")], { cwd: folder });
  const write = (name, data) => writeFileSync(join(folder, name), JSON.stringify(data));
  const PROXY = "proxy --policy alone.json --servers mcp.json --start-wait 120";

  before(() => {
    const server = join(root, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
    write("mcp.json", { mcpServers: { everything: { command: process.execPath, args: [server] } } });
    write("alone.json", {
      version: 1,
      connectors: [{ id: "everything" }],
      roles: [{ id: "staff" }],
      rules: [{ scope: { role: "staff" }, target: { connector: "everything" }, decision: "allow" }],
    });
  });

  /** Starts a program, and gives the address of its MCP endpoint or its console. */
  async function listening(t, args) {
    const child = spawn(process.execPath, args, { cwd: folder });
    const ended = once(child, "exit");
    t.after(() => (child.kill("SIGINT"), ended));
    const said = [];
    return new Promise((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr])
        createInterface(stream).on("line", (line) => {
          said.push(line);
          const address = /http:\/\/127\.0\.0\.1:\d+\/(mcp|#\S+)/.exec(line)?.[0];
          if (address) resolve(new URL(address));
        });
      ended.then(() => reject(new Error(said.join("\n"))));
    });
  }

  async function assertEchoes(transport, name = "everything__echo") {
    const client = new Client({ name: "test", version: "1" });
    await client.connect(transport);
    try {
      const { content } = await client.callTool({ name, arguments: { message: "hello" } });
      assert.equal(content[0].text, "Echo: hello");
    } finally {
      await client.close();
    }
  }

  test("discover writes a catalog that lint reads", async () => {
    await toolrank("discover mcp.json --catalog catalog.json");
    assert.match(read(folder, "catalog.json"), /"echo"/);
    await toolrank("lint alone.json --catalog catalog.json");
  });

  test("the proxy serves stdio, and keeps its activity in SQLite", async () => {
    const args = [cli, ...`${PROXY} --user ada --role staff`.split(" ")];
    await assertEchoes(
      new StdioClientTransport({ command: process.execPath, args, cwd: folder, stderr: "ignore" }),
    );
    assert.ok(existsSync(join(folder, "alone.json.state/state.db")));
    assert.match((await toolrank("activity --policy alone.json")).stdout, /ada.*echo/);
  });

  test("the proxy serves HTTP, and a second one reaches it as a remote server", async (t) => {
    const { publicKey, privateKey } = await generateKeyPair("ES256");
    write("keys.json", { keys: [await exportJWK(publicKey)] });
    const token = await new SignJWT({ sub: "ben", roles: ["staff"], iss: "test", aud: "toolrank" })
      .setProtectedHeader({ alg: "ES256" })
      .setExpirationTime("1h")
      .sign(privateKey);
    const flags = "--port 0 --issuer test --audience toolrank --jwks keys.json";
    const url = await listening(t, [cli, ...`${PROXY} ${flags}`.split(" ")]);
    const headers = { authorization: `Bearer ${token}` };
    await assertEchoes(new StreamableHTTPClientTransport(url, { requestInit: { headers } }));

    write("remote.json", { mcpServers: { remote: { url, headers } } });
    assert.match((await toolrank("discover remote.json --catalog -")).stdout, /everything__echo/);
  });

  test("serve gives the console and its API", async (t) => {
    const url = await listening(t, [cli, ..."serve --policy alone.json --port 0".split(" ")]);
    assert.match(await (await fetch(url)).text(), /<title>/);
    const headers = { authorization: `Bearer ${new URLSearchParams(url.hash.slice(1)).get("token")}` };
    assert.match(await (await fetch(new URL("/api/policy", url), { headers })).text(), /"everything"/);
  });

  for (const format of ["esm", "cjs"]) {
    test(`createProxy runs from an esbuild bundle as ${format}`, async (t) => {
      const contents = `import { createServer } from "node:http";
        import { fileStore } from "toolrank/files";
        import { createProxy } from "toolrank/proxy";
        const authenticate = () => ({ id: "cy", roles: ["staff"] });
        const proxy = createProxy({ store: fileStore("alone.json"), servers: "mcp.json", authenticate });
        const server = createServer(proxy.handle).listen(0, "127.0.0.1", () =>
          console.log("http://127.0.0.1:" + server.address().port + "/mcp"));`;
      const outfile = join(folder, `proxy.${format === "esm" ? "mjs" : "cjs"}`);
      // libsql is native, and undici is CommonJS, which esbuild cannot put in an ES module.
      const options = { bundle: true, platform: "node", external: ["libsql", "undici"] };
      await build({ ...options, stdin: { contents, resolveDir: folder }, format, outfile });
      await assertEchoes(new StreamableHTTPClientTransport(await listening(t, [outfile])));
    });
  }
}
