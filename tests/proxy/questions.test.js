// What a server asks of the client: roots, prompts and sampling.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { sized } from "../support/size.js";
import { until } from "../support/until.js";
import { ADA, CONNECTIONS, idIn, KINDS, rule, Site, textOf, YES } from "./setup.js";

const BEN = { ...ADA, id: "ben" };
const onSample = () => ({ role: "assistant", model: "test", content: { type: "text", text: "sampled" } });

function home(t) {
  const site = new Site(t);
  for (const file of [
    "home/private.txt",
    "home/project/plan.txt",
    "home/other/notes.txt",
    "outside/key.txt",
  ]) {
    site.write(file, file);
  }
  site.configure({ files: site.reference("filesystem", [site.path("home")]) });
  const reads = async (peer, file) =>
    !(await peer.call("files__read_text_file", { path: site.path(file) })).isError;
  return { site, reads, uri: (folder) => pathToFileURL(site.path(folder)).href };
}

describe("roots", { concurrency: 2 }, () => {
  for (const kind of sized(["v1", "modern"], KINDS)) {
    test(`the ${kind} client's roots confine a file server from the first call, and after a change`, async (t) => {
      const { site, reads, uri } = home(t);
      let folder = "home/project";
      const peer = await site.stdio(kind, { roots: () => [uri(folder)] });
      assert.deepEqual(
        [await reads(peer, "home/private.txt"), await reads(peer, "home/project/plan.txt")],
        [false, true],
      );
      folder = "home/other";
      if (kind !== "modern") await peer.client.sendRootsListChanged();
      assert.deepEqual(
        [await reads(peer, "home/project/plan.txt"), await reads(peer, "home/other/notes.txt")],
        [false, true],
      );
    });
  }

  test("a client over HTTP cannot point a server at other folders of the proxy's machine", async (t) => {
    const { site, reads, uri } = home(t);
    await site.serve();
    const peer = await site.http("v1", { roots: () => [uri("outside")] });
    assert.deepEqual(
      [await reads(peer, "outside/key.txt"), await reads(peer, "home/private.txt")],
      [false, true],
    );
  });
});

const SOME_CONNECTIONS = [
  ["stdio", "modern"],
  ["http", "v1"],
];

describe("questions", { concurrency: 2 }, () => {
  for (const [front, kind] of sized(SOME_CONNECTIONS, CONNECTIONS)) {
    test(`over ${front}, the ${kind} client answers servers of both revisions, and samples only for one that opts in`, async (t) => {
      const site = new Site(t);
      site.configure({
        old: { ...site.scripted("old"), sampling: true },
        new: { ...site.scripted("new", { MODE: "modern" }), sampling: true },
        plain: site.scripted("plain"),
      });
      if (front === "http") await site.serve();
      const messages = [];
      const peer = await site[front](kind, {
        onSample,
        onPrompt: ({ message }) => (messages.push(message), YES),
      });
      for (const id of ["old", "new"]) {
        assert.deepEqual(JSON.parse(textOf(await peer.call(`${id}__confirm`, { message: "Sure?" }))), YES);
        assert.equal(
          messages.at(-1),
          `The server "${id}" asks this. It is not a toolrank approval.\n\nSure?`,
        );
        assert.equal(textOf(await peer.call(`${id}__sample`)), "sampled");
      }
      assert.deepEqual(JSON.parse(textOf(await peer.call("plain__capabilities"))), {
        elicitation: { form: {} },
      });
      assert.ok((await peer.call("plain__sample")).isError);
    });
  }
});

test("a yes to a server's prompt approves nothing, and an approved call asks its own question once", async (t) => {
  const site = new Site(t);
  const rules = [rule("one", "write", "approval"), rule("two", "confirm", "approval")];
  await site
    .configure({ one: site.scripted("one", { MODE: "modern" }), two: site.scripted("two") }, rules)
    .serve();
  const messages = [];
  const peer = await site.http("modern", { onPrompt: ({ message }) => (messages.push(message), YES) });
  const round = (name, args, claims) =>
    peer.client.request(
      { method: "tools/call", params: { name, arguments: args, ...claims } },
      { allowInputRequired: true },
    );

  const args = { message: "This call needs your approval." };
  const { requestState, inputRequests } = await round("one__confirm", args);
  assert.deepEqual(Object.keys(inputRequests), ["server"]);
  const inputResponses = { approval: YES, server: YES };
  await assert.rejects(
    round("one__write", args, { requestState, inputResponses }),
    /no question that is still open/,
  );
  assert.deepEqual(
    JSON.parse(textOf(await round("one__confirm", args, { requestState, inputResponses }))),
    YES,
  );
  await assert.rejects(
    round("one__confirm", args, { requestState, inputResponses }),
    /no question that is still open/,
  );
  assert.ok(!site.journal("one", "call").some(({ call }) => call === "write"));

  assert.ok(!(await peer.call("two__confirm", { message: "Sure?" })).isError);
  assert.deepEqual(
    messages.map((message) => message.slice(0, 16)),
    ["This call needs ", 'The server "two"'],
  );
  idIn(await (await site.http("v1")).call("two__confirm", { message: "Sure?" }));
});

test("a tool that is blocked while its server's prompt is open does not get the answer", async (t) => {
  const site = new Site(t);
  const onPrompt = () => (site.setRules([rule("one", "confirm", "block")]), YES);
  const peer = await site
    .configure({ one: site.scripted("one", { MODE: "modern" }) })
    .stdio("v1", { onPrompt });
  await assert.rejects(peer.call("one__confirm", { message: "Sure?" }), /no longer permitted/);
  assert.equal(site.journal("one", "call").length, 1);
});

test("on a shared server a question reaches the person who called, or nobody", async (t) => {
  const site = new Site(t);
  await site.configure({ one: site.scripted("one") }).serve();
  const asked = [];
  const join = (person) => site.http("v1", { person, onPrompt: () => (asked.push(person.id), YES) });
  const [ada, ben] = [await join(ADA), await join(BEN)];
  const received = (count) => until(() => site.journal("one", "call").length >= count);

  const question = ada.call("one__gated", { file: site.path("gate") });
  await received(1);
  const confirmed = ben.call("one__confirm", { message: "Ben's secret" });
  await received(2);
  site.write("gate", "");
  assert.deepEqual(
    [textOf(await question), JSON.parse(textOf(await confirmed)), asked],
    ["passed", YES, ["ben"]],
  );

  const both = [ada, ben].map((peer) =>
    peer.call("one__confirm", { message: "Whose?", after: site.path("both") }),
  );
  await received(4);
  site.write("both", "");
  for (const result of await Promise.all(both)) assert.match(textOf(result), /Nobody can be asked/);

  // The server may still be working on a call that was given up, so its next question could be about that.
  const controller = new AbortController();
  const options = { signal: controller.signal, onprogress: () => controller.abort() };
  await assert.rejects(ada.call("one__wait", { ms: 600_000 }, options));
  await until(() => site.journal("one", "cancelled").length === 1);
  assert.match(textOf(await ben.call("one__confirm", { message: "Whose?" })), /Nobody can be asked/);
  assert.deepEqual(asked, ["ben"]);

  assert.equal(textOf(await (await site.http("v1")).call("one__capabilities")), "{}");
});
