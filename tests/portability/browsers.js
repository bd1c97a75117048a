import assert from "node:assert/strict";
import { once } from "node:events";
import { after, before, describe, test } from "node:test";
import { build } from "esbuild";
import express from "express";
import * as vite from "vite";
import { launchChromium, withoutChromium } from "../support/chromium.js";
import { assertProbed } from "./project.js";

const LOOPBACK = { host: "127.0.0.1", port: 0 };
/** The policy that docs/runtimes.md gives. */
const CSP = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'";

export function browsers(folder) {
  describe("in Chromium", { skip: withoutChromium() }, () => {
    let browser;
    before(async () => (browser = await launchChromium()));
    after(() => browser?.close());

    /** What the page shows once its script has run. */
    async function visit(server, path) {
      const page = await browser.newPage();
      try {
        const thrown = new Promise((_, reject) => page.on("pageerror", reject));
        const shown = async () => {
          await page.goto(`http://127.0.0.1:${server.address().port}${path}`, { timeout: 180_000 });
          return page.locator("output").textContent({ timeout: 180_000 });
        };
        return await Promise.race([thrown, shown()]);
      } finally {
        await page.close();
      }
    }

    async function serveFiles(t, csp) {
      const files = express.static(folder, {
        setHeaders: (reply) => reply.set("Content-Security-Policy", csp),
      });
      const server = express().use(files).listen(LOOPBACK);
      t.after(() => server.close().closeAllConnections());
      await once(server, "listening");
      return server;
    }

    test("a plain module script runs it under a strict CSP", async (t) => {
      assertProbed(await visit(await serveFiles(t, CSP), "/plain.html"));
    });

    test("a CSP that forbids wasm gives an error that names the cause", async (t) => {
      const { thrown } = JSON.parse(await visit(await serveFiles(t, "script-src 'self'"), "/plain.html"));
      assert.match(thrown, /^The toolrank engine failed: .*Content Security policy/i);
    });

    test("a minified esbuild bundle runs it", async (t) => {
      const options = { absWorkingDir: folder, bundle: true, minify: true, format: "esm" };
      await build({ ...options, entryPoints: ["page.js"], outfile: "bundled.js" });
      assertProbed(await visit(await serveFiles(t, CSP), "/bundled.html"));
    });

    const config = { root: folder, configFile: false, logLevel: "error" };

    test("Vite's dev server runs it with no plugin", async (t) => {
      const server = await vite.createServer({ ...config, server: { ...LOOPBACK, watch: null } });
      t.after(() => server.close());
      await server.listen();
      assertProbed(await visit(server.httpServer, "/"));
    });

    test("Vite's build runs it with no plugin", async (t) => {
      await vite.build(config);
      const server = await vite.preview({ ...config, preview: LOOPBACK });
      t.after(() => server.close());
      assertProbed(await visit(server.httpServer, "/"));
    });
  });
}
