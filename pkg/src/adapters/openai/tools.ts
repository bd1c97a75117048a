import type { FunctionTool, RunContext, Tool } from "@openai/agents-core";
import type { Outcome } from "../../guard/outcome.js";
import type { SourceTool, ToolResult } from "../../mcp/source.js";
import { onlyText, parametersOf, partsOf } from "../results.js";
import { type Builtin, builtin, type Call, refusal, type Toolbox } from "../toolbox.js";
import { foundBy, isLost, type Owner, pauseOf, rebuilding, saveFound, savePause } from "./pauses.js";
import type { Sdk } from "./sdk.js";

type AnyFunctionTool = Extract<Tool<unknown>, { type: "function" }>;
type Context = RunContext<unknown>;
type Details = NonNullable<Parameters<AnyFunctionTool["invoke"]>[2]>;

/** Makes the guarded tools of one agent. */
export class Tools {
  readonly #agent: Owner;
  readonly #sdk: Sdk;
  /** Asked at each call, since a live state holds its tools for as long as the pause lasts. */
  readonly #open: () => Promise<Toolbox>;

  constructor(agent: Owner, sdk: Sdk, open: () => Promise<Toolbox>) {
    this.#agent = agent;
    this.#sdk = sdk;
    this.#open = open;
  }

  /** Tools in a namespace, and hosted MCP servers, would otherwise share one declaration. */
  builtinOf(tool: Tool<unknown>): Builtin {
    if (tool.type === "function") {
      return builtin(this.#sdk.getFunctionToolDisplayName(tool) ?? tool.name, tool.description, true);
    }
    const label: unknown = tool.type === "hosted_tool" ? tool.providerData?.server_label : undefined;
    return builtin(typeof label === "string" ? `${tool.name}.${label}` : tool.name, undefined, false);
  }

  /** One of the host's own tools. */
  own(own: AnyFunctionTool): AnyFunctionTool {
    const tool = this.builtinOf(own);
    const prepare = (input: string): NonNullable<ReturnType<Sdk["prepareFunctionToolInput"]>> | undefined =>
      this.#sdk.prepareFunctionToolInput(own, input);

    const needsApproval: AnyFunctionTool["needsApproval"] = async (context, input, callId) => {
      const { result } = prepare(JSON.stringify(input)) ?? { result: { success: true, value: input } };
      if (!result.success) return false;
      const args: unknown = result.value;
      const pauses = await this.#pauses(await this.#open(), context, tool.name, callId, { tool, args });
      if (pauses !== undefined) return pauses;
      const asks = await own.needsApproval(context, args as never, callId);
      if (asks) savePause(context, this.#agent, callId ?? "", { toolName: tool.name, args: undefined });
      return asks;
    };

    const invoke: AnyFunctionTool["invoke"] = async (context, input, details = {}) => {
      const prepared = prepare(input);
      const invokeWith = (result: NonNullable<typeof prepared>["result"]): Promise<unknown> => {
        if (prepared) this.#sdk.setFunctionToolPreparedInput(details, { ...prepared, result });
        return own.invoke(context, input, details);
      };
      // Given the failed parse, the SDK reports it in its own way and runs nothing.
      if (prepared?.result.success === false) return invokeWith(prepared.result);
      const args: unknown = prepared ? prepared.result.value : JSON.parse(input);
      const call = { tool, args, signal: details.signal };
      const outcome = await this.#run(await this.#open(), context, details, call, (value) =>
        invokeWith({ success: true, value }),
      );
      if (outcome.status === "done") return outcome.value;
      if (own.outputSchema === undefined) return refusal(outcome);
      // Text would break the promise of the output schema, so this goes the way of a rejection.
      const error = new Error(refusal(outcome), { cause: outcome });
      if (!own.errorFunction) throw error;
      return own.errorFunction(context, error, details);
    };

    // The SDK keeps namespaces in properties that a spread would miss.
    const descriptors = Object.getOwnPropertyDescriptors({ needsApproval, invoke });
    return Object.defineProperties(
      {},
      { ...Object.getOwnPropertyDescriptors(own), ...descriptors },
    ) as AnyFunctionTool;
  }

  /** A tool search whose finds are guarded. Any other tool is returned as it is. */
  searching(tool: Tool<unknown>): Tool<unknown> {
    const search = this.#sdk.getClientToolSearchExecutor(tool);
    if (search === undefined || tool.type !== "hosted_tool") return tool;
    return this.#sdk.attachClientToolSearchExecutor({ ...tool }, async (request) =>
      [(await search(request)) ?? []].flat().flatMap((found) => {
        if (request.availableTools.includes(found)) return found;
        // The SDK keeps what was found for the whole run, and only a function tool can be withdrawn.
        return found.type === "function" ? this.#found(found) : [];
      }),
    );
  }

  #found(found: AnyFunctionTool): AnyFunctionTool {
    const tool = this.builtinOf(found);
    const isEnabled: AnyFunctionTool["isEnabled"] = async (context, agent) => {
      if (!(await found.isEnabled(context, agent))) return false;
      // Restoring a state repeats each search, and fails unless it finds what it found before.
      if (rebuilding.has(context)) return foundBy(context, this.#agent).includes(tool.name);
      if (await (await this.#open()).refuseIfHidden(tool)) return false;
      saveFound(context, this.#agent, tool.name);
      return true;
    };
    return Object.assign(this.own(found), { isEnabled });
  }

  /** An MCP tool. It is made by hand, since `tool()` would change the alias and hide errors. */
  remote(name: string, listed: SourceTool | undefined): AnyFunctionTool {
    return {
      type: "function",
      name,
      description: listed?.description ?? "",
      parameters: (listed
        ? parametersOf(listed)
        : { type: "object", properties: {} }) as FunctionTool["parameters"],
      strict: false,
      isEnabled: async () => true,
      needsApproval: async (context, args, callId) => {
        const toolbox = await this.#open();
        const tool = await toolbox.find(name);
        return (
          tool !== undefined && (await this.#pauses(toolbox, context, name, callId, { tool, args })) === true
        );
      },
      invoke: async (context, input, details = {}) => {
        const { signal } = details;
        const args: unknown = JSON.parse(input);
        const toolbox = await this.#open();
        const tool = await toolbox.find(name);
        if (tool === undefined) return refusal(await toolbox.refuseUnknown(name, args));
        const outcome = await this.#run(toolbox, context, details, { tool, args, signal }, (judged) =>
          toolbox.send(tool, judged, signal).then(outputOf, (error: unknown) => {
            // A tool that throws ends the whole run.
            if (signal?.aborted) throw error;
            return error instanceof Error ? error.message : String(error);
          }),
        );
        return outcome.status === "done" ? outcome.value : refusal(outcome);
      },
    };
  }

  #run(
    toolbox: Toolbox,
    context: Context,
    { toolCall, resumeState }: Details,
    call: Call,
    execute: (args: unknown) => unknown,
  ): Promise<Outcome<unknown>> {
    // An agent that is used as a tool starts again on resume, although the pause was inside it.
    if (resumeState === undefined && isLost(context, this.#agent, toolCall?.callId)) {
      throw new Error(
        'This state lacks the record of a paused call, which may have been rejected. Restore it without contextStrategy: "replace", or refuse the call with state.reject.',
      );
    }
    const pause = pauseOf(context, this.#agent, toolCall?.callId);
    return toolbox.run({ ...call, approvalId: pause?.approvalId }, false, (args) => {
      if (pause !== undefined) savePause(context, this.#agent, pause.callId);
      return execute(args);
    });
  }

  /** Whether the call waits for the guard. `undefined` if the guard lets it run unasked. */
  async #pauses(
    toolbox: Toolbox,
    context: Context,
    toolName: string,
    callId = "",
    call: Call,
  ): Promise<boolean | undefined> {
    if (isLost(context, this.#agent, callId)) return false;
    const approvalId = pauseOf(context, this.#agent, callId)?.approvalId;
    const outcome = await toolbox.check({ ...call, approvalId });
    if (outcome.status === "ready" && approvalId === undefined) return undefined;
    if (outcome.status !== "pending") return false;
    savePause(context, this.#agent, callId, { approvalId: outcome.approvalId, toolName, args: call.args });
    return true;
  }
}

function outputOf(result: ToolResult): unknown {
  const parts = partsOf(result);
  return (
    onlyText(parts) ??
    parts.map((part) =>
      part.type === "text" ? part : { type: "image", image: { data: part.data, mediaType: part.mimeType } },
    )
  );
}
