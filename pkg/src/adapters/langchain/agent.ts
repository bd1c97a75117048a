import { isGraphBubbleUp } from "@langchain/langgraph";
import type { AgentMiddleware } from "langchain";
import { InputError, invalid } from "../../errors.js";
import { type OptionsFrom, optionsReader } from "../options.js";
import { Toolbox } from "../toolbox.js";
import { failure, runCall } from "./call.js";
import { isClientTool, shownTools } from "./tools.js";

/**
 * Adds the guard's middleware to the parameters of `createAgent`. It goes last, so it sees every
 * tool and every argument as the other middleware leaves them.
 * @param options Or a function of the run's `context`, for an agent that serves many people.
 * @throws {InputError} if an option is not valid.
 */
export function withGuard<const Params extends { readonly model: unknown }, Context = unknown>(
  params: Params,
  options: OptionsFrom<[context: Context]>,
): Params {
  const { middleware = [], version } = params as {
    middleware?: readonly AgentMiddleware[];
    version?: string;
  };
  if (version === "v1") {
    const message = "With version v1, a pause repeats the other calls of its step. Use the default.";
    throw new InputError(invalid("/version", message));
  }
  const read = optionsReader(options);
  const othersSeeErrors = middleware.some(({ wrapToolCall }) => wrapToolCall !== undefined);
  const guarding: AgentMiddleware = {
    name: "toolrank",

    async wrapModelCall(request, handler) {
      const toolbox = new Toolbox(await read(request.runtime.context as Context));
      return handler({ ...request, tools: await shownTools(toolbox, request.tools) });
    },

    async wrapToolCall(request, handler) {
      const { toolCall: call, tool, state, runtime } = request;
      const toolbox = new Toolbox(await read(runtime.context as Context));
      const own = tool && isClientTool(tool) ? tool : undefined;
      const { signal, configurable } = runtime;
      const guarded = { call, own, messages: state.messages, threadId: configurable?.thread_id, signal };
      return runCall(toolbox, guarded, async (permitted) => {
        try {
          return await handler({ ...request, tool: permitted });
        } catch (error) {
          // Any `wrapToolCall` makes a tool's error fatal. Without ours, the model would be told.
          if (othersSeeErrors || signal?.aborted || isGraphBubbleUp(error as Error)) throw error;
          return failure(call, `${String(error)}\n Please fix your mistakes.`);
        }
      });
    },
  };
  return { ...params, middleware: [...middleware, guarding] };
}
