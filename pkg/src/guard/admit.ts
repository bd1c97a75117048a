import { BUILTIN } from "../../generated/constants.js";
import type { Approval } from "../../generated/types.js";
import { withEngine } from "../engine/instance.js";
import { deepFreeze } from "../json.js";
import { Approvals } from "./approvals.js";
import { bindingOf, type Call } from "./call.js";
import { decisionEvent, judge, type Judgement, type Shared } from "./judgement.js";
import { type Blocked, blocked, type Pending, type Ready } from "./outcome.js";

type Admission = Ready | Blocked | Pending;

/** Judges a call, takes it through its approval, and records what became of it. Never rejects. */
export async function admit(
  shared: Shared,
  installation: string,
  call: Call,
  executing: boolean,
): Promise<Admission> {
  let judgement = await judge(shared, installation, call.person, call.tool);
  let admission: Admission;
  try {
    admission = await consult(shared, installation, call, judgement, executing);
  } catch (error) {
    shared.settings.report(error);
    admission = blocked(judgement.verdict, "store_unavailable");
  }
  if (executing && admission.status === "ready" && admission.approvalId !== undefined) {
    // Using the approval up took a write, during which the rules may have changed.
    judgement = await judge(shared, installation, call.person, call.tool);
    if (judgement.verdict.decision === "block") admission = blocked(judgement.verdict);
  }
  if (executing || admission.status !== "ready") record(shared, installation, call, judgement, admission);
  return admission;
}

async function consult(
  shared: Shared,
  installation: string,
  call: Call,
  { current, verdict }: Judgement,
  executing: boolean,
): Promise<Admission> {
  const { person, tool, args, approvalId, callId } = call;
  if (verdict.decision === "block" || person === undefined) return blocked(verdict);

  const { settings } = shared;
  const approvals = new Approvals(settings, installation);
  const allowed = verdict.decision === "allow";
  if (allowed && approvalId === undefined) {
    // Such a call may still have been rejected under an earlier rule, if it can be recognised.
    const recognisable = callId !== undefined && !("fault" in args);
    if (!recognisable || !(await approvals.hasLedger(person.id))) return { status: "ready" };
  }
  if ("fault" in args) {
    return blocked(
      verdict,
      "arguments_invalid",
      `These arguments cannot be put up for approval. ${args.fault}`,
    );
  }

  const now = Date.now();
  const draft = JSON.stringify({
    id: Approvals.newId(person.id),
    state: "pending",
    person: person.id,
    connector: tool.connector,
    tool: tool.name,
    binding: bindingOf(installation, person, tool, args.digest),
    ...(callId !== undefined && { callId }),
    rememberable:
      tool.connector === BUILTIN && withEngine(() => current.memo.resident.load().canRemember(tool.name)),
    createdAt: now,
    expiresAt: now + settings.approvalTtlMs,
  } satisfies Approval);
  const { refusal, approval, ready } = await approvals.step(person.id, (ledger) =>
    ledger.admit(draft, allowed, approvalId, call.unattended, executing, settings.maxPendingApprovals),
  );
  if (ready) return approval ? { status: "ready", approvalId: approval.id } : { status: "ready" };
  if (approval === null) return blocked(verdict, refusal ?? "store_unavailable");
  await approvals.saveArguments(approval, args.copy);
  return { status: "pending", approvalId: approval.id, approval };
}

function record(
  shared: Shared,
  installation: string,
  call: Call,
  judgement: Judgement,
  admission: Admission,
): void {
  const { args } = call;
  const approvalId = admission.status === "blocked" ? call.approvalId : admission.approvalId;
  const shown = shared.settings.auditArguments && "copy" in args ? args.copy : undefined;
  shared.audit.record({
    ...decisionEvent(installation, call.person, call.tool, judgement),
    type: "call",
    outcome: admission.status === "ready" ? "run" : admission.status,
    argsDigest: "digest" in args ? args.digest : null,
    ...(admission.status === "blocked" && { reason: admission.reason }),
    ...(approvalId !== undefined && { approvalId }),
    // The hook gets its own copy, so that it cannot change what runs.
    ...(shown !== undefined && { args: deepFreeze(structuredClone(shown)) }),
  });
}
