import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { root } from "./servers.js";

test("npm run console serves the standalone build on loopback", async (t) => {
  const child = spawn(process.execPath, ["scripts/console.js", "--port", "0"], {
    cwd: root,
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => child.kill());
  const { value: line } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  const [url] = /http:\/\/127\.0\.0\.1:\d+\//.exec(line);
  const page = await (await fetch(url)).text();
  assert.match(page, /<meta name="toolrank-api" content=""/);
  const script = await fetch(new URL(/<script[^>]* src="(\.\/[^"]+)"/.exec(page)[1], url));
  assert.match(script.headers.get("Content-Type"), /javascript/);
  await script.body.cancel();
});
