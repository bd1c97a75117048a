import { type BaseCheckpointSaver, getConfig, INTERRUPT } from "@langchain/langgraph";
import type { PausedCall } from "../options.js";

/** The value of an interrupt that waits for `guard.approve` or `guard.reject`. */
export interface ApprovalInterrupt extends PausedCall {
  readonly type: "toolrank_approval";
}

interface Interrupt {
  readonly value?: ApprovalInterrupt;
}

/** What LangGraph tells a running task. It has no public way to read a task's earlier interrupts. */
interface TaskSettings {
  readonly __pregel_resuming?: boolean;
  readonly __pregel_checkpointer?: BaseCheckpointSaver;
  readonly __pregel_task_id?: string;
  readonly thread_id?: string;
  readonly checkpoint_ns?: string;
  readonly checkpoint_map?: Readonly<Record<string, string>>;
}

/** What `invoke` returns, an update from `stream`, or `{ __interrupt__ }` with a state's interrupts. */
export function pausedCalls(result: object): PausedCall[] {
  const { __interrupt__: interrupts = [] } = result as { __interrupt__?: Interrupt[] };
  return interrupts.flatMap(({ value }) =>
    value?.type === "toolrank_approval"
      ? [{ approvalId: value.approvalId, toolName: value.toolName, args: value.args }]
      : [],
  );
}

/** The approval that the running task paused for. A checkpoint can outlast the guard's record of it. */
export async function pausedFor(): Promise<string | undefined> {
  const task = (getConfig()?.configurable ?? {}) as TaskSettings;
  if (!task.__pregel_resuming) return undefined;
  const checkpoints = task.checkpoint_map ?? {};
  const checkpoint = checkpoints[task.checkpoint_ns?.split("|").slice(0, -1).join("|") ?? ""];
  // A task that a node started has the node's checkpoint, which is saved under the graph's namespace.
  const namespace = Object.keys(checkpoints).find((key) => checkpoints[key] === checkpoint);
  const saved = await task.__pregel_checkpointer?.getTuple({
    configurable: { thread_id: task.thread_id, checkpoint_ns: namespace, checkpoint_id: checkpoint },
  });
  const interrupts = saved?.pendingWrites?.flatMap(([id, channel, value]) =>
    id === task.__pregel_task_id && channel === INTERRUPT ? value : [],
  );
  return pausedCalls({ __interrupt__: interrupts })[0]?.approvalId;
}
