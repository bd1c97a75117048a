import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { test } from "node:test";
import { promisify } from "node:util";
import { openInstallation } from "toolrank";
import { fileStore } from "toolrank/files";
import { postgresStore } from "toolrank/postgres";
import { skipWithout } from "../../scripts/programs.js";
import { onPath } from "../../scripts/shell.js";
import { builtins, DAY, policy, rule, tool } from "../state/setup.js";
import { commandArgs } from "../support/command.js";
import { codeBlocks, root } from "../support/markdown.js";
import { startPostgres, withoutPostgres } from "../support/postgres.js";
import { scratch } from "../support/scratch.js";
import { until } from "../support/until.js";

const TOKEN = "a-token-for-the-tests";

function policyFile(content = JSON.stringify(policy)) {
  const file = join(scratch(), "policy.json");
  writeFileSync(file, content);
  return file;
}

/** Starts the command, and waits until it listens or ends. */
async function serve(t, args, variables) {
  const env = { ...process.env, TOOLRANK_DATABASE_URL: "", TOOLRANK_TOKEN: TOKEN, ...variables };
  const child = spawn(process.execPath, commandArgs("serve", "--port", "0", ...args), {
    env,
  });
  const run = { stdout: "", stderr: "", code: undefined };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (chunk) => (run[name] += chunk));
  const closed = once(child, "close").then(([code]) => (run.code = code));
  const stop = (signal = "SIGTERM") => (child.kill(signal), closed);
  t.after(() => stop("SIGKILL"));
  await until(() => run.code !== undefined || /Console:.*\n/.test(run.stdout));
  const { port } = new URL(/http:\S+/.exec(run.stdout)?.[0] ?? "http://none");

  /** `fetch` would not send a foreign Host, or a path that is not normalised. */
  async function send(route, body, headers) {
    const [method, path] = route.split(" ");
    const options = {
      host: "127.0.0.1",
      port,
      method,
      path,
      agent: false,
      headers: { Authorization: `Bearer ${TOKEN}`, ...headers },
    };
    const [response] = await once(request(options).end(JSON.stringify(body)), "response");
    return response;
  }
  const status = (...given) => send(...given).then((response) => response.resume().statusCode);
  return Object.assign(run, { port, stop, send, status, get: (path) => send(`GET /api${path}`).then(json) });
}

test("it edits the file, notices hand edits, and ends cleanly", async (t) => {
  const file = policyFile();
  writeFileSync(`${file}.builtins`, JSON.stringify(builtins));
  const server = await serve(t, ["--policy", file, "--builtins", `${file}.builtins`, "--user", "ops"]);
  assert.match(server.stdout, /http:\/\/127\.0\.0\.1:/);
  assert.ok(!server.stdout.includes(TOKEN));
  const statuses = await Promise.all(
    Array.from({ length: 20 }, (_, index) => server.status("POST /api/rules", rule(`t${index}`))),
  );
  assert.deepEqual(new Set(statuses), new Set([201]));
  assert.equal(JSON.parse(readFileSync(file, "utf8")).rules.length, 22);
  assert.equal(
    await server.status("POST /api/rules", rule("x", "block", { note: "x".repeat(2 << 20) })),
    413,
  );
  assert.deepEqual((await server.get("/session")).builtins, builtins);

  writeFileSync(file, JSON.stringify(policy));
  const recorded = async () => JSON.parse((await fileStore(file).read("default", "history")).text).entries;
  await until(async () => (await recorded())[0].counts?.removed === 20 || (await recorded()).length > 22);
  assert.deepEqual(
    (await recorded()).slice(-2).map(({ by }) => by),
    ["ops", null],
  );
  assert.deepEqual([await server.stop(), server.stderr], [0, ""]);
});

test("without a token of the operator's, it makes one", async (t) => {
  const server = await serve(t, ["--policy", policyFile()], { TOOLRANK_TOKEN: "" });
  const [, token] = /#token=([\w-]{32})\n/.exec(server.stdout);
  const statusWith = (value) => server.status("GET /api/policy", undefined, { Authorization: value });
  assert.deepEqual(
    [await statusWith("Bearer "), await statusWith(`Bearer ${TOKEN}`), await statusWith(`Bearer ${token}`)],
    [401, 401, 200],
  );
});

test("it answers only its own Host and Origin", async (t) => {
  const server = await serve(t, ["--policy", policyFile(), "--origin", "https://tools.example"]);
  for (const [headers, expected] of [
    [{ Host: "localhost:9999", Origin: "http://localhost:9999" }, 200],
    [{ Origin: `http://127.0.0.1:${server.port}` }, 200],
    [{ Host: "tools.example", Origin: "https://tools.example" }, 200],
    [{ Host: "evil.example" }, 403],
    [{ Host: "localhost.evil.example", Origin: "http://localhost.evil.example" }, 403],
    [{ Origin: "https://evil.example" }, 403],
    [{ Origin: "http://127.0.0.1:1" }, 403],
    [{ Origin: "null" }, 403],
  ]) {
    assert.equal(
      await server.status("GET /api/policy", undefined, headers),
      expected,
      JSON.stringify(headers),
    );
    if (expected === 403) assert.equal(await server.status("GET /", undefined, headers), 403);
  }
});

test("it serves the console under a strict policy, and no file outside it", async (t) => {
  const server = await serve(t, ["--policy", policyFile()]);
  const page = await server.send("GET /", undefined, { Authorization: "" });
  assert.match(
    page.headers["content-security-policy"],
    /^default-src 'none'; script-src 'self' 'wasm-unsafe-eval' 'sha256-[^']+';/,
  );
  assert.equal(
    (await text(page)).replace(/<script>.*?<\/script>/, ""),
    readFileSync(join(root, "pkg/dist/console/index.html"), "utf8"),
  );
  for (const path of [
    "/../cli.js",
    "/%2e%2e/cli.js",
    "/..%2fcli.js",
    "/..%5ccli.js",
    "/%00",
    "/%",
    "/policy.json",
  ])
    assert.ok([400, 404].includes(await server.status(`GET ${path}`)), path);
  assert.equal(server.stderr, "");
});

test("it starts on a broken policy so that it can be repaired, and runs the cleanup", async (t) => {
  const file = policyFile('{\n  "version": 1,\n  "rulez": []\n}');
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() - 6 * DAY });
  await openInstallation({ store: fileStore(file) }).observe([tool("old")]);
  t.mock.timers.reset();
  const server = await serve(t, ["--policy", file, "--catalog-unseen-days", "5"]);
  await until(() => /policy\.json:3:\d+: Unknown field "rulez"/.test(server.stderr));
  assert.equal(await server.status("PUT /api/policy", policy, { "If-Match": "*" }), 200);
  await until(async () => (await server.get("/catalog")).tools.length === 0);
});

test("it says why it cannot start", async (t) => {
  const file = policyFile();
  const { port } = await serve(t, ["--policy", file]);
  for (const [args, variables, message] of [
    [[], {}, /Give --policy FILE, or --database URL/],
    [["--policy", file, "--port", port], {}, /Cannot listen on 127.0.0.1.*in use/],
    [["--policy", file, "--host", ""], {}, /empty/],
    [["--policy", join(file, "..")], {}, /Cannot read the policy/],
    [["--policy", file, "--origin", "https://tools.example"], { TOOLRANK_TOKEN: "short" }, /16 characters/],
    [["--policy", file], { TOOLRANK_TOKEN: "two words" }, /without spaces/],
  ]) {
    const { code, stderr } = await serve(t, args, variables);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});

test("it runs on PostgreSQL, and outlives it", { skip: withoutPostgres() }, async (t) => {
  const database = await startPostgres();
  t.after(() => database.close());
  const url = await database.createDatabase();
  const server = await serve(t, ["--installation", "acme"], { TOOLRANK_DATABASE_URL: url });
  assert.equal(await server.status("PUT /api/policy", policy), 200);
  const store = postgresStore(url);
  assert.deepEqual(await store.installations(), ["acme"]);
  await store.close();

  await database.stop();
  assert.equal(await server.status("GET /api/policy"), 503);
  const late = await serve(t, ["--database", url]);
  assert.deepEqual([late.code, late.stderr.includes(new URL(url).password)], [2, false]);
  await database.start();
  assert.equal(await server.status("POST /api/rules", rule("a")), 201);
  assert.equal(await server.stop(), 0);
});

test("the manual's commands work", { skip: skipWithout(onPath("curl"), "Install curl.") }, async (t) => {
  const [start, use] = codeBlocks("docs/admin.md").filter(({ language }) => language === "sh");
  const file = policyFile();
  cpSync(join(root, "examples/policy.json"), file);
  const args = /toolrank serve (.*)/.exec(start.code)[1].split(" ");
  const { port } = await serve(
    t,
    args.map((arg) => (arg === "policy.json" ? file : arg)),
  );
  const env = { ...process.env, TOOLRANK_TOKEN: TOKEN, no_proxy: "127.0.0.1" };
  await promisify(execFile)("sh", ["-ec", use.code.replaceAll(":4700", `:${port}`)], { env });
  assert.match(readFileSync(file, "utf8"), /"create_directory" }, "decision": "block"/);
});
