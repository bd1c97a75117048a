// One suite, through every framework, counting what really runs.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { alias } from "toolrank";
import { ada, bob, call, createWorld, PIXEL, script } from "./world.js";
import { driversOf, FRAMEWORKS } from "./drivers/index.js";

const PAY = call("bank__pay", { amount: 4321 });
const PAID = [["pay", { amount: 4321 }]];
const REFUND = call("refund", { amount: "9" });

function scenarios(driver) {
  async function open(t, guardOptions) {
    const world = await createWorld(t, guardOptions);
    const go = async (act, steps, others) => {
      const record = script(steps);
      const result = await act({ record, own: world.own, options: world.options(others) });
      return { ...result, ...record, id: result.paused[0]?.approvalId };
    };
    return Object.assign(world, {
      start: (steps, others) => go(driver.start, steps, others),
      resume: ({ saved }, others, steps = []) =>
        go((setting) => driver.resume(saved, setting), steps, others),
      claim: ({ saved }, steps = []) => go((setting) => driver.claimApproval(saved, setting), steps),
      edit: async ({ saved }, from, to) => {
        const edited = await driver.edit(saved, from, to);
        assert.notDeepEqual(edited, await driver.edit(saved, from, from));
        return { saved: edited };
      },
      approve: (id, more) => world.guard.approve(id, { by: "ada", ...more }),
    });
  }
  const scenario = (name, body, guardOptions) =>
    test(name, async (t) => body(await open(t, guardOptions), t));

  scenario("allowed tools run, and the model reads their results", async (w) => {
    const { told, paused } = await w.start([
      [call("bank__balance", { amount: 1 })],
      [call("clock", {}, "call_1")],
    ]);
    assert.deepEqual(w.ran, [
      ["balance", { amount: 1 }],
      ["clock", {}],
    ]);
    assert.match(told, /balance done.*clock done/);
    assert.deepEqual(paused, []);
    const calls = (await w.guard.activity()).filter(({ type }) => type === "call");
    assert.deepEqual(
      calls.map(({ tool, outcome }) => [tool, outcome]),
      [
        ["clock", "run"],
        ["balance", "run"],
      ],
    );
  });

  scenario("blocked and undeclared tools are not shown, not run and not named", async (w) => {
    const { shown, told } = await w.start([[call("nothing")]]);
    const remote = ["balance", "pay", "locked", "broken", "chart", "a-b", "a.b"].map((name) =>
      alias({ connector: "bank", name }),
    );
    assert.deepEqual(shown[0], ["clock", "refund", "crash", ...remote]);
    assert.doesNotMatch(told, /erase|stray/);
    for (const [name, args] of [["bank__erase"], ["stray", { secret: "x" }], ["stray", {}]]) {
      const hidden = await w.start([[call(name, args)]]);
      assert.equal(hidden.told.replaceAll(name, "nothing"), told);
    }
    assert.deepEqual(w.ran, []);
  });

  scenario("names that a framework would merge stay apart", async (w) => {
    await w.start(["a-b", "a.b"].map((name) => [call(alias({ connector: "bank", name }), {}, name)]));
    assert.deepEqual(w.ran, [
      ["a-b", {}],
      ["a.b", {}],
    ]);
  });

  scenario("a tool blocked mid-conversation is refused at once, and gone at the next step", async (w) => {
    const { shown, told } = await w.start([
      () => {
        w.rules({ balance: "block", clock: "block" });
        return [call("bank__balance"), call("clock", {}, "call_1")];
      },
    ]);
    assert.deepEqual(w.ran, []);
    assert.match(told, /not available.*not available/);
    assert.deepEqual(
      shown[0].filter((name) => !shown[1].includes(name)),
      ["clock", "bank__balance"],
    );
  });

  scenario("with nothing permitted, the model gets no tools", async (w) => {
    const { shown } = await w.start([[call("bank__balance")]], { identity: undefined });
    assert.deepEqual([shown, w.ran], [[[], []], []]);
  });

  scenario("a failing policy source runs nothing external, approved or not", async (w) => {
    const first = await w.start([[PAY]]);
    await w.approve(first.id);
    w.policy = undefined;
    await w.resume(first);
    const { shown } = await w.start([[call("bank__balance")]]);
    assert.deepEqual([shown[0], w.ran], [["refund", "crash"], []]);
  });

  scenario("an approved call runs once, however often it is replayed", async (w) => {
    const first = await w.start([[PAY]]);
    assert.deepEqual(first.paused, [{ approvalId: first.id, toolName: "bank__pay", args: PAY.args }]);
    assert.deepEqual(w.ran, []);
    await w.approve(first.id);
    const second = await w.resume(first);
    assert.deepEqual(second.paused, []);
    assert.match(second.told, /pay done/);
    assert.match((await w.resume(first)).told, /has been used/);
    w.rules({ pay: "allow" });
    await w.claim(first);
    assert.deepEqual(w.ran, PAID);
  });

  scenario("of resumes that race, one runs", async (w) => {
    const first = await w.start([[PAY]]);
    await w.approve(first.id);
    await Promise.all([w.resume(first), w.resume(first), w.claim(first)]);
    assert.deepEqual(w.ran, PAID);
  });

  scenario("a rejection stands, even after the rule is relaxed", async (w) => {
    const first = await w.start([[PAY]]);
    await w.guard.reject(first.id, { by: "ada" });
    assert.match((await w.resume(first)).told, /rejected/);
    w.rules({ pay: "allow" });
    assert.match((await w.resume(first)).told, /rejected/);
    await w.claim(first);
    assert.deepEqual(w.ran, []);
  });

  scenario("a rejection stands when the definition changes, or the guard has forgotten it", async (w, t) => {
    for (const others of [[], [call("clock", {}, "beside")]]) {
      w.rules();
      const first = await w.start([[PAY, ...others]]);
      await w.guard.reject(first.id, { by: "ada" });
      w.rules({ pay: "allow" });
      w.listed.find(({ name }) => name === "pay").description += ", and more";
      await w.resume(first);
      const restarted = await open(t);
      restarted.rules({ pay: "allow" });
      assert.match((await restarted.resume(first)).told, /no such approval/);
      assert.deepEqual([w.ran.filter(([name]) => name === "pay"), restarted.ran], [[], []]);
    }
  });

  scenario("a yes in the framework's own form is no answer", async (w) => {
    const first = await w.start([[PAY]]);
    await w.claim(first);
    await w.resume(first);
    w.rules({ pay: "allow" });
    await w.claim(first);
    assert.deepEqual(w.ran, []);
    assert.deepEqual(
      (await w.guard.pending()).map(({ id }) => id),
      [first.id],
    );
  });

  scenario("a tool blocked during the pause stays blocked", async (w) => {
    w.rules({ clock: "approval" });
    const first = await w.start([[PAY, call("clock", {}, "call_1")]]);
    for (const { approvalId } of first.paused) await w.approve(approvalId);
    w.rules({ pay: "block", clock: "block" });
    const { told, shown } = await w.resume(first);
    assert.match(told, /not available.*not available/);
    assert.ok(!shown[0].includes("bank__pay") && !shown[0].includes("clock"));
    assert.deepEqual(w.ran, []);
  });

  scenario("changed arguments, another tool and a changed definition run nothing", async (w) => {
    w.rules({ chart: "approval" });
    const first = await w.start([[call("bank__pay", { to: "alice" })]]);
    await w.approve(first.id);
    // A framework that notices the edit may throw.
    await w.claim(await w.edit(first, "alice", "mallory")).catch(() => {});
    await w.claim(await w.edit(first, "bank__pay", "bank__chart")).catch(() => {});
    const pay = w.listed.find(({ name }) => name === "pay");
    pay.description = "Pays twice";
    await w.resume(first);
    assert.deepEqual(w.ran, []);
    pay.description = "About pay";
    await w.resume(first);
    assert.deepEqual(w.ran, [["pay", { to: "alice" }]]);
  });

  scenario("the identity on resume is the host's: not another person's, and not a stale one", async (w) => {
    const first = await w.start([[PAY]]);
    await w.approve(first.id);
    await w.resume(first, { identity: bob });
    await w.resume(first, { identity: { ...ada, roles: [] } });
    await w.resume(first, { guard: w.guard.forInstallation("other") });
    assert.deepEqual(w.ran, []);
    await w.resume(first);
    assert.deepEqual(w.ran, PAID);
  });

  scenario("an approval for a call that this guard never paused runs nothing", async (w, t) => {
    const elsewhere = await open(t);
    const first = await elsewhere.start([[PAY]]);
    await elsewhere.approve(first.id);
    await w.claim(first);
    await w.claim(first);
    assert.deepEqual(w.ran, []);
  });

  scenario("of two parallel pauses, answering one runs only that one", async (w) => {
    const calls = [
      call("bank__pay", { amount: 1 }, "a"),
      call("bank__pay", { amount: 2 }, "b"),
      call("clock", {}, "c"),
    ];
    const first = await w.start([calls]);
    const idOf = (amount) => first.paused.find(({ args }) => args.amount === amount).approvalId;
    await w.approve(idOf(2));
    const second = await w.resume(first);
    assert.deepEqual(w.ran, [
      ["clock", {}],
      ["pay", { amount: 2 }],
    ]);
    if (driver.endsPauses) return assert.match(second.told, /none is recorded/);
    assert.deepEqual(
      second.paused.map(({ approvalId }) => approvalId),
      [idOf(1)],
    );
    await w.approve(idOf(1));
    const third = await w.resume(second);
    assert.deepEqual(w.ran.slice(2), [["pay", { amount: 1 }]]);
    assert.equal(third.told.match(/done/g).length, 3);
    assert.deepEqual(third.paused, []);
  });

  scenario("a reused call id neither borrows an answer nor inherits one", async (w) => {
    const [first, second] = [await w.start([[PAY]]), await w.start([[PAY]])];
    assert.notEqual(first.id, second.id);
    await w.approve(second.id);
    await w.resume(first);
    assert.deepEqual(w.ran, []);
    await w.guard.reject(first.id, { by: "ada" });
    const again = await w.resume(second, {}, [[driver.needsUniqueIds ? { ...PAY, id: "call_1" } : PAY]]);
    assert.deepEqual([w.ran, again.paused.length], [PAID, 1]);
    await w.approve(again.id);
    await w.resume(again);
    w.rules({ pay: "allow" });
    await w.start([[PAY]]);
    assert.deepEqual(w.ran, [...PAID, ...PAID, ...PAID]);
  });

  scenario("the person approves the arguments as the schema leaves them, and those run", async (w) => {
    const first = await w.start([[REFUND]]);
    assert.deepEqual(first.paused[0].args, { amount: 900 });
    assert.deepEqual((await w.guard.pending())[0].args, { amount: 900 });
    await w.approve(first.id);
    await w.resume(first);
    assert.deepEqual(w.ran, [["refund", { amount: 900 }]]);
  });

  scenario("arguments that do not fit the schema trouble nobody", async (w) => {
    const { paused, shown } = await w.start([[call("refund", { amount: "many" })]]);
    assert.deepEqual([paused, shown.length, w.ran, await w.guard.pending()], [[], 2, [], []]);
  });

  scenario('"Always allow" holds once the guard has it', async (w) => {
    await w.approve((await w.start([[REFUND]])).id, { remember: true });
    assert.deepEqual((await w.start([[REFUND]])).paused, []);
    assert.equal(w.ran.length, 1);
  });

  scenario("an unattended run is refused instead of waiting", async (w) => {
    const steps = [[PAY, { ...REFUND, id: "b" }, call("clock", {}, "c")]];
    const { paused, told } = await w.start(steps, { unattended: true });
    assert.match(told, /nobody attends.*nobody attends/);
    assert.deepEqual([paused, w.ran, await w.guard.pending()], [[], [["clock", {}]], []]);
  });

  scenario("errors and images pass through to the model", async (w) => {
    const { told } = await w.start(
      ["bank__locked", "bank__broken", "crash", "bank__chart"].map((name) => [call(name, {}, name)]),
    );
    assert.match(told, /"403: account 7 is not yours".*The ledger is offline.*The disk is full.*image/);
    assert.ok(told.includes(PIXEL));
  });

  scenario("a misspelt option and a clash of names are refused", async (w) => {
    await assert.rejects(w.start([], { unatended: true }), /\/unatended: Unknown option/);
    w.own[0].name = "bank__balance";
    await assert.rejects(w.start([]), /"bank__balance" has the name of an MCP tool/);
  });
}

for (const framework of FRAMEWORKS) {
  for (const [name, driver] of Object.entries(await driversOf(framework)))
    describe(name, () => scenarios(driver));
}
