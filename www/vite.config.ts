import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";

/** What `toolrank serve` sends as a header, less `frame-ancestors`, which a page cannot set for itself. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "style-src 'self'",
  "img-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

export default defineConfig({
  base: "./",
  logLevel: "warn",
  resolve: {
    // The `browser` export condition gives the small build of the engine, and editing needs the fast one.
    alias: ["toolrank/admin", "toolrank"].map((find) => ({
      find,
      replacement: fileURLToPath(import.meta.resolve(find)),
    })),
  },
  build: {
    target: "es2023",
    // One script, so that every page still opens once the network is gone.
    chunkSizeWarningLimit: 4000,
    modulePreload: false,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
    rolldownOptions: {
      checks: { pluginTimings: false },
      // "use client" is for server components, which the console has none of.
      onLog: (level, log, report) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : report(level, log)),
    },
  },
  plugins: [
    {
      name: "content-security-policy",
      apply: "build",
      transformIndexHtml: (html) =>
        html.replace(
          "<title>",
          `<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}" />\n    <title>`,
        ),
    },
  ],
});
