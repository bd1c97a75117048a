import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { createGuard, openInstallation } from "toolrank";
import { fileStore } from "toolrank/files";
import { scratch } from "../support/scratch.js";
import { until } from "../support/until.js";
import { ada, add, by, policy, rule, tool, watchingWrites, write } from "./setup.js";

const textWith = (...rules) =>
  `${JSON.stringify({ ...policy, rules: [...policy.rules, ...rules] }, null, 2)}\n`;
const filesIn = (folder) => fs.readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const posixOnly = { skip: process.platform === "win32" };

function started(text = textWith()) {
  const folder = scratch();
  const file = join(folder, "policy.json");
  fs.writeFileSync(file, text);
  const store = fileStore(file);
  const errors = [];
  const guard = createGuard({
    store,
    timeoutMs: 60_000,
    auditRetention: 100,
    onError: (error) => errors.push(error),
  });
  const decide = async (name = "push") => {
    const verdict = await guard.decide(ada, tool(name));
    await guard.flush();
    return verdict;
  };
  return { folder, file, store, guard, errors, decide, installation: openInstallation({ store }) };
}

test("a hand edit of the same size and time is seen at the next read", async () => {
  const { file, store } = started();
  let known;
  for (let round = 0; round < 200; round++) {
    const text = textWith(rule("push", round % 2 ? "allow" : "block"));
    fs.writeFileSync(file, text);
    fs.utimesSync(file, 1_000_000, 1_000_000);
    known = await store.read("default", "policy", known);
    assert.equal(known.text, text);
    // Now and then, let the store come to trust the file's stamp.
    if (round % 50 === 0) known = await setTimeout(80).then(() => store.read("default", "policy", known));
  }
});

test("an unchanged policy is soon recognised without being opened", async (t) => {
  const { store } = started();
  const known = await store.read("default", "policy");
  const reads = t.mock.method(fs, "openSync").mock;
  syncBuiltinESMExports();
  t.after(() => (reads.restore(), syncBuiltinESMExports()));
  await store.read("default", "policy", known);
  assert.equal(reads.callCount(), 1);
  await until(async () => {
    reads.resetCalls();
    return (await store.read("default", "policy", known)) === known && reads.callCount() === 0;
  });
});

test("a hand edit during an edit is kept, and has its own entry", async () => {
  const { file, store, installation } = started();
  let edits = 1;
  const interrupted = watchingWrites(store, (key) => {
    if (key === "policy" && edits-- > 0) fs.writeFileSync(file, textWith(rule("by-hand")));
  });
  await openInstallation({ store: interrupted }).edit(add("by-api"), by);
  assert.deepEqual(JSON.parse(fs.readFileSync(file)).rules.slice(2), [rule("by-hand"), rule("by-api")]);
  assert.deepEqual(
    (await installation.history()).map((entry) => [entry.kind, entry.by, entry.changes?.added.rules]),
    [
      ["edit", "ada", [rule("by-api")]],
      ["outside", null, [rule("by-hand")]],
      ["outside", null, undefined],
    ],
  );
});

const latin1 = Buffer.from(textWith(rule("créer")), "latin1");
for (const [what, spoil, cause] of [
  ["not JSON", (file) => fs.writeFileSync(file, "{ <<<<<<< HEAD"), /Not valid JSON/],
  ["empty", (file) => fs.writeFileSync(file, ""), /empty/],
  ["Latin-1", (file) => fs.writeFileSync(file, latin1), /not UTF-8/],
  ["UTF-16", (file) => fs.writeFileSync(file, `\uFEFF${textWith()}`, "utf16le"), /not UTF-8/],
  ["missing", (file) => fs.rmSync(file), /no policy/],
]) {
  test(`a policy that is ${what} blocks, refuses edits, and can be repaired`, async () => {
    const { file, installation, errors, decide } = started();
    await installation.history();
    for (const repair of [
      (options) => installation.rollback(1, options),
      (options) => installation.replace(policy, options),
    ]) {
      spoil(file);
      assert.equal((await decide()).reason, "policy_unavailable");
      assert.match(errors.pop().message, cause);
      const { revision, document } = await installation.policy();
      assert.equal(document, null);
      await assert.rejects(installation.edit(add("x"), by), { code: "POLICY_UNUSABLE" });
      await repair({ ...by, revision });
      assert.equal((await decide()).decision, "allow");
    }
    await assert.rejects(installation.rollback(2, by), { code: "POLICY_UNUSABLE" });
  });
}

test("a write keeps the file's mode, owner and link", posixOnly, async () => {
  const { folder, file, installation } = started();
  const real = join(folder, "repository/real.json");
  fs.mkdirSync(join(folder, "repository"));
  fs.renameSync(file, real);
  fs.symlinkSync("repository/real.json", file);
  fs.chmodSync(real, 0o664);
  if (process.getuid() === 0) fs.chownSync(real, 1234, 5678);
  const ownership = () => (({ mode, uid, gid }) => ({ mode, uid, gid }))(fs.statSync(real));
  const before = ownership();
  await installation.edit(add("push"), by);
  assert.deepEqual(ownership(), before);
  assert.match(fs.readFileSync(real, "utf8"), /"push"/);

  fs.rmSync(real);
  await installation.rollback(1, by);
  assert.ok(fs.lstatSync(file).isSymbolicLink());
  assert.equal(fs.readFileSync(real, "utf8"), textWith());
  assert.deepEqual(fs.readdirSync(join(folder, "repository")), ["real.json"]);
});

test("state is private, out of git, and inside its folder", posixOnly, async () => {
  const { folder, file, store, guard, installation } = started();
  await guard.run({ identity: ada, tool: tool("merge"), args: { secret: "s3cret" } }, assert.fail);
  await guard.bind(ada, [tool("push")]);
  await installation.edit(add("push"), by);
  await openInstallation({ store, installation: "../../x" }).replace(policy, by);
  await guard.flush();
  assert.deepEqual(fs.readdirSync(folder), ["policy.json", "policy.json.state"]);
  const paths = [`${file}.state`, ...filesIn(`${file}.state`)];
  assert.ok(
    paths.some((path) => fs.statSync(path).isFile() && fs.readFileSync(path, "utf8").includes("s3cret")),
  );
  for (const path of paths) assert.equal(fs.statSync(path).mode & 0o077, 0, path);
  assert.equal(fs.readFileSync(`${file}.state/.gitignore`, "utf8"), "*\n");
  await assert.rejects(write(store, "default", "../../x", "x", undefined), { name: "InputError" });
  await assert.rejects(store.read("\ud800", "policy"), { name: "InputError" });
});

test("reading a policy creates nothing", async () => {
  const { folder, store, installation } = started();
  await Promise.all([
    installation.policy(),
    installation.catalog(),
    store.read("other", "policy"),
    store.installations(),
  ]);
  assert.deepEqual(fs.readdirSync(folder), ["policy.json"]);
});

test("what a killed writer leaves is cleared away", async () => {
  const { folder, installation } = started();
  const staged = join(folder, ".policy.json.toolrank-staged-1");
  fs.writeFileSync(staged, "{");
  await installation.edit(add("push"), by);
  assert.deepEqual(fs.readdirSync(folder), ["policy.json", "policy.json.state"]);
});

test("a folder from a later release is refused, and left as it is", async () => {
  const { folder, file, installation } = started();
  fs.mkdirSync(`${file}.state`);
  fs.writeFileSync(`${file}.state/_format.json`, '{"version":3}');
  const before = filesIn(folder);
  for (const work of [() => installation.edit(add("x"), by), () => installation.observe([tool("x")])])
    await assert.rejects(work, { code: "STATE_UNREADABLE", message: /later toolrank/ });
  assert.deepEqual(filesIn(folder), before);
});

test("the state can be kept apart from a policy whose folder is never written", async () => {
  const { folder, file } = started();
  const state = join(scratch(), "var/toolrank");
  const [asking, answering] = [1, 2].map(() => createGuard({ store: fileStore(file, { state }) }));
  const call = { identity: ada, tool: tool("merge") };
  const { approvalId } = await asking.run(call, assert.fail);
  await answering.approve(approvalId, by);
  assert.equal((await asking.run({ ...call, approvalId }, () => {})).status, "done");
  await asking.flush();
  assert.deepEqual(fs.readdirSync(folder), ["policy.json"]);
  assert.throws(() => fileStore(file, { stat: state }), /\/stat: Unknown option/);
});

test("a state folder that is removed while a guard runs is made again, where others see it", async () => {
  const { file, guard } = started();
  const call = { identity: ada, tool: tool("merge") };
  const { approvalId } = await guard.run(call, assert.fail);
  await guard.approve(approvalId, by);
  await guard.flush();
  fs.rmSync(`${file}.state`, { recursive: true });
  assert.equal((await guard.run({ ...call, approvalId }, assert.fail)).reason, "approval_unknown");
  assert.equal((await createGuard({ store: fileStore(file) }).activity()).length, 1);
});

test("a host's own handler of SIGTERM runs, and ends the process as it chooses", posixOnly, () => {
  const script = `
    const { openInstallation } = await import("toolrank");
    const { fileStore } = await import("toolrank/files");
    await openInstallation({ store: fileStore(process.argv[1]) }).replace({ version: 1 }, { by: "ada" });
    process.once("SIGTERM", () => setTimeout(() => (console.log("drained"), process.exit(0)), 50));
    setInterval(() => {}, 1000);
    process.kill(process.pid, "SIGTERM");`;
  const args = ["--input-type=module", "--eval", script, started().file];
  assert.equal(execFileSync(process.execPath, args, { encoding: "utf8" }), "drained\n");
});
