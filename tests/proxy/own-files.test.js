// No argument, variable or root hands a server the policy, its state or the proxy's other files.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { fileStore } from "toolrank/files";
import { createProxy } from "toolrank/proxy";
import { serverOffering } from "../support/servers.js";
import { sized } from "../support/size.js";
import { until } from "../support/until.js";
import { KINDS, Site, textOf } from "./setup.js";

const given = (...args) => serverOffering("a", ...args);
const leftOut = (log) => [...log.matchAll(/(\w+): Left out, since its .* gives it/g)].map(([, id]) => id);
const PRINT = ["--user", "ada", "--print-config"];

describe("a server's settings", { concurrency: 2 }, () => {
  test("every spelling of a guarded place leaves the server out, and no other setting does", async (t) => {
    const site = new Site(t);
    site.write("floors/floor.json", { version: 1 });
    site.write("shared/plan.txt", "");
    symlinkSync(site.folder, site.path("shared/up"));
    const refused = {
      written: given(site.folder),
      top: given("/"),
      file: given(site.path("policy.json")),
      servers: given("mcp.json"),
      url: given(pathToFileURL(site.path("my data")).href),
      urlOption: given(`--root=${pathToFileURL(site.path("my data"))}`),
      database: given(`sqlite://${site.path("my data/state/state.db")}`),
      link: given("shared/up"),
      state: given(site.path("my data")),
      inState: given("--db", site.path("my data/state/state.db")),
      floor: given("--root=floors"),
      tokens: given("--root=~"),
      mount: given("-v", `${site.folder}:/projects`),
      script: { command: "sh", args: ["-c", `serve "${site.path("my data")}" --quiet`] },
      variable: { ...given(), env: { ROOTS: `/nowhere,${site.folder}` } },
    };
    const kept = {
      sibling: given(
        "shared",
        site.path("my"),
        site.path("policy.json.old"),
        "https://example.com/",
        "a / b",
      ),
      urls: given("redis://:password@cache:6379", "--login=https://example.com/in?next=/"),
      ordinary: { ...given(), env: { HOME: site.folder, TMPDIR: site.folder, EMPTY: "" } },
    };
    site.configure({ ...refused, ...kept });
    const args = site.proxyArgs(...PRINT, "--state", "my data/state", "--floor", "floors/floor.json");
    const { stdout, stderr } = await site.run(args, { HOME: site.path("home"), TOOLRANK_HOME: "" });
    assert.deepEqual(leftOut(stderr), Object.keys(refused));
    assert.match(stderr, /variable: .* its variable ROOTS gives it \S+policy\.json/);
    assert.ok(JSON.parse(stdout).mcpServers.toolrank.args.includes(site.path("my data/state")));
  });

  test("the folder of a link to the policy counts as the policy's", async (t) => {
    const site = new Site(t);
    site.write("shared/plan.txt", "");
    symlinkSync(site.folder, site.path("shared/up"));
    site.configure({ files: given("shared"), other: given() });
    const args = ["proxy", "--policy", "shared/up/policy.json", "--servers", "mcp.json", ...PRINT];
    assert.deepEqual(leftOut((await site.run(args)).stderr), ["files"]);
  });

  test("the issuer's keys are guarded, and a reload is checked too", async (t) => {
    const site = new Site(t);
    await site.configure({ one: given(), two: given() }).serve("--jwks", "keys.json");
    const peer = await site.http("v2");
    assert.deepEqual(await peer.names(), ["one__a", "two__a"]);
    site.write("mcp.json", { mcpServers: { one: given(), two: given("keys.json") } });
    await site.logged(/read again/);
    assert.deepEqual([await peer.names(), leftOut(site.log)], [["one__a"], ["two"]]);
  });

  test("createProxy guards its store's files", async (t) => {
    const site = new Site(t);
    site.configure({ policy: given("policy.json"), state: given("data"), other: given() });
    const store = fileStore(site.path("policy.json"), { state: site.path("data/state") });
    const log = (line) => (site.log += `${line}\n`);
    await createProxy({ store, servers: site.path("mcp.json"), authenticate: () => undefined, log }).close();
    await store.close();
    assert.deepEqual(leftOut(site.log), ["policy", "state"]);
  });
});

describe("a client's roots", { concurrency: 2 }, () => {
  for (const kind of sized(["v2", "modern"], KINDS)) {
    test(`those of the ${kind} client never open the policy, or the server's own folders instead`, async (t) => {
      const site = new Site(t);
      for (const file of ["own/note.txt", "project/plan.txt", "data/note.txt"]) site.write(file, "text");
      symlinkSync(site.folder, site.path("link"));
      site.configure({ files: site.reference("filesystem", ["own"]), plain: given() });
      let folders = [".", "data", "link", "project"];
      const roots = () => folders.map((folder) => pathToFileURL(site.path(folder)).href);
      const peer = await site.stdio(kind, { roots, flags: ["--state", "data/state"] });
      const read = async (file) =>
        textOf(await peer.call("files__read_text_file", { path: site.path(file) }));
      async function open(...others) {
        folders = others;
        if (kind !== "modern") await peer.client.sendRootsListChanged();
      }

      for (const file of ["policy.json", "data/note.txt", "own/note.txt"]) {
        assert.match(await read(file), /Access denied/);
      }
      assert.equal(await read("project/plan.txt"), "text");
      await site.logged(/files: It is not given the client's root \S+, which holds \S+policy\.json/);

      await open(".");
      for (const file of ["policy.json", "project/plan.txt", "own/note.txt"]) {
        assert.match(await read(file), /not carried out.*open another folder/);
      }
      assert.ok((await peer.names()).includes("plain__a"));
      await open("project");
      await until(async () => (await read("project/plan.txt")) === "text");
    });
  }

  test("a server that asks during its call gets no more", async (t) => {
    const site = new Site(t);
    site.configure({ one: site.scripted("one", { MODE: "modern" }) });
    const [whole, project] = [".", "project"].map((folder) => pathToFileURL(site.path(folder)).href);
    let roots = [whole, project];
    const peer = await site.stdio("v2", { roots: () => roots });
    assert.deepEqual(JSON.parse(textOf(await peer.call("one__roots"))), [{ uri: project }]);
    roots = [whole];
    assert.match(textOf(await peer.call("one__roots")), /open another folder/);
    assert.equal(textOf(await peer.call("one__echo")), "{}");
  });
});
