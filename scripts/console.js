// Builds the console and serves it standalone, on loopback. `npm run console -- --port 5000` picks the port.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { fail, root } from "./shell.js";

const { values } = parseArgs({ options: { port: { type: "string" } } });
const port = Number(values.port ?? 4701);
if (!Number.isInteger(port) || port < 0 || port > 65_535) fail("Give --port a number from 0 to 65535.");

await import("./build.js");
const { preview } = await import("vite");
// A browser keeps its data per port, so moving to another one would seem to lose the draft.
const server = await preview({
  root: join(root, "www"),
  preview: { host: "127.0.0.1", port, strictPort: true },
}).catch((error) => fail(`${error.message}. Choose another with: npm run console -- --port ${port + 1}`));
console.log(`The console is at ${server.resolvedUrls?.local[0]} (Ctrl+C stops it)`);
