// Who may use the API, and what it refuses before it does any work.
import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore } from "toolrank";
import { bearerToken, createAdmin } from "toolrank/admin";
import { add, rule, spied } from "../../state/setup.js";
import { operations, started } from "../setup.js";

const routes = operations.map(({ method, path }) => `${method} ${path.replace(/\{\w+\}/, "1")}`);

test("it cannot be made without authentication, or with a misspelt option", () => {
  const store = memoryStore();
  for (const options of [
    undefined,
    { store },
    { store, authenticate: true },
    { store, authenticate() {}, canAnswr() {} },
  ])
    assert.throws(() => createAdmin(options), { name: "InputError" });
  for (const token of [undefined, "", "two words"])
    assert.throws(() => bearerToken(token), { name: "InputError" });
});

test("every route refuses a missing or wrong token before it touches the store", async () => {
  const admin = createAdmin({ store: spied(memoryStore(), assert.fail), authenticate: bearerToken("right") });
  for (const route of [...routes, "GET /nothing", "PATCH /policy"]) {
    const [method, path] = route.split(" ");
    for (const value of [
      "",
      "Bearer",
      "Bearer wrong",
      "Bearer righ",
      "Bearer rightt",
      "right",
      "Basic right",
    ]) {
      const response = await admin(
        new Request(`http://x/api${path}?token=right`, { method, headers: { Authorization: value } }),
      );
      assert.deepEqual([response.status, response.headers.get("WWW-Authenticate")], [401, "Bearer"], route);
    }
  }
});

test("authentication that fails, or gives nonsense, lets nobody in", async () => {
  for (const authenticate of [
    () => true,
    () => ({}),
    () => ({ id: "a", installation: undefined }),
    () => ({ id: "a", installationId: "acme" }),
    () => ({ id: "a", readonly: true }),
    assert.fail,
  ]) {
    const { outcome, errors } = await started({ authenticate });
    assert.equal(await outcome("GET /policy"), "503 UNAVAILABLE");
    assert.match(errors[0].message, /^authenticate failed/);
  }
});

test("a read-only administrator can read and preview, and nothing else", async () => {
  const { outcome, get } = await started();
  assert.equal((await get("/session", "viewer")).readOnly, true);
  assert.equal(await outcome("POST /preview", { edits: add("a") }, {}, "viewer"), "200");
  assert.equal(await outcome("POST /replay", { edits: add("a") }, {}, "viewer"), "200");
  for (const route of routes.filter((candidate) => !/^GET|preview|replay/.test(candidate)))
    assert.equal(await outcome(route, "{}", {}, "viewer"), "403 READ_ONLY", route);
});

test("with cookies, a form on another site can change nothing", async () => {
  const { outcome } = await started({ authenticate: () => ({ id: "ada" }) });
  for (const route of routes.filter((candidate) => candidate.startsWith("POST")))
    assert.equal(
      await outcome(route, "{}", { "Content-Type": "text/plain; application/json" }, null),
      "415 UNSUPPORTED_MEDIA_TYPE",
    );
  assert.equal(
    await outcome("POST /rules", rule("a"), { "Content-Type": "application/json; charset=utf-8" }, null),
    "201",
  );
});

test("an oversized body is refused without being read to its end", async () => {
  const { outcome } = await started();
  const endless = () => new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(1 << 20)) });
  for (const route of ["POST /rules", "PUT /policy"])
    assert.equal(await outcome(route, endless()), "413 TOOL_POLICY_TOO_LARGE");
  assert.equal(
    await outcome("PUT /policy", new ReadableStream(), { "Content-Length": "99999999" }),
    "413 TOOL_POLICY_TOO_LARGE",
  );
});

test("a failing store gives 503, and its details only to the host", async () => {
  let failing = false;
  const { call, outcome, errors } = await started({
    store: spied(memoryStore(), () => assert.ok(!failing, "db.internal")),
  });
  failing = true;
  const { status, body } = await call("GET /policy");
  assert.deepEqual(
    [status, JSON.stringify(body).includes("db.internal"), errors[0].message],
    [503, false, "db.internal"],
  );
  assert.equal(await outcome("GET /nothing"), "404 NOT_FOUND");
  assert.equal(await outcome("DELETE /policy"), "405 METHOD_NOT_ALLOWED");
});
