import { AIMessage, type BaseMessage, type ToolCall, ToolMessage } from "@langchain/core/messages";
import type { ClientTool } from "@langchain/core/tools";
import { interopSafeParseAsync, isInteropZodSchema } from "@langchain/core/utils/types";
import { interrupt } from "@langchain/langgraph";
import type { SourceTool } from "../../mcp/source.js";
import type { Toolbox } from "../toolbox.js";
import { type ApprovalInterrupt, pausedFor } from "./pauses.js";
import { builtinOf, heldTo, sender } from "./tools.js";

export interface Request {
  readonly call: ToolCall;
  /** The host's tool of that name, if there is one. */
  readonly own: ClientTool | undefined;
  readonly messages: readonly BaseMessage[];
  readonly threadId: unknown;
  readonly signal: AbortSignal | undefined;
}

/** Takes one call through the guard. `execute` is LangChain's way to run a tool. */
export async function runCall<Result>(
  toolbox: Toolbox,
  request: Request,
  execute: (tool: ClientTool) => Result | Promise<Result>,
): Promise<Result | ToolMessage> {
  const { call, own, signal } = request;
  const tool = own ? builtinOf(own) : await toolbox.find(call.name);
  if (tool === undefined) return failure(call, (await toolbox.refuseUnknown(call.name, call.args)).message);

  let args: unknown = call.args;
  if (own && isInteropZodSchema(own.schema)) {
    const parsed = await interopSafeParseAsync(own.schema, args);
    if (!parsed.success) {
      // What is wrong with the arguments would give a hidden tool's schema away.
      const hidden = await toolbox.refuseIfHidden(tool);
      const faults = parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
      return failure(call, hidden?.message ?? `The arguments do not fit the schema. ${faults.join("; ")}`);
    }
    args = parsed.data;
  }

  const guarded = { tool, args, callId: callIdOf(request), signal };
  let checked = await toolbox.check(guarded);
  if (checked.status === "ready" && checked.approvalId === undefined) {
    const earlier = await pausedFor();
    if (earlier !== undefined) checked = await toolbox.check({ ...guarded, approvalId: earlier });
  }
  const outcome =
    checked.status !== "ready"
      ? checked
      : await toolbox.run(guarded, true, (judged) => {
          if (checked.approvalId !== undefined) discardResumeValues();
          return execute(
            own ? heldTo(own, judged) : sender(toolbox, call.name, tool as SourceTool, judged, call.id ?? ""),
          );
        });
  if (outcome.status === "done") return outcome.value;
  if (outcome.status === "blocked") return failure(call, outcome.message);
  const { approvalId } = outcome;
  // A resume value is no answer. It only wakes the call, and this one still waits.
  for (;;)
    interrupt({
      type: "toolrank_approval",
      approvalId,
      toolName: call.name,
      args,
    } satisfies ApprovalInterrupt);
}

/** The value that woke a call must not pass for the answer to an interrupt inside the tool. */
function discardResumeValues(): void {
  try {
    for (;;) interrupt(null);
  } catch {
    // It throws once there is no value left.
  }
}

/**
 * Names a call the same way at its pause and at every resume. Models reuse their own ids, but a
 * thread holds each message id once.
 */
function callIdOf({ call, messages, threadId }: Request): string {
  const index = messages.findLastIndex((message) => AIMessage.isInstance(message));
  return JSON.stringify([String(threadId), messages[index]?.id ?? index, call.id ?? null]);
}

export function failure(call: ToolCall, content: string): ToolMessage {
  return new ToolMessage({ name: call.name, tool_call_id: call.id ?? "", status: "error", content });
}
