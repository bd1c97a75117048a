import type { ModelMessage, Tool, ToolSet } from "ai";
import { type AdapterOptions, checkOptions } from "../options.js";
import { Toolbox } from "../toolbox.js";
import { Approvals, awaken, type Question, type ToolApproval } from "./approval.js";
import { builtinOf, guardedTool, remoteTool } from "./tools.js";

export interface AiOptions extends AdapterOptions {
  /**
   * The id of the authenticated person who sent these messages. The approval responses in them are
   * then recorded as that person's answers. Without it, only `guard.approve` lets a call run.
   */
  readonly answeredBy?: string | undefined;
}

interface Step {
  readonly activeTools?: readonly string[] | undefined;
}

/** The settings that the guard reads or replaces. */
interface Settings extends Step {
  readonly tools?: ToolSet | undefined;
  readonly toolApproval?: ToolApproval | undefined;
  readonly prompt?: string | ModelMessage[] | undefined;
  readonly messages?: ModelMessage[] | undefined;
  readonly prepareStep?: ((step: unknown) => PromiseLike<Step | undefined> | Step | undefined) | undefined;
  readonly prepareCall?:
    ((call: Settings) => PromiseLike<Settings | undefined> | Settings | undefined) | undefined;
}

/**
 * Guards the settings of `generateText`, `streamText` or a `ToolLoopAgent`, and adds the person's
 * MCP tools. Call it for each run.
 * @throws {InputError} if an option is not valid.
 * @throws {ApprovalError} if `answeredBy` may not answer.
 */
export async function withGuard<const Given extends object>(
  settings: Given,
  options: AiOptions,
): Promise<Given> {
  const { answeredBy, ...others } = options ?? {};
  const shared = checkOptions(others as AdapterOptions);
  const given: Settings = settings;
  const guarded = await guardRun(given, shared, answeredBy);
  if (given.prompt !== undefined || given.messages !== undefined) return guarded as Given;

  // These are an agent's settings. Each of its calls starts again from the host's own.
  const { tools, toolApproval, prepareStep } = given;
  const prepareCall = async (call: Settings): Promise<Settings> => {
    const own = { ...call, tools, toolApproval, prepareStep };
    return guardRun((await given.prepareCall?.(own)) ?? own, shared, answeredBy);
  };
  return { ...guarded, prepareCall } as Given;
}

async function guardRun(
  settings: Settings,
  options: AdapterOptions,
  answeredBy: string | undefined,
): Promise<Settings> {
  const toolbox = new Toolbox(options);
  const own = Object.entries(settings.tools ?? {}).map(([name, tool]) => ({
    tool,
    builtin: builtinOf(name, tool),
  }));
  const builtins = own.map(({ builtin }) => builtin);
  const approvals = new Approvals(toolbox, new Map(builtins.map((builtin) => [builtin.name, builtin])));

  // Blocked tools are left out altogether, so no override of `activeTools` can bring one back.
  const first = await toolbox.show(builtins);
  // Without a prototype, any name is safe as a key, and a thousand keys are added several times faster.
  const tools = Object.create(null) as Record<string, Tool>;
  for (const { builtin, tool } of own) {
    if (first.builtins.has(builtin)) tools[builtin.name] = guardedTool(toolbox, builtin, tool);
  }
  for (const [name, tool] of first.remote) tools[name] = remoteTool(toolbox, name, tool);
  const names = Object.keys(tools);

  const key = Array.isArray(settings.prompt) ? "prompt" : "messages";
  const history = settings[key];
  if (Array.isArray(history) && answeredBy !== undefined)
    await approvals.record(history, options.guard, answeredBy);

  return {
    ...settings,
    ...(Array.isArray(history) && { [key]: awaken(history) }),
    tools,
    toolApproval: (question: Question) => approvals.decide(question, settings.toolApproval),
    async prepareStep(step) {
      const prepared = await settings.prepareStep?.(step);
      const now = await toolbox.show(builtins);
      const shownBuiltins = new Set([...now.builtins].map(({ name }) => name));
      const isShown = (name: string): boolean => now.remote.has(name) || shownBuiltins.has(name);
      const active = prepared?.activeTools ?? settings.activeTools ?? names;
      // The SDK's time for a list of active tools grows with its square, so give one only if needed.
      return active.every(isShown) ? prepared : { ...prepared, activeTools: active.filter(isShown) };
    },
  };
}
