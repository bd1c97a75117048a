// Installs and builds whatever is missing or out of date. It does nothing the second time.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { buildConsole } from "./build-console.js";
import { installPackages, root } from "./shell.js";

// npm runs `preprepare` in a clone that it has just installed, as for a git URL. `prepare` would do too,
// but npm warns about that script to everyone who installs the tarball.
const installing =
  process.env.npm_lifecycle_event === "preprepare" && existsSync(join(root, "node_modules/esbuild"));
if (!installing) await installPackages(".");
// These are imported late, since they need the packages.
const { buildEngine } = await import("./build-engine.js");
await buildEngine();
const { buildPackage } = await import("./build-package.js");
await buildPackage();
await buildConsole();
