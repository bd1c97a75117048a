import { Agent, RunState } from "@openai/agents";
import { applyAnswers, pausedCalls, withGuard } from "toolrank/openai-agents";
import { call, createWorld, script } from "./world.js";
import { modelOf, toolsOf } from "./drivers/openai.js";

export const PAY = call("bank__pay", { amount: 1 });

/** A world with a scripted model. `plain` makes an agent, and `agent` a guarded one. */
export async function open(t, steps, guardOptions) {
  const world = await createWorld(t, guardOptions);
  world.record = script(steps);
  world.plain = (more) =>
    new Agent({ name: "Clerk", model: modelOf(world.record), tools: toolsOf(world.own), ...more });
  world.agent = (more) => withGuard(world.plain(more), world.options());
  world.approve = (result) => world.guard.approve(pausedCalls(result)[0].approvalId, { by: "ada" });
  world.ownShown = () => world.record.shown.at(-1).filter((name) => !name.includes("bank"));
  return world;
}

/** A run's state after it was saved as text, with the guard's answers applied. */
export const restore = async (agent, { state }) =>
  applyAnswers(await RunState.fromString(agent, state.toString()));
