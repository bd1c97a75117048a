// The one way by which a call comes to run: it is judged, and committed together with its event.
import * as engine from "../../generated/engine.js";
import type { Verdict } from "../../generated/types.js";
import { PersonAccess } from "../core/access.js";
import { Overdue } from "../core/deadline.js";
import { parseJsonExactly } from "../core/exact-number.js";
import type { JsonValue } from "../core/json.js";
import { eventRow } from "../store/event-row.js";
import { type NewEvent, POLICY_KEY } from "../store/store.js";
import { answerPrompt } from "./answers.js";
import { argumentsText, type Call } from "./call.js";
import type { CallEvent } from "./events.js";
import { callEvent, type Inputs, judge, type Judgement } from "./judgement.js";
import type { Scope } from "./scope.js";
import { CommitFailure, type Draft, draftOf, type Snapshot, Steps } from "./steps.js";

/** One attempt at a call, whether or not it came to be stored. */
interface Attempted {
  readonly inputs: Inputs;
  readonly judgement: Judgement;
  /** Absent for a check that the call passes, and for a dry run. */
  readonly event: CallEvent | undefined;
}

/** Never rejects. `snapshot` is left with the records that the call's end will need. */
export async function admit(
  scope: Scope,
  call: Call,
  executing: boolean,
  snapshot: Snapshot,
): Promise<Judgement> {
  const { installation, settings, policies, steps } = scope;
  const { person, tool, fingerprint } = call;
  let last: Attempted | undefined;

  async function attempt(fetched: string, conflicted: boolean): Promise<Draft<Attempted>> {
    // It is the last thing read, since the rules may change meanwhile. The commit checks a stored policy itself.
    const policy = await policies.read(installation, conflicted ? undefined : last?.inputs.policy.record);
    const at = Date.now();
    const { outcome: judgement, effects, grant } = judge(scope, policy, call, executing, fetched, at);
    const inputs = { policy, person, tool, fingerprint, grant, at };
    const isRecorded =
      !effects.incomplete && effects.damaged === undefined && (executing || judgement.status !== "ready");
    const event = isRecorded ? callEvent(scope, inputs, call, judgement) : undefined;
    last = { inputs, judgement, event };
    // A commit would make the call wait for the same silent store again.
    if (policy === policies.unanswered)
      throw new Overdue("The store is silent, so an audit event waits for it.");
    if (judgement.asks && judgement.approval) {
      const { id, expiresAt } = judgement.approval;
      const text = withArguments(JSON.stringify({ version: 1, expiresAt }), argumentsText(call));
      effects.writes.push({ key: `arguments/${id}`, text, expiresAt });
    }
    return {
      outcome: last,
      effects,
      events: event && [rowOf(scope, call, event)],
      expected: policy.record && { key: POLICY_KEY, revision: policy.record.revision },
    };
  }

  try {
    if (call.reply) await answerPrompt(scope, call, call.reply);
    const { judgement, event } = await steps.perform(
      installation,
      attempt,
      snapshot,
      kindOf(installation, call),
    );
    if (event) {
      publish(scope, call, event);
      scope.upkeep.noteUse(installation);
    }
    return judgement;
  } catch (error) {
    settings.report(error);
    const policy = last?.inputs.policy ?? (await policies.read(installation));
    const inputs = last?.inputs ?? { policy, person, tool, fingerprint, grant: undefined, at: Date.now() };
    return withoutStore(scope, call, executing, inputs, last, error);
  }
}

/** Calls of one tool in one conversation read the same records. A wrong guess costs only a read. */
function kindOf(installation: string, { person, tool, conversation }: Call): string {
  return `${installation}*${person?.id}*${conversation?.name}*${String(tool.connector)}*${String(tool.name)}`;
}

/** What becomes of a call that could not be committed. Its event is stored once the store is back. */
function withoutStore(
  scope: Scope,
  call: Call,
  executing: boolean,
  inputs: Inputs,
  last: Attempted | undefined,
  error: unknown,
): Judgement {
  const { installation, policies, backlog, steps } = scope;
  const verdictUnder = ({ memo }: Inputs["policy"]): Verdict =>
    new PersonAccess(memo, call.person).listed(call.tool);
  const settled = last?.event && last.judgement;
  const fixed = verdictUnder(policies.unavailable);
  const verdict = settled?.verdict ?? verdictUnder(inputs.policy);
  let judgement: Judgement = { status: "blocked", verdict, refusal: "store_unavailable" };
  if (verdict.decision === "block" || settled?.status === "blocked")
    judgement = settled ?? { status: "blocked", verdict, hidden: true };
  // What is allowed without any policy, a fixed built-in, works without the store too.
  else if (fixed.decision === "allow" && call.approvalId === undefined)
    judgement = { status: "ready", verdict: fixed };
  if (judgement.status === "ready" && !executing) return judgement;

  const event = callEvent(scope, inputs, call, judgement);
  publish(scope, call, event);
  if (!(error instanceof CommitFailure && last?.event)) {
    backlog.add(installation, rowOf(scope, call, event));
    return judgement;
  }
  const { event: sent, judgement: judged } = last;
  const settling = error.stored.then(async (wasStored) => {
    if (wasStored && sent.outcome === event.outcome) return;
    // The store has the call as run, and has used its approval up, but the tool never started.
    const isCorrection = wasStored && sent.outcome === "run";
    const row = rowOf(scope, call, isCorrection ? { ...event, corrects: sent.id } : event);
    const isStored = isCorrection && judged.approval && (await restore(scope, judged.approval.id, row));
    if (!isStored) backlog.add(installation, row);
  });
  if (judged.approval) steps.hold(installation, `approval/${judged.approval.id}`, settling);
  return judgement;
}

/**
 * Gives an approval back, and says whether that was stored. The correction is in the same commit, or
 * a crash could leave the trail with two runs for one approval.
 */
async function restore(
  { installation, settings }: Scope,
  approvalId: string,
  correction: NewEvent,
): Promise<boolean> {
  const request = JSON.stringify(approvalId);
  try {
    // The guard's own steps are held until this one has ended.
    await new Steps(settings).perform(installation, (fetched) => ({
      ...draftOf(() => engine.restoreApproval(request, fetched, Date.now())),
      events: [correction],
    }));
    return true;
  } catch (error) {
    settings.report(error);
    return error instanceof CommitFailure && error.stored;
  }
}

/** Adds arguments to a JSON object as the very text that was judged. */
function withArguments(object: string, args: string | undefined): string {
  return args === undefined ? object : `${object.slice(0, -1)},"args":${args}}`;
}

function auditedText({ settings }: Scope, call: Call): string | undefined {
  return settings.auditArguments ? argumentsText(call) : undefined;
}

function rowOf(scope: Scope, call: Call, event: CallEvent): NewEvent {
  return eventRow(event, withArguments(JSON.stringify(event), auditedText(scope, call)));
}

/** The hook gets its own copy of the arguments, so that it cannot change what runs. */
function publish(scope: Scope, call: Call, event: CallEvent): void {
  const text = auditedText(scope, call);
  scope.settings.publish(
    text === undefined ? event : { ...event, args: parseJsonExactly(text) as JsonValue },
  );
}
