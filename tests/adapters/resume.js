// Resumes a saved conversation in a process of its own, and prints what ran there.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileStore } from "toolrank/files";
import { createWorld, script } from "./world.js";
import { driversOf } from "./drivers/index.js";

const [framework, name, folder] = process.argv.slice(2);
const world = await createWorld(undefined, {
  store: fileStore(join(folder, "policy.json")),
  loadPolicy: undefined,
  timeoutMs: 60_000,
});
const driver = (await driversOf(framework))[name];
await driver.resume(readFileSync(join(folder, "saved")), {
  record: script([]),
  own: world.own,
  options: world.options(),
});
await world.guard.flush();
console.log(JSON.stringify(world.ran));
