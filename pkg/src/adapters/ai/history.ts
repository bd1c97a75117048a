import type { ModelMessage, ToolApprovalRequest, ToolApprovalResponse, ToolCallPart } from "ai";
import type { PausedCall } from "../options.js";

// The guard's id travels in the request's reason, which the SDK keeps in model and UI messages. It
// proves nothing by itself: the guard checks it against the person, the tool and the arguments.
const REASON = /^Needs approval \((\S+)\)$/;

export function reasonFor(approvalId: string): string {
  return `Needs approval (${approvalId})`;
}

function approvalIdIn(reason: unknown): string | undefined {
  return typeof reason === "string" ? REASON.exec(reason)?.[1] : undefined;
}

/** A request for approval that the messages end on, and that has no result yet. */
export interface OpenRequest {
  readonly request: ToolApprovalRequest;
  readonly call: ToolCallPart;
  /** The guard's id. Absent if the guard did not ask. */
  readonly approvalId: string | undefined;
  readonly response: ToolApprovalResponse | undefined;
  /** The UI adds a result to a call that the person denied. */
  readonly hasResult: boolean;
}

/** The requests of the last assistant message, unless the conversation has moved on since. */
export function lastRequests(messages: readonly ModelMessage[]): OpenRequest[] {
  const index = messages.findLastIndex(({ role }) => role !== "tool");
  const asking = messages[index];
  if (asking?.role !== "assistant" || !Array.isArray(asking.content)) return [];
  const calls = new Map<string, ToolCallPart>();
  const responses = new Map<string, ToolApprovalResponse>();
  const results = new Set<string>();
  for (const part of asking.content) if (part.type === "tool-call") calls.set(part.toolCallId, part);
  for (const message of messages.slice(index + 1)) {
    for (const part of message.role === "tool" && Array.isArray(message.content) ? message.content : []) {
      if (part.type === "tool-result") results.add(part.toolCallId);
      // As in the SDK, the first response counts.
      else if (!responses.has(part.approvalId)) responses.set(part.approvalId, part);
    }
  }
  return asking.content.flatMap((request) => {
    const call = request.type === "tool-approval-request" ? calls.get(request.toolCallId) : undefined;
    if (request.type !== "tool-approval-request" || call === undefined) return [];
    const approvalId = approvalIdIn(request.reason);
    return [
      {
        request,
        call,
        approvalId,
        response: responses.get(request.approvalId),
        hasResult: results.has(call.toolCallId),
      },
    ];
  });
}

/**
 * Whether the SDK takes this call from the messages, and not from the model. It then has the
 * guard's id, if its request does. This follows the SDK, which looks through the whole history.
 */
export function resumed(
  messages: readonly ModelMessage[],
  toolCallId: string,
): { approvalId?: string } | undefined {
  const last = messages.at(-1);
  if (last?.role !== "tool") return undefined;
  const approved = new Set<string>();
  for (const part of last.content) {
    if (part.type === "tool-result" && part.toolCallId === toolCallId) return undefined;
    if (part.type === "tool-approval-response" && part.approved) approved.add(part.approvalId);
  }
  if (approved.size === 0) return undefined;
  const request = messages
    .flatMap((message) =>
      message.role === "assistant" && typeof message.content !== "string" ? message.content : [],
    )
    .filter((part) => part.type === "tool-approval-request")
    .findLast((part) => part.toolCallId === toolCallId && approved.has(part.approvalId));
  return request && { approvalId: approvalIdIn(request.reason) };
}

/** The calls that wait for an answer, in the result of `generateText` or the last step of a stream. */
export function pausedCalls(result: {
  readonly content: readonly { readonly type: string }[];
}): PausedCall[] {
  return result.content.flatMap((part) => {
    const { type, reason, toolCall } = part as { type: string; reason?: string; toolCall: ToolCallPart };
    const approvalId = type === "tool-approval-request" ? approvalIdIn(reason) : undefined;
    return approvalId === undefined
      ? []
      : [{ approvalId, toolName: toolCall.toolName, args: toolCall.input }];
  });
}
