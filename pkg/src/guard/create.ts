import * as v from "valibot";
import { CatalogFeed } from "../catalog/feed.js";
import { PersonAccess } from "../core/access.js";
import { filterTools, listOf } from "../core/filter.js";
import { type Person, readPerson } from "../core/identity.js";
import { abortSignal, optionsOf, readOptions, unchecked } from "../core/options.js";
import { checkName, type Tool } from "../core/tool.js";
import { eventRow } from "../store/event-row.js";
import { readActivity, setRetention } from "./activity.js";
import { admit } from "./admit.js";
import { approve, reject } from "./answers.js";
import { approvalById, findApproval, waitForAnswer, withDetails } from "./approvals.js";
import { Backlog } from "./backlog.js";
import { type Call, fingerprintOf, readCall, readTool } from "./call.js";
import { forget, listChoices, remembered } from "./choices.js";
import { recordMessage, recordOffer, recordResult, startConversation } from "./conversations.js";
import type { BindEvent, DecisionEvent } from "./events.js";
import type { Guard } from "./guard.js";
import { decisionEvent, grantOf, type Judgement, outcomeOf } from "./judgement.js";
import { type GuardOptions, readGuardOptions, type Settings } from "./options.js";
import type { Blocked, Done, Outcome } from "./outcome.js";
import { listApprovals, mayApprove } from "./pending.js";
import { Policies, type PolicyInForce } from "./policies.js";
import { eventBase, type Scope } from "./scope.js";
import { type Snapshot, Steps } from "./steps.js";
import { Upkeep } from "./upkeep.js";
import { listUsage, resetUsage } from "./usage.js";
import { WebhookSender } from "./webhook-sender.js";

/** What the guards of all installations share. */
interface Parts extends Omit<Scope, "installation"> {
  /** Absent if nobody could read the catalog. */
  readonly feed: CatalogFeed | undefined;
  /** The advice that the host has been given, so that it gets each piece once. */
  readonly advised: Set<string>;
  readonly sender: WebhookSender | undefined;
}

/** Of the arguments in a webhook. Receivers refuse large bodies. */
const ANNOUNCED_CHARACTERS = 64 << 10;

const NO_CONVERSATION =
  "The policy tests a conversation's history, and a call named no conversation, so it got the strictest answer. " +
  "Call guard.startConversation, and pass `conversation` with each call.";
const UNKNOWN_CONVERSATION =
  "The policy tests a conversation's history, and a call's conversation was never started or has lapsed, " +
  "so it got the strictest answer. Call guard.startConversation for each new conversation.";

/**
 * Makes the guard for a running agent.
 * @throws {InputError} if an option or a built-in is not valid.
 */
export function createGuard(options: GuardOptions): Guard {
  const given = readGuardOptions(options);
  checkName("An installation", given.installation);
  const settings: Settings = {
    ...given,
    publish(event) {
      given.publish(event);
      if ("approvalId" in event) parts.sender?.wake();
    },
  };
  const upkeep = new Upkeep(settings);
  const parts: Parts = {
    settings,
    upkeep,
    policies: new Policies(settings),
    steps: new Steps(settings),
    backlog: new Backlog(settings, (installation, count) => upkeep.noteUse(installation, count)),
    feed: settings.storeIsShared ? new CatalogFeed(settings) : undefined,
    advised: new Set(),
    sender:
      settings.webhook &&
      new WebhookSender(settings, settings.webhook, (installation, approval) =>
        withDetails({ ...parts, installation }, approval, ANNOUNCED_CHARACTERS),
      ),
  };
  return guardFor(parts, settings.installation);
}

function guardFor(parts: Parts, id: unknown): Guard {
  const installation = checkName("An installation", id);
  const scope: Scope = { ...parts, installation };
  const { settings, policies, backlog, upkeep, feed, advised, sender } = parts;

  /** The policy as it is now, for a decision whose event nothing waits for. */
  function policyForRoutine(): Promise<PolicyInForce> {
    return backlog.pause()?.then(() => policies.read(installation)) ?? policies.read(installation);
  }

  function recordRoutine(event: BindEvent | DecisionEvent): void {
    backlog.add(installation, eventRow(event));
    settings.publish(event);
  }

  function advise(call: Call, judgement: Judgement): Judgement {
    const advice = call.conversation ? UNKNOWN_CONVERSATION : NO_CONVERSATION;
    if (judgement.missesConversation && !advised.has(advice)) {
      advised.add(advice);
      settings.report(advice);
    }
    return judgement;
  }

  async function run<Value, Args>(
    call: Call,
    execute: (args: Args) => Value | PromiseLike<Value>,
  ): Promise<Outcome<Value>> {
    const snapshot: Snapshot = new Map();
    const judgement = advise(call, await admit(scope, call, true, snapshot));
    const outcome = outcomeOf(call, judgement);
    if (outcome.status !== "ready") return outcome;
    // Arguments that have no copy get this far only if nothing has to read them.
    const value = await execute(("copy" in call.args ? call.args.copy : call.args.given) as Args);
    if (call.conversation) await recordResult(scope, call, judgement.resultPool, value, snapshot);
    return { status: "done", value };
  }

  async function flush(): Promise<void> {
    await Promise.all([backlog.flush(), feed?.flush(), sender?.flush()]);
    await upkeep.flush();
  }

  return {
    installation,
    forInstallation: (other) => guardFor(parts, other),

    async bind(identity, tools) {
      const person = readPerson(identity);
      const discovered = listOf(tools);
      const { memo, revision, floorRevision } = await policyForRoutine();
      const { permitted, approvals } = filterTools(
        memo,
        new PersonAccess(memo, person, settings.report),
        discovered,
      );
      const block = discovered.length - permitted.length;
      if (permitted.length === 0 && discovered.length > 0) reportSlip(person, discovered[0], settings.report);
      recordRoutine({
        ...eventBase(scope, "bind", person?.id ?? null),
        roles: person?.roles ?? [],
        revision,
        ...(floorRevision !== undefined && { floorRevision }),
        counts: { allow: permitted.length - approvals, approval: approvals, block },
      });
      if (person !== undefined) feed?.offer(installation, person.id, discovered);
      return permitted;
    },

    async decide(identity, given) {
      const [person, tool] = [readPerson(identity), readTool(given)];
      const policy = await policyForRoutine();
      const access = new PersonAccess(policy.memo, person, settings.report);
      const verdict = access.decide(tool);
      const [fingerprint, grant] = [fingerprintOf(tool), grantOf(access, tool)];
      recordRoutine(
        decisionEvent(scope, { policy, person, tool, fingerprint, grant, at: Date.now() }, verdict),
      );
      return verdict;
    },

    run: (request, execute) => run(readCall(request, settings.report), execute),

    async read<Value>(request: unknown, execute: () => Value | PromiseLike<Value>) {
      const schema = optionsOf({
        identity: unchecked<never>(),
        conversation: unchecked<string>(),
        connector: unchecked<string>(),
        kind: v.picklist(
          ["resources", "prompts", "instructions"],
          "Give resources, prompts or instructions.",
        ),
        name: unchecked<string>(),
      });
      const { connector = "", kind, name, identity, conversation } = readOptions(schema, request);
      const tool = { connector, name: `(${kind})` };
      const args = name === undefined ? undefined : { name };
      const call = readCall({ identity: identity as never, conversation, tool, args }, settings.report);
      return (await run({ ...call, share: kind }, () => execute())) as Done<Value> | Blocked;
    },

    async shared(identity, connector) {
      const person = readPerson(identity);
      return new PersonAccess((await policies.read(installation)).memo, person, settings.report).shared(
        connector,
      );
    },

    async check(request) {
      const call = readCall(request, settings.report);
      return outcomeOf(call, advise(call, await admit(scope, call, false, new Map())));
    },

    findApproval: (request) => findApproval(scope, readCall(request, settings.report)),
    startConversation: (options) => startConversation(scope, options),
    recordMessage: (options) => recordMessage(scope, options),
    recordOffer: (options) => recordOffer(scope, options),
    approve: (approvalId, options) => approve(scope, approvalId, options),
    reject: (approvalId, options) => reject(scope, approvalId, options),
    mayApprove: async (approvalId, options) =>
      mayApprove(scope, approvalId, readOptions(optionsOf({ by: unchecked() }), options).by),
    pending: (filter) => listApprovals(scope, filter),
    approval: (approvalId) => approvalById(scope, approvalId),
    async waitForAnswer(approvalId, options) {
      return waitForAnswer(
        scope,
        approvalId,
        readOptions(optionsOf({ signal: v.optional(abortSignal()) }), options).signal,
      );
    },
    remembered: (person) => remembered(scope, person),
    choices: (options) => listChoices(scope, options),
    forget: (person, builtin, options) => forget(scope, person, builtin, options),
    usage: (filter) => listUsage(scope, filter),
    resetUsage: (options) => resetUsage(scope, options),
    activity: (query) => readActivity(scope, query),
    retention: () => upkeep.retention(installation),
    setRetention: (options) => setRetention(scope, options),
    cleanUp: () => upkeep.cleanUp(installation),
    flush,
    close: () => flush().finally(() => sender?.stop()),
  };
}

/** The likeliest slips in a host's code give an empty list, which would otherwise look like a policy's doing. */
function reportSlip(person: Person | undefined, tool: Tool | undefined, report: Settings["report"]): void {
  if (person === undefined) {
    report(
      "No tools were bound: an identity needs a non-empty string `id`, and `roles` as a list of strings.",
    );
  } else if (readTool(tool as Tool).connector === undefined) {
    report("No tools were bound: a tool needs a `connector`. See fromConnector().");
  }
}
