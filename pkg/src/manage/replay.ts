// Feeds recorded events to the engine's replay, in batches. `src/replay/` does all the judging.
import { LRU } from "tiny-lru";
import * as v from "valibot";
import type * as engine from "../../generated/engine.js";
import type { Replay } from "../../generated/types.js";
import { nextTurn } from "../core/deadline.js";
import { administration } from "../core/engine/administration.js";
import { revisionOf } from "../core/digest.js";
import { currentGeneration, withEngine } from "../core/engine/instance.js";
import type { PolicyHandle } from "../core/engine/policy-handle.js";
import { InputError, invalid } from "../core/errors.js";
import { type Moment, moment } from "../core/moment.js";
import { abortSignal, hook, optionsOf, readOptions } from "../core/options.js";
import { CompiledPolicy, handleOf, type Policy } from "../core/policy.js";
import type { Signal } from "../core/signal.js";
import { type PolicySource, policyText } from "../core/source.js";
import { flattened, isCall, isReset, type RecordedCall, type TrailEvent } from "./replay-event.js";

/** Which calls to judge again. */
export interface ReplayRange {
  /** The earliest time. Events before it still count towards conversations and budgets. */
  readonly since?: Moment | undefined;
  /** The first time that is too late. */
  readonly until?: Moment | undefined;
  readonly signal?: Signal | undefined;
}

export interface ReplayOptions extends ReplayRange {
  /** Events before this time may be missing. Default: the events go back to the first call. */
  readonly recordedSince?: Moment | undefined;
  /** The policy that had a revision. With it, a condition or a budget that the draft keeps needs no recorded arguments. */
  readonly policyAt?: PolicyAt | undefined;
}

type PolicyAt = (revision: string) => PolicySource | undefined | PromiseLike<PolicySource | undefined>;
type Events = Iterable<TrailEvent> | AsyncIterable<TrailEvent>;

const BATCH_CALLS = 500;
const BATCH_CHARACTERS = 1 << 20;
const ROLE_CHARACTERS = 64;
const BUSY_MS = 50;

/** @internal */
export function replayOptions() {
  return { since: v.optional(moment()), until: v.optional(moment()), signal: v.optional(abortSignal()) };
}

/** One replay's state in the engine, and the calls that are yet to be sent there. */
class Feed {
  readonly #draft: PolicyHandle;
  readonly #replayer: engine.Replayer;
  readonly #generation: number;
  readonly #readsArguments: boolean;
  #calls: object[] = [];
  #characters = 0;

  constructor(draft: Policy, since: number) {
    this.#draft = handleOf(draft);
    this.#replayer = withEngine(() => new (administration().Replayer)(this.#draft.load(), since));
    this.#generation = currentGeneration();
    this.#readsArguments = [draft.document, draft.floor].some(
      (part) =>
        part?.budgets?.some(({ sum }) => sum !== undefined) ||
        part?.conditions?.some(({ unless }) => unless?.some((test) => "arg" in test)),
    );
  }

  add(event: RecordedCall): void {
    const call = flattened(event, this.#readsArguments);
    // Measuring each call would take as long as sending it, and only these two can be large.
    this.#characters += (call.args?.length ?? 0) + (event.roles?.length ?? 0) * ROLE_CHARACTERS;
    if (this.#calls.push(call) >= BATCH_CALLS || this.#characters > BATCH_CHARACTERS) this.use(() => {});
  }

  /** Sends the calls that wait, and then does `work`. */
  use<T>(work: (replayer: engine.Replayer, draft: engine.Compiled) => T): T {
    if (this.#generation !== currentGeneration()) throw new Error("The engine was restarted. Replay again.");
    const calls = JSON.stringify(this.#calls);
    [this.#calls, this.#characters] = [[], 0];
    try {
      withEngine(() => this.#replayer.add(this.#draft.load(), calls));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // The engine's paths lead into one batch, which the caller never saw.
      throw new InputError(
        error.issues.map((issue) => ({ ...issue, path: issue.path.replace(/^\/\d+/, "/events/*") })),
      );
    }
    return withEngine(() => work(this.#replayer, this.#draft.load()));
  }

  free(): void {
    if (this.#generation === currentGeneration()) withEngine(() => this.#replayer.free());
  }
}

/** Gives what the guard judged an event by, as far as that is known. An unknown part has no clauses. */
function earlierPolicies(
  draft: Policy,
  policyAt: PolicyAt | undefined,
): (event: RecordedCall) => Promise<Policy> {
  const { builtins, floor } = handleOf(draft);
  const [ownRevision, floorRevision] = [revisionOf(draft.text), floor && revisionOf(floor)];
  const known = new LRU<Policy>(4);
  return async ({ revision, floorRevision: floorThen }) => {
    const key = `${revision} ${floorThen}`;
    if (!known.has(key)) {
      const source =
        revision === ownRevision ? draft.text : revision === null ? undefined : await policyAt?.(revision);
      const text = source === undefined ? undefined : policyText(source);
      known.set(key, new CompiledPolicy(text, builtins, floorThen === floorRevision ? floor : undefined));
    }
    return known.get(key) as Policy;
  };
}

function checkOrder(event: TrailEvent, last: TrailEvent | undefined): void {
  if (event.at >= (last?.at ?? 0) && event.installation === (last ?? event).installation) return;
  throw new InputError(invalid("/events", "Give the events of one installation, oldest first."));
}

/** `eventsFrom` is told the time of the earliest event that can matter. */
export async function replayFrom(
  draft: Policy,
  eventsFrom: (time: number) => Events,
  options: ReplayOptions | undefined,
): Promise<Replay> {
  const more = { recordedSince: v.optional(moment()), policyAt: v.optional(hook<PolicyAt>()) };
  const given = readOptions(optionsOf({ ...replayOptions(), ...more }), options);
  const { since = 0, until = Infinity, recordedSince = -Infinity, policyAt, signal } = given;
  if (since >= until) throw new InputError(invalid("/until", "Give a time after the start."));
  const feed = new Feed(draft, since);
  try {
    const policyOf = earlierPolicies(draft, policyAt);
    feed.use((replayer) => replayer.recordedSince(recordedSince));
    const earliest = Math.max(0, since - feed.use((replayer, compiled) => replayer.lookBack(compiled)));
    let last: TrailEvent | undefined, lastJudged: RecordedCall | undefined;
    const idsAtThisTime = new Set<string>();
    let [seen, restAt] = [0, performance.now() + BUSY_MS];
    for await (const event of eventsFrom(Math.floor(earliest))) {
      if (seen++ % BATCH_CALLS === 0) {
        if (performance.now() > restAt) restAt = await nextTurn().then(() => performance.now() + BUSY_MS);
        signal?.throwIfAborted();
      }
      const type: unknown = event?.type;
      if (typeof type !== "string")
        throw new InputError(invalid("/events", "Give events of the audit trail."));
      if (type === "damaged") feed.use((replayer) => replayer.recordedSince(event.at + 1));
      if (!isCall(event) && !isReset(event)) continue;
      checkOrder(event, last);
      // Exports that overlap repeat events, and a repeat has the same time.
      if (event.at !== last?.at) idsAtThisTime.clear();
      last = event;
      if (event.id !== undefined && idsAtThisTime.size === idsAtThisTime.add(event.id).size) continue;
      // The rest is still read, or events that come newest first would pass for none.
      if (event.at >= until) continue;
      if (isReset(event)) {
        const { budget, floor, person } = event;
        feed.use((replayer, compiled) =>
          replayer.resetUsage(compiled, String(budget), floor, person?.toString()),
        );
        continue;
      }
      const isSamePolicy =
        event.revision === lastJudged?.revision && event.floorRevision === lastJudged?.floorRevision;
      if (event.at >= since && !isSamePolicy) {
        const earlier = handleOf(await policyOf((lastJudged = event)));
        feed.use((replayer, compiled) => replayer.recordedUnder(compiled, earlier.load()));
      }
      feed.add(event);
    }
    return JSON.parse(feed.use((replayer) => replayer.report())) as Replay;
  } finally {
    feed.free();
  }
}

/**
 * Judges recorded calls again under a draft, and says which would have gone differently.
 * @param events One installation's audit trail, oldest first. It is read as a stream.
 * @throws {InputError} if the draft is not compiled, or an event or an option is not valid.
 */
export async function replay(draft: Policy, events: Events, options?: ReplayOptions): Promise<Replay> {
  if (!(Symbol.iterator in Object(events) || Symbol.asyncIterator in Object(events)))
    throw new InputError(invalid("/events", "Give a list of events, or another iterable."));
  return replayFrom(draft, () => events, options);
}
