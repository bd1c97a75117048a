// One table of scenarios, through every framework, counting what really runs.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { sized } from "../support/size.js";
import { driversOf, FRAMEWORKS } from "./drivers/index.js";
import { approvalScenarios } from "./scenarios/approvals.js";
import { callScenarios } from "./scenarios/calls.js";
import { resumeElsewhere } from "./scenarios/restart.js";
import { subagentScenarios } from "./scenarios/subagents.js";
import { toolScenarios } from "./scenarios/tools.js";
import { createWorld, script } from "./world.js";

/** A world, with the ways in which a scenario drives an agent in it. `child` is a subagent's steps. */
async function open(t, driver) {
  const world = await createWorld(t, {}, driver.prefix);
  async function go(act, steps, { child: childSteps, ...others } = {}) {
    const [record, child] = [script(steps), childSteps && script(childSteps)];
    const result = await act({ record, child, own: world.own, options: world.options(others) });
    return { ...result, ...record, child, id: result.paused[0]?.approvalId };
  }
  return Object.assign(world, {
    another: () => open(t, driver),
    start: (steps, others) => go(driver.start, steps, others),
    resume: ({ saved }, others, steps = []) => go((setting) => driver.resume(saved, setting), steps, others),
    /** The person writes again, where the framework lets them while a call waits. */
    write: ({ saved }, others) =>
      go((setting) => (driver.write ?? driver.resume).call(driver, saved, setting), [], others),
    claim: ({ saved }, others) => go((setting) => driver.claimApproval(saved, setting), [], others),
    async edit({ saved }, from, to) {
      const edited = await driver.edit(saved, from, to);
      assert.notDeepEqual(edited, await driver.edit(saved, from, from));
      return { saved: edited };
    },
    approve: (id, more) => world.guard.approve(id, { by: "ada", ...more }),
  });
}

/** The scenarios of one group, by title, each with the drivers that it applies to. */
function collect(group, drivers) {
  const scenarios = new Map();
  for (const [name, driver] of Object.entries(drivers)) {
    const add = (title, body) =>
      scenarios.set(title, [...(scenarios.get(title) ?? []), { name, driver, body }]);
    group(add, driver);
  }
  return [...scenarios];
}

// In `npm test`, a framework's drivers take turns at the scenarios. The Claude Agent SDK starts a
// large program for every query, so there it gets only every eighth scenario.
for (const framework of FRAMEWORKS) {
  const drivers = await driversOf(framework);
  const stride = sized(framework === "claude" ? 8 : 1, 1);
  describe(framework, () => {
    for (const group of [toolScenarios, approvalScenarios, callScenarios, subagentScenarios]) {
      for (const [index, [title, runs]] of collect(group, drivers).entries()) {
        if (index % stride !== 0) continue;
        for (const { name, driver, body } of sized([runs[index % runs.length]], runs))
          test(`${name}: ${title}`, async (t) => body(await open(t, driver)));
      }
    }
    for (const [name, driver] of Object.entries(drivers).slice(0, sized(1, Infinity))) {
      test(`${name}: answers given in the admin API hold in new processes`, (t) =>
        resumeElsewhere(t, { framework, name, driver, rivals: sized(1, 2) }));
    }
  });
}
