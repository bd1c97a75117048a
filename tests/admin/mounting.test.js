// The ways to mount the admin API that docs/admin.md gives without a sample.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Hono } from "hono";
import { memoryStore } from "toolrank";
import { bearerToken, createAdmin } from "toolrank/admin";

const as = (token) => ({ headers: { Authorization: `Bearer ${token}` } });

test("in Hono, each customer's token reaches that customer's installation", async () => {
  const acme = bearerToken("acme-secret", { id: "ada", installation: "acme" });
  const other = bearerToken("other-secret", { id: "bo", installation: "other" });
  const admin = createAdmin({
    store: memoryStore(),
    authenticate: (request) => acme(request) || other(request),
  });
  const app = new Hono().all("/api/*", (context) => admin(context.req.raw));

  for (const installation of ["acme", "other"]) {
    const response = await app.request("/api/session", as(`${installation}-secret`));
    assert.equal((await response.json()).installation, installation);
  }
  assert.equal((await app.request("/api/session", as("wrong"))).status, 401);
});

test("fetch works apart from its handler, as a Next.js route exports it, and only under basePath", async () => {
  const { fetch: GET } = createAdmin({
    store: memoryStore(),
    authenticate: bearerToken("secret"),
    basePath: "/api/toolrank",
  });
  const status = async (path) => (await GET(new Request(`http://localhost${path}`, as("secret")))).status;
  assert.deepEqual([await status("/api/toolrank/session"), await status("/api/session")], [200, 404]);
});
