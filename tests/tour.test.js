import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { root } from "./support/markdown.js";
import { scratch } from "./support/scratch.js";

test("the tour shows who gets what and why, makes real calls, and cleans up", async () => {
  const folder = scratch();
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [join(root, "examples/tour.js")], {
    cwd: folder,
    env: { ...process.env, TMPDIR: folder },
    timeout: 120_000,
  });
  assert.equal(stderr, "");
  assert.deepEqual(readdirSync(folder), []);
  for (const line of stdout.split("\n")) assert.ok(line.length <= 80 && !/\p{Cc}/u.test(line), line);

  const cells = (tool) => [
    ...new RegExp(`^ +${tool} +(.*)$`, "m").exec(stdout)[1].matchAll(/(\w+) (\(\w\))/g),
  ];
  const decisions = (tool) => cells(tool).map((cell) => cell[1]);
  assert.deepEqual(decisions("read_text_file"), ["allow", "allow", "allow"]);
  assert.deepEqual(decisions("write_file"), ["approval", "hidden", "approval"]);
  assert.deepEqual(decisions("move_file"), ["hidden", "hidden", "hidden"]);
  assert.deepEqual(decisions("search_nodes"), ["allow", "hidden", "allow"]);
  assert.ok(stdout.includes(`${cells("read_text_file")[1][2]} Allowed: this person has a grant`));

  assert.match(stdout, /read_text_file \{.*\n +ran +Ship on Friday\./);
  assert.match(stdout, /write_file \{.*\n +paused .*\n +approved .*\n +ran +Successfully.*\n +refused /);
  assert.match(stdout, /move_file \{.*\n +refused +This tool is not available\./);
  assert.match(stdout, /On disk now: plan\.txt, which says "Ship on Monday\."/);

  assert.match(stdout, /write_file \{"path":"…\/drafts\/idea.txt".*\n +ran +Successfully/);
  assert.match(stdout, /write_file \{"path":"…\/drafts\/\.\.\/plan.txt".*\n +refused [^]*?drafts folder/);
  assert.match(stdout, /On disk now: drafts\/idea\.txt\. plan\.txt still says "Ship on Monday\."/);

  const sends = [...stdout.matchAll(/send \{"to":"(\w+)@.*\n +(\w+)/g)].map(
    ([, to, step]) => `${to} ${step}`,
  );
  assert.deepEqual(sends, ["eve ran", "eve paused", "bo ran"]);
  assert.match(stdout, /paused [^]*?mail\/read[^]*?eve@example\.net/);
  assert.match(stdout, /The mail server sent to: eve@example\.net, bo@example\.org\n/);
});
