import { generateText, isStepCount } from "ai";
import { pausedCalls, withGuard } from "toolrank/ai";
import { call, createWorld, script } from "./world.js";
import { modelOf, responses, toolsOf } from "./drivers/ai.js";

export const go = [{ role: "user", content: "Go" }];
export const PAY = call("bank__pay", { amount: 1 });

/** A world whose `run` gives one script to a guarded `generateText`. */
export async function open(t, guardOptions) {
  const world = await createWorld(t, guardOptions);
  world.settings = (record, more) => ({
    model: modelOf(record),
    tools: toolsOf(world.own),
    stopWhen: isStepCount(9),
    messages: go,
    ...more,
  });
  world.run = async (steps, more, options, overrides) => {
    const record = script(steps);
    const settings = world.settings(record, more);
    const result = await generateText({
      ...(await withGuard(settings, world.options(options))),
      ...overrides,
    });
    return {
      ...record,
      result,
      paused: pausedCalls(result),
      messages: [...settings.messages, ...result.responseMessages],
    };
  };
  return world;
}

/** The messages of a run, followed by a yes or no to each of its requests. */
export const answered = ({ messages }, approved) => ({
  messages: [...messages, responses(messages, approved)],
});
