// Puts one call to the engine's `judge`, and words what it says as an outcome and as an event.
import { NAME_UNITS } from "../../generated/constants.js";
import type { AppliedClause, Approval, ApprovalRefusal, ToolRef, Verdict } from "../../generated/types.js";
import { PersonAccess } from "../core/access.js";
import type { Person } from "../core/identity.js";
import { newId } from "../core/id.js";
import type { Tool } from "../core/tool.js";
import { argumentsText, type Call, identityOf } from "./call.js";
import type { CallEvent, DecisionEvent } from "./events.js";
import { type Blocked, blocked, type Pending, type Ready } from "./outcome.js";
import type { PolicyInForce } from "./policies.js";
import type { Scope } from "./scope.js";
import { type Draft, draftOf } from "./steps.js";

/** `Judgement` in `src/call/judge.rs`. */
export interface Judgement {
  readonly status: "ready" | "pending" | "blocked";
  readonly verdict: Verdict;
  readonly refusal?: ApprovalRefusal | "store_unavailable";
  readonly hidden?: true;
  readonly message?: string;
  readonly retryAt?: number;
  readonly applied?: AppliedClause[];
  readonly why?: string[];
  readonly approval?: Approval;
  readonly asks?: true;
  readonly conversationKnown?: true;
  readonly missesConversation?: true;
  readonly finished?: ToolRef[];
  readonly resultPool?: string;
}

/** In the order of the codes in `src/wasm/codes.rs`. */
const GRANTS = ["absent", "held", "malformed"] as const;

export interface Judged extends Draft<Judgement> {
  readonly grant: (typeof GRANTS)[number];
}

export function judge(
  scope: Scope,
  policy: PolicyInForce,
  call: Call,
  executing: boolean,
  fetched: string,
  now: number,
): Judged {
  const access = new PersonAccess(policy.memo, call.person);
  const { grant, steady } = access.grantAndVerdict(call.tool);
  // The engine reads nothing of a plain call but the ranks' verdict, so its answer holds for the next one.
  const key = steady?.decision === "allow" && isPlain(call) ? steady : undefined;
  let draft = key && policy.plainDrafts.get(key);
  if (draft === undefined) {
    draft = askEngine(scope, policy, access, call, executing, fetched, now);
    if (key) policy.plainDrafts.set(key, draft);
  }
  const { outcome, effects } = draft;
  const { args } = call;
  const judged = { outcome, effects, grant: GRANTS[grant] ?? "malformed" };
  // A model must not keep a call's arguments out of the trail by making them too large or too deep.
  const escapesAudit = scope.settings.auditArguments && "fault" in args && args.looseText === undefined;
  if (!escapesAudit || outcome.status !== "ready") return judged;
  return {
    ...judged,
    outcome: { status: "blocked", verdict: outcome.verdict, refusal: "arguments_invalid" },
    effects: { ...effects, writes: [] },
  };
}

/** Whether a call brings nothing that could lead to a stored record. */
function isPlain({ conversation, approvalId, callId, repeatable, reply, share }: Call): boolean {
  return !repeatable && (conversation ?? approvalId ?? callId ?? reply ?? share) === undefined;
}

function askEngine(
  { installation, settings }: Scope,
  { memo, readsWords }: PolicyInForce,
  access: PersonAccess,
  call: Call,
  executing: boolean,
  fetched: string,
  now: number,
): Draft<Judgement> {
  const { tool, args, conversation } = call;
  const isReadable = "copy" in args;
  const { question, args: tested } = access.question(tool, isReadable ? args.copy : undefined);
  const [connectorCode, toolCode, roles, grant] = question;
  const hasWholeArgs = isReadable && readsWords && conversation !== undefined;
  const request = JSON.stringify({
    call: identityOf(installation, call),
    conversation,
    share: call.share,
    approvalId: call.approvalId,
    // The engine takes a missing flag for false, and reads less text.
    repeatable: call.repeatable || undefined,
    canAsk: call.canAsk || undefined,
    reply: call.reply,
    unattended: call.unattended || undefined,
    executing,
    hasWholeArgs,
    argsCharacters: isReadable ? args.characters : 0,
    nonce: newId().replaceAll("-", ""),
    approvalTtlMs: settings.approvalTtlMs,
    maxOpenApprovals: settings.maxPendingApprovals,
  });
  const read = hasWholeArgs ? (argumentsText(call) ?? "{}") : isReadable ? tested.text : undefined;
  return draftOf<Judgement>(() =>
    memo.handle.load().judgeCall(connectorCode, toolCode, roles, grant, request, read, fetched, now),
  );
}

export function outcomeOf({ args }: Call, judgement: Judgement): Ready | Blocked | Pending {
  const { status, verdict, refusal, approval, why, retryAt } = judgement;
  if (status === "ready") return approval ? { status, approvalId: approval.id } : { status };
  if (status === "pending" && approval)
    return { status, approvalId: approval.id, approval, ...(why && { why }) };
  const usual = blocked(verdict, refusal);
  if (judgement.hidden) return usual;
  let message = judgement.message ?? usual.message;
  if (refusal === "arguments_invalid" && "fault" in args) message += ` ${args.fault}`;
  if (refusal === "approval_rejected" && approval?.rejectionReason !== undefined)
    message += ` Their reason: ${JSON.stringify(approval.rejectionReason)}`;
  return {
    status: "blocked",
    reason: usual.reason,
    message,
    verdict,
    ...(retryAt !== undefined && { retryAt }),
  };
}

/** What a verdict was reached from. */
export interface Inputs {
  readonly policy: PolicyInForce;
  readonly person: Person | undefined;
  readonly tool: Tool;
  readonly fingerprint: string | undefined;
  readonly grant: Judged["grant"] | undefined;
  readonly at: number;
}

export function decisionEvent(scope: Scope, inputs: Inputs, verdict: Readonly<Verdict>): DecisionEvent {
  return judgedEvent(scope, "decision", inputs, verdict);
}

type Writable<Event> = { -readonly [Key in keyof Event]: Event[Key] };

/** It is one literal, since spreading or assigning these fields would be a tenth of a call's time. */
function judgedEvent<Type extends "decision" | "call">(
  { installation }: Scope,
  type: Type,
  { policy, person, tool, fingerprint, grant, at }: Inputs,
  verdict: Readonly<Verdict>,
): Writable<Omit<DecisionEvent, "type">> & { type: Type } {
  const event: Writable<Omit<DecisionEvent, "type">> & { type: Type } = {
    version: 1,
    id: newId(),
    type,
    at,
    installation,
    person: person?.id ?? null,
    roles: person?.roles.slice() ?? [],
    revision: policy.revision,
    connector: nameOf(tool.connector),
    tool: nameOf(tool.name),
    fingerprint: fingerprint ?? null,
    verdict,
    rule: policy.rule(verdict.rule),
  };
  if (policy.floorRevision !== undefined) event.floorRevision = policy.floorRevision;
  if (grant) event.grant = grant;
  return event;
}

/** The event without the values of the arguments. */
export function callEvent(scope: Scope, inputs: Inputs, call: Call, judgement: Judgement): CallEvent {
  const { status, verdict, refusal, applied, approval, finished } = judgement;
  const event = judgedEvent(scope, "call", inputs, verdict) as Writable<CallEvent>;
  event.outcome = status === "ready" ? "run" : status;
  event.unattended = call.unattended;
  event.argsDigest = "digest" in call.args ? call.args.digest : null;
  const approvalId = approval?.id ?? call.approvalId;
  if (status === "blocked") event.reason = refusal ?? verdict.reason;
  if (call.callId !== undefined) event.callId = call.callId;
  if (scope.settings.auditArguments && "fault" in call.args && call.args.looseText !== undefined)
    event.argsText = call.args.looseText;
  if (call.share) event.share = call.share;
  if (applied) event.applied = applied;
  if (approvalId !== undefined) event.approvalId = approvalId;
  if (status === "ready" && approval?.answeredBy !== undefined) event.approvedBy = approval.answeredBy;
  else if (status === "ready" && verdict.decision === "approval") event.remembered = true;
  if (call.conversation) {
    event.conversation = {
      name: call.conversation.name ?? null,
      ...(!judgement.hidden && { known: judgement.conversationKnown === true }),
      ...(finished && { finished }),
    };
  }
  return event;
}

function nameOf(name: unknown): string | null {
  return typeof name === "string" ? name.slice(0, NAME_UNITS) : null;
}

export function grantOf(access: PersonAccess, tool: Tool): Judged["grant"] | undefined {
  try {
    return GRANTS[access.grantAndVerdict(tool).grant];
  } catch {
    return undefined;
  }
}
