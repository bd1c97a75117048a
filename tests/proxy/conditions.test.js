import assert from "node:assert/strict";
import { test } from "node:test";
import { Webhook } from "standardwebhooks";
import { until } from "../support/until.js";
import { idIn, listen, rule, Site, textOf, YES } from "./setup.js";

const target = (tool) => ({ connector: "one", tool });
const small = [{ arg: "/amount", min: 0, max: 500 }];

test("a condition's refusal helps the model, and its prompt says why, to those who may answer", async (t) => {
  const site = new Site(t);
  const conditions = [
    { id: "cap", target: target("drop"), decision: "block", unless: small, message: "Stay within 500." },
    { id: "ask", target: target("echo"), decision: "approval", unless: small },
    { id: "four-eyes", target: target("write"), decision: "approval", unless: small, approvers: "others" },
  ];
  site.configure({ one: site.scripted("one") }).setRules([], { conditions });
  const messages = [];
  const peer = await site.stdio("modern", { onPrompt: ({ message }) => (messages.push(message), YES) });
  for (const name of ["drop", "echo", "write"])
    assert.ok(!(await peer.call(`one__${name}`, { amount: 5 })).isError);
  assert.match(textOf(await peer.call("one__drop", { amount: 900 })), /Stay within 500/);
  assert.ok(!(await peer.call("one__echo", { amount: 900 })).isError);
  assert.match(messages[0], /"why": \[\s+".*amount/);

  const waiting = await peer.call("one__write", { amount: 900 });
  assert.match(textOf(waiting), /another person/);
  await site.approvals("approve", idIn(waiting), "--by", "mia");
  assert.ok(!(await peer.call("one__write", { amount: 900 })).isError);
  assert.equal(messages.length, 1);
});

test("a person's history and budget last across proxies", async (t) => {
  const site = new Site(t);
  site.configure({ one: site.scripted("one") }).setRules([], {
    labels: [{ id: "untrusted", targets: [target("echo")] }],
    conditions: [
      { id: "no-leaks", target: target("write"), decision: "block", unless: [{ notAfter: "untrusted" }] },
    ],
    budgets: [
      { id: "rate", target: target("drop"), decision: "block", per: "person", seconds: 3600, max: 1 },
    ],
  });
  const refused = async (peer, names) => {
    const results = [];
    for (const name of names) results.push((await peer.call(`one__${name}`)).isError === true);
    return results;
  };
  assert.deepEqual(await refused(await site.stdio("v1"), ["write", "drop", "echo"]), [false, false, false]);
  assert.deepEqual(await refused(await site.stdio("modern"), ["write", "drop"]), [true, true]);
  const ben = await site.stdio("v2", { person: { id: "ben", roles: ["staff"] } });
  assert.deepEqual(await refused(ben, ["write", "drop"]), [false, false]);
});

test("the floor is read afresh, and one that cannot be read blocks everything", async (t) => {
  const site = new Site(t);
  site.write("floor.json", { version: 1 });
  await site.configure({ one: site.scripted("one") }).serve("--floor", "floor.json");
  const peer = await site.http("v1");
  assert.ok(!(await peer.call("one__echo")).isError);
  const { changes } = peer;
  site.write("floor.json", {
    version: 1,
    conditions: [{ id: "off", target: { connector: "one" }, decision: "block" }],
  });
  await assert.rejects(peer.call("one__echo"), /Unknown tool/);
  await until(() => peer.changes > changes);
  site.write("floor.json", "{");
  assert.match(textOf(await peer.call("one__echo")), /Permissions cannot be checked/);
  assert.equal((await fetch(new URL("/readyz", site.url))).status, 503);
});

test("an approval that waits is announced to the webhook, signed", async (t) => {
  const site = new Site(t);
  const secret = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;
  const received = [];
  const { origin } = await listen(site, async (request, response) => {
    received.push([(await request.toArray()).join(""), request.headers]);
    response.end();
  });
  site.configure({ one: site.scripted("one") }, [rule("one", "write", "approval")]);
  const flags = ["--webhook", origin];
  assert.match((await site.run(site.proxyArgs("--user", "ada", ...flags))).stderr, /TOOLRANK_WEBHOOK_SECRET/);
  const peer = await site.stdio("v2", { flags, env: { TOOLRANK_WEBHOOK_SECRET: secret } });
  const id = idIn(await peer.call("one__write"));
  assert.ok(JSON.stringify(new Webhook(secret).verify(...(await until(() => received[0])))).includes(id));
});
