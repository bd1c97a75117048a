// A subagent is under the same guard as its parent.
import assert from "node:assert/strict";
import { call } from "../world.js";

export function subagentScenarios(scenario, { delegation, isServer }) {
  if (isServer) return;
  const delegate = call(delegation.name, delegation.args, "delegate");

  scenario("nested: a subagent is not shown a hidden tool, and cannot run one", async (w) => {
    const hidden = [call("bank__erase", {}, "a"), call("stray", { secret: "x" }, "b")];
    const { child } = await w.start([[delegate]], {
      child: [[call("clock")], ...hidden.map((one) => [one])],
    });
    assert.ok(child.shown[0].includes("bank__pay"));
    assert.doesNotMatch(child.shown.join(), /erase|stray/);
    assert.deepEqual(w.ran, [["clock", {}]]);
    assert.deepEqual(await w.calls(), [
      `${delegation.name} run`,
      "clock run",
      "erase blocked",
      "stray blocked",
    ]);
  });

  scenario("nested: the subagent of an unattended run is refused instead of waiting", async (w) => {
    const { paused, child } = await w.start([[delegate]], { child: [[call("bank__pay")]], unattended: true });
    assert.match(child.told, /nobody attends/);
    assert.deepEqual([paused, w.ran, await w.guard.pending()], [[], [], []]);
  });

  scenario("nested: a subagent's call waits for its approval, and then runs once", async (w) => {
    const first = await w.start([[delegate]], { child: [[call("bank__pay", { amount: 7 })]] });
    assert.deepEqual(w.ran, []);
    if (delegation.cannotPause) return assert.match(first.child.told, /nobody attends/);
    assert.deepEqual(first.paused, [{ approvalId: first.id, toolName: "bank__pay", args: { amount: 7 } }]);
    await w.claim(first, { child: [] });
    assert.deepEqual(w.ran, []);
    await w.approve(first.id);
    const second = await w.resume(first, { child: [] });
    assert.match(second.child.told, /pay done/);
    await w.resume(first, { child: [] });
    assert.deepEqual([second.paused, w.ran], [[], [["pay", { amount: 7 }]]]);
  });
}
