import type { RunContext, RunToolApprovalItem } from "@openai/agents-core";
import type { PausedCall } from "../options.js";

/**
 * A call that the guard paused, as the run remembers it. This proves nothing by itself: the guard
 * checks the id against the person, the tool and the arguments.
 */
export interface Pause extends PausedCall {
  readonly callId: string;
}

/** Any agent, whatever its context and output. */
export type Owner = RunToolApprovalItem["agent"];

// A model's call ids repeat from run to run, so the guard's id has to travel with the run. The one
// free text that the SDK saves and restores with every state is the message of a rejection. The
// pauses are therefore filed as the message for a call that no model can make.
const KEY = "toolrank pauses";
const VERSION = 1;

export function pausesOf(context: RunContext<unknown>, agent: Pick<Owner, "name">): Pause[] {
  const text = context.getRejectionMessage(KEY, `${KEY} ${agent.name}`);
  if (text === undefined) return [];
  const { version, pauses } = JSON.parse(text) as { version: number; pauses: Pause[] };
  if (version !== VERSION) throw new Error("A later toolrank paused this run. Upgrade this one.");
  return pauses;
}

export function pauseOf(
  context: RunContext<unknown>,
  agent: Owner,
  callId: string | undefined,
): Pause | undefined {
  return pausesOf(context, agent).find((pause) => pause.callId === callId);
}

/** Without a `pause`, the call is forgotten. */
export function savePause(
  context: RunContext<unknown>,
  agent: Owner,
  callId: string,
  pause?: PausedCall,
): void {
  const pauses = pausesOf(context, agent).filter((other) => other.callId !== callId);
  if (pause !== undefined) pauses.push({ ...pause, callId });
  // A function call's message would be kept by agent, and lost for the SDK's own copy of a sandbox agent.
  const rawItem = { type: "shell_call", callId: `${KEY} ${agent.name}`, action: { commands: [] } };
  const item = { type: "tool_approval_item", agent, rawItem, name: KEY, toolName: KEY };
  context.rejectTool(item as unknown as RunToolApprovalItem, {
    message: JSON.stringify({ version: VERSION, pauses }),
  });
}

/** The calls that wait for an answer, in the result of `run`. */
export function pausedCalls(result: {
  readonly interruptions: readonly RunToolApprovalItem[];
  readonly runContext: RunContext<unknown>;
}): PausedCall[] {
  return result.interruptions.flatMap(({ agent, rawItem }) => {
    const pause =
      rawItem.type === "function_call" ? pauseOf(result.runContext, agent, rawItem.callId) : undefined;
    return pause ? [{ approvalId: pause.approvalId, toolName: pause.toolName, args: pause.args }] : [];
  });
}
