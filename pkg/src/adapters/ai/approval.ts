import type { ModelMessage, Tool, ToolApprovalStatus, ToolCallPart } from "ai";
import { ApprovalError } from "../../guard/outcome.js";
import type { Guard } from "../../guard/guard.js";
import { unavailable } from "../../mcp/guard-tools.js";
import { type Builtin, NOT_APPROVED, refusal, type Toolbox } from "../toolbox.js";
import { lastRequests, reasonFor, resumed } from "./history.js";

/** What the SDK passes to a `toolApproval` function. */
export interface Question {
  readonly toolCall: Pick<ToolCallPart, "toolCallId" | "toolName" | "input">;
  readonly tools: Record<string, Tool> | undefined;
  readonly toolsContext: Record<string, unknown> | undefined;
  readonly runtimeContext: unknown;
  readonly messages: ModelMessage[];
}

type Deciding<Input extends unknown[]> = (
  ...input: Input
) => ToolApprovalStatus | PromiseLike<ToolApprovalStatus>;
export type ToolApproval =
  Deciding<[Question]> | Record<string, ToolApprovalStatus | Deciding<[input: unknown, options: object]>>;

type Status = Exclude<ToolApprovalStatus, string | undefined>;

/** Pauses and resumes the calls of one run. */
export class Approvals {
  readonly #toolbox: Toolbox;
  readonly #builtins: ReadonlyMap<string, Builtin>;

  constructor(toolbox: Toolbox, builtins: ReadonlyMap<string, Builtin>) {
    this.#toolbox = toolbox;
    this.#builtins = builtins;
  }

  /** The guard's verdict and the host's own setting together. The stricter one counts. */
  async decide(question: Question, own: ToolApproval | undefined): Promise<Status> {
    const { toolCall, tools = {}, messages } = question;
    const { toolName, toolCallId, input: args } = toolCall;
    const builtin = this.#builtins.get(toolName);
    const tool = builtin ?? (await this.#toolbox.find(toolName));
    if (tool === undefined) return denied(refusal(await this.#toolbox.refuseUnknown(toolName, args)));
    const resuming = resumed(messages, toolCallId);
    if (!Object.hasOwn(tools, toolName)) {
      return denied(refusal((await this.#toolbox.refuseIfHidden(tool)) ?? unavailable()));
    }
    const host = await ownStatus(question, own);
    if (host.type === "denied") return host;
    if (builtin?.enforceable === false) {
      return (await this.#toolbox.allows(tool)) ? host : denied(refusal(unavailable()));
    }
    if (resuming !== undefined && resuming.approvalId === undefined) {
      // The guard never paused this call. If the host did not either, the messages are made up.
      return host.type === "user-approval" ? host : denied(NOT_APPROVED);
    }
    const outcome = await this.#toolbox.check({ tool, args, approvalId: resuming?.approvalId });
    if (outcome.status === "ready") return host;
    // To the SDK, any status but "denied" lets a resumed call go on.
    if (outcome.status === "blocked" || resuming !== undefined) return denied(refusal(outcome));
    return { type: "user-approval", reason: reasonFor(outcome.approvalId) };
  }

  /** Records the answers in the messages as those of a person whom the host has authenticated. */
  async record(messages: readonly ModelMessage[], guard: Guard, by: string): Promise<void> {
    for (const { call, approvalId, response, hasResult } of lastRequests(messages)) {
      if (approvalId === undefined || response === undefined || (response.approved && hasResult)) continue;
      const tool = this.#builtins.get(call.toolName) ?? (await this.#toolbox.find(call.toolName));
      if (tool === undefined) continue;
      // An answer counts only for the very call that stands beside it.
      const { status } = await this.#toolbox.check({ tool, args: call.input, approvalId });
      try {
        if (response.approved === true && status === "pending") await guard.approve(approvalId, { by });
        else if (response.approved === false && status !== "blocked") await guard.reject(approvalId, { by });
      } catch (error) {
        // Another answer came first, or time ran out. The call's outcome will say so.
        if (!(error instanceof ApprovalError && error.status === 409)) throw error;
      }
    }
  }
}

/** Adds the response that makes the SDK take each paused call up again. The guard then decides. */
export function awaken(messages: ModelMessage[]): ModelMessage[] {
  const responses = lastRequests(messages)
    .filter(({ approvalId, response, hasResult }) => approvalId !== undefined && !response && !hasResult)
    .map(({ request }) => ({
      type: "tool-approval-response" as const,
      approvalId: request.approvalId,
      approved: true,
    }));
  if (responses.length === 0) return messages;
  const last = messages.at(-1);
  // The SDK reads responses from the last message only.
  return last?.role === "tool"
    ? messages.with(-1, { ...last, content: [...last.content, ...responses] })
    : [...messages, { role: "tool", content: responses }];
}

function denied(reason: string): Status {
  return { type: "denied", reason };
}

const STATUSES: readonly unknown[] = ["not-applicable", "approved", "denied", "user-approval"];

/** What the SDK would have decided without the guard, whose function takes the place of all this. */
async function ownStatus(question: Question, own: ToolApproval | undefined): Promise<Status> {
  const given = (await ask(question, own)) ?? "not-applicable";
  const status = typeof given === "string" ? ({ type: given } as Status) : given;
  // The SDK takes a misspelt status for consent when it resumes.
  return STATUSES.includes(status.type) ? status : { type: "denied" };
}

async function ask(question: Question, own: ToolApproval | undefined): Promise<ToolApprovalStatus> {
  if (typeof own === "function") return own(question);
  const { toolCall, tools, toolsContext, runtimeContext, messages } = question;
  const { toolName, toolCallId, input } = toolCall;
  const context = toolsContext?.[toolName];
  const entry = own && Object.hasOwn(own, toolName) ? own[toolName] : undefined;
  if (typeof entry === "function")
    return entry(input, { toolCallId, messages, toolContext: context, runtimeContext });
  if (entry !== undefined && entry !== null) return entry;
  const needs = tools?.[toolName]?.needsApproval;
  const needed = typeof needs === "function" ? await needs(input, { toolCallId, messages, context }) : needs;
  return needed ? "user-approval" : undefined;
}
