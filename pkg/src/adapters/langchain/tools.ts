import { type MessageContent, ToolMessage } from "@langchain/core/messages";
import { Runnable } from "@langchain/core/runnables";
import { type ClientTool, DynamicStructuredTool, type ServerTool } from "@langchain/core/tools";
import type { JSONSchema } from "@langchain/core/utils/json_schema";
import type { SourceTool } from "../../mcp/source.js";
import { onlyText, parametersOf, partsOf } from "../results.js";
import { type Builtin, builtin, type Toolbox } from "../toolbox.js";

export type AnyTool = ClientTool | ServerTool;

export function isClientTool(tool: AnyTool): tool is ClientTool {
  return Runnable.isRunnable(tool);
}

/** A provider's tool goes by its `name`, or else by its `type`, as in `{ type: "web_search" }`. */
export function builtinOf(tool: AnyTool): Builtin {
  if (isClientTool(tool)) return builtin(tool.name, tool.description, true);
  const {
    name,
    type,
    function: declared,
  } = tool as { name?: string; type?: string; function?: { name?: string } };
  // Gemini's tools have one key and no name, as in `{ googleSearch: {} }`.
  return builtin(name ?? declared?.name ?? type ?? Object.keys(tool).join(), undefined, false);
}

/** The tools to bind to the model: the host's own objects that are permitted, then the MCP tools. */
export async function shownTools(toolbox: Toolbox, own: readonly AnyTool[]): Promise<AnyTool[]> {
  const builtins = own.map(builtinOf);
  const shown = await toolbox.show(builtins);
  const tools = own.filter((_, index) => shown.builtins.has(builtins[index] as Builtin));
  for (const [name, tool] of shown.remote) tools.push(definitionOf(name, tool));
  return tools;
}

/** What is still permitted of a list that `shownTools` gave and other middleware has changed. */
export async function stillShown(toolbox: Toolbox, tools: readonly AnyTool[]): Promise<AnyTool[]> {
  const kept = new Set(tools.filter((tool) => remote.has(tool)).map(({ name }) => name));
  const shown = await shownTools(
    toolbox,
    tools.filter((tool) => !remote.has(tool)),
  );
  return shown.filter((tool) => !remote.has(tool) || kept.has(tool.name));
}

const definitions = new WeakMap<SourceTool, ClientTool>();
const remote = new WeakSet<AnyTool>();

/** It can be bound and cannot run, so that no tool node but the guarded one reaches the server. */
function definitionOf(name: string, tool: SourceTool): ClientTool {
  let definition = definitions.get(tool);
  if (definition === undefined) {
    definition = new DynamicStructuredTool({
      name,
      description: tool.description ?? "",
      schema: parametersOf(tool) as JSONSchema,
      func: () => Promise.reject(new Error("Only toolrank's middleware or tool node can run this tool.")),
    });
    definitions.set(tool, definition);
    remote.add(definition);
  }
  return definition;
}

/** A tool for one permitted call, which LangChain runs so that its callbacks and streams see it. */
export function sender(
  toolbox: Toolbox,
  name: string,
  tool: SourceTool,
  args: unknown,
  id: string,
): ClientTool {
  return new DynamicStructuredTool({
    name,
    description: tool.description ?? "",
    // The server checks its own arguments, and its answer passes through.
    schema: {} as JSONSchema,
    async func(_input, _runManager, config) {
      const result = await toolbox.send(tool, args, config?.signal);
      const parts = partsOf(result);
      return new ToolMessage({
        name,
        tool_call_id: id,
        status: result.isError ? "error" : "success",
        content: onlyText(parts) ?? (parts as MessageContent),
        artifact: result.structuredContent,
      });
    },
  });
}

/** The host's tool, held to the judged arguments whatever a second parse of them would give. */
export function heldTo(tool: ClientTool, args: unknown): ClientTool {
  const { func } = tool as { func?: (...input: unknown[]) => unknown };
  if (typeof func !== "function") return tool;
  const value = (_parsed: unknown, ...rest: unknown[]): unknown => func.call(tool, args, ...rest);
  return Object.create(tool, { func: { value } }) as ClientTool;
}
