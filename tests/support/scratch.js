import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const folders = [];

process.on("exit", () => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

/** A new, empty folder. It is removed last of all, once no test's process or timer can still write to it. */
export function scratch() {
  folders.push(realpathSync(mkdtempSync(join(tmpdir(), "toolrank-test-"))));
  return folders.at(-1);
}
