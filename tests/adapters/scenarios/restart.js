import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { createAdmin } from "toolrank/admin";
import { fileStore } from "toolrank/files";
import { SHORT_LIVED } from "../../support/command.js";
import { root } from "../../support/markdown.js";
import { scratch } from "../../support/scratch.js";
import { builtins, call, createWorld, policyWith, script } from "../world.js";

/** Pauses two calls, answers them in the admin API, and resumes them in this many new processes at once. */
export async function resumeElsewhere(t, { framework, name, driver, rivals }) {
  const folder = scratch();
  writeFileSync(join(folder, "policy.json"), JSON.stringify(policyWith()));
  const store = fileStore(join(folder, "policy.json"));
  const world = await createWorld(t, { store, loadPolicy: undefined, timeoutMs: 60_000 });
  const record = script([[1, 2].map((amount) => call("bank__pay", { amount }, `call_${amount}`))]);
  const { saved } = await driver.start({ record, own: world.own, options: world.options() });
  writeFileSync(join(folder, "saved"), saved);

  const admin = createAdmin({
    store,
    builtins,
    authenticate: () => ({ id: "root", installation: "default" }),
  });
  for (const { id: approvalId, args } of await world.guard.pending()) {
    const url = `http://localhost/api/approvals/${approvalId}/${args.amount === 1 ? "approve" : "reject"}`;
    const headers = { authorization: "Bearer test", "content-type": "application/json" };
    assert.equal((await admin(new Request(url, { method: "POST", headers, body: "{}" }))).status, 200);
  }
  // Where the model repeats a call, each repeat of an allowed one is a new call.
  if (!driver.repeats)
    writeFileSync(join(folder, "policy.json"), JSON.stringify(policyWith({ pay: "allow" })));

  const resumes = await Promise.all(
    Array.from({ length: rivals }, () =>
      promisify(execFile)(
        process.execPath,
        [...SHORT_LIVED, "tests/adapters/resume.js", framework, name, folder],
        {
          cwd: root,
          timeout: 240_000,
        },
      ),
    ),
  );
  await world.guard.flush();
  assert.deepEqual(
    [...world.ran, ...resumes.flatMap(({ stdout }) => JSON.parse(stdout))],
    [["pay", { amount: 1 }]],
  );
}
