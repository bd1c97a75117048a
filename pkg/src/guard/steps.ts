// Every change that the guard makes goes one way: read some records, let the engine work out the
// outcome and the writes, and commit those on condition that the records are unchanged.
import { within } from "../core/deadline.js";
import { withEngine } from "../core/engine/instance.js";
import { InputError } from "../core/errors.js";
import { newId } from "../core/id.js";
import { SizedCache } from "../core/sized-cache.js";
import { StateError } from "../store/errors.js";
import type { Append, Change, Expectation, NewEvent, StoredRecord, Write } from "../store/store.js";
import { unreadable } from "../store/stored.js";
import { backOff, resultOf } from "../store/transaction.js";
import { Turns } from "../store/turns.js";
import type { Settings } from "./options.js";

/** `Effects` in `src/call/records.rs`. */
export interface Effects {
  readonly consulted: string[];
  readonly incomplete: boolean;
  readonly damaged?: string;
  readonly writes: Write[];
  readonly appends: Append[];
  readonly flush: boolean;
}

/** What the engine made of one attempt, and what the caller adds to its commit. */
export interface Draft<Outcome> {
  readonly outcome: Outcome;
  readonly effects: Effects;
  readonly events?: readonly NewEvent[];
  /** A record beside the engine's that must be unchanged too. */
  readonly expected?: Expectation | undefined;
}

/** The records that have been fetched. `undefined` stands for one that the store lacks. */
export type Snapshot = Map<string, StoredRecord | undefined>;

/** `fetched` is the snapshot as the engine takes it. `conflicted` says that the last commit lost a race. */
type Attempt<Outcome> = (fetched: string, conflicted: boolean) => Draft<Outcome> | Promise<Draft<Outcome>>;

/** A commit gave no result in time. `stored` tells what became of it, as soon as the store knows. */
export class CommitFailure extends Error {
  readonly stored: Promise<boolean>;

  constructor(cause: unknown, committing: Promise<boolean>) {
    super(cause instanceof Error ? cause.message : "The store failed to save a change.", { cause });
    this.stored = committing.catch(() => false);
  }
}

/** Calls one of the steps in `src/wasm/call.rs`. */
export function draftOf<Outcome>(step: () => string): Draft<Outcome> {
  const [outcome, effects] = JSON.parse(withEngine(step)) as [Outcome, Effects];
  return { outcome, effects };
}

/** The records that one call after another reads. */
const LASTING = /^(conversation|usage)\//;

export class Steps {
  readonly #settings: Settings;
  /** Steps that share a record take turns, or all but one of each round would lose its race. */
  readonly #turns = new Turns((error) => !(error instanceof StateError || error instanceof InputError));
  /** Work that the next read of a record must wait for, by the record's address. */
  readonly #repairs = new Map<string, Promise<unknown>>();

  readonly #usualKeys = new SizedCache<string[]>(4 << 20);

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /**
   * Repeats `attempt` until its draft has been committed, and gives that draft's outcome. Afterwards
   * `snapshot` holds the records as the commit left them.
   * @param kind The same for steps that are likely to read the same records, which saves each a dry run.
   */
  async perform<Outcome>(
    installation: string,
    attempt: Attempt<Outcome>,
    snapshot: Snapshot = new Map(),
    kind?: string,
  ): Promise<Outcome> {
    let keys = kind === undefined ? undefined : this.#usualKeys.get(kind);
    let conflicted = false;
    if (keys === undefined) {
      const draft = await attempt(textOf(snapshot), false);
      conflicted = isReady(draft, snapshot);
      if (conflicted && (await this.#commit(installation, draft, snapshot))) return draft.outcome;
      keys = draft.effects.consulted;
      const lasting = keys.filter((key) => LASTING.test(key));
      if (
        kind !== undefined &&
        keys.every((key) => LASTING.test(key) || key.startsWith("request/")) &&
        lasting.length > 0
      )
        this.#usualKeys.set(kind, lasting, kind.length + 100 * lasting.length);
    }

    let wanted = keys;
    const shared = keys.filter((key) => !key.startsWith("word/")).map((key) => `${key} ${installation}`);
    return this.#turns.take(shared, async () => {
      const deadline = performance.now() + this.#settings.timeoutMs;
      for (let conflicts = 0; ;) {
        if (conflicted) snapshot.clear();
        await this.#fetch(installation, wanted, snapshot);
        const draft = await attempt(textOf(snapshot), conflicted);
        wanted = draft.effects.consulted;
        conflicted = isReady(draft, snapshot);
        if (conflicted && (await this.#commit(installation, draft, snapshot))) return draft.outcome;
        // The policy has changed, or this step differs from the others of its kind.
        if (kind !== undefined) this.#usualKeys.delete(kind);
        if (!conflicted) continue;
        if (performance.now() > deadline)
          throw new Error("Other processes kept changing the same records. Nothing was stored.");
        if (conflicts++ > 0) await backOff(Math.min(conflicts - 2, 4));
      }
    });
  }

  /** Makes the steps that read this record wait until `repairing` has ended, but for no longer than a timeout. */
  hold(installation: string, key: string, repairing: Promise<unknown>): void {
    const address = `${key} ${installation}`;
    this.#repairs.set(
      address,
      repairing.finally(() => this.#repairs.delete(address)),
    );
  }

  async #fetch(installation: string, keys: readonly string[], snapshot: Snapshot): Promise<void> {
    const { store, timeoutMs } = this.#settings;
    const missing = [...new Set(keys)].filter((key) => !snapshot.has(key));
    if (this.#repairs.size > 0) {
      const repairs = Promise.all(missing.map((key) => this.#repairs.get(`${key} ${installation}`)));
      // A commit that never ends must not hold a record for ever. If it lands late, its revisions are stale.
      await Promise.allSettled([within(timeoutMs, "A repair", repairs)]);
    }
    const reading = missing.map(async (key) => store.read(installation, key));
    const records = await within(timeoutMs, "Reading from the store", Promise.all(reading));
    missing.forEach((key, index) => snapshot.set(key, records[index]));
  }

  async #commit(installation: string, draft: Draft<unknown>, snapshot: Snapshot): Promise<boolean> {
    if (!changesAnything(draft)) return true;
    const { store, timeoutMs } = this.#settings;
    const { consulted, writes, appends, flush } = draft.effects;
    const expected: Expectation[] = consulted.map((key) => ({ key, revision: snapshot.get(key)?.revision }));
    if (draft.expected) expected.push(draft.expected);
    const change: Change = {
      installation,
      id: newId(),
      expected,
      writes,
      appends,
      events: draft.events,
      flush,
    };
    const committing = store.commit(change, timeoutMs);
    try {
      if (!(await resultOf(committing, timeoutMs))) return false;
    } catch (error) {
      throw new CommitFailure(error, committing);
    }
    for (const { key, text } of writes)
      if (snapshot.has(key))
        snapshot.set(key, text === undefined ? undefined : { revision: change.id, text });
    return true;
  }
}

function textOf(snapshot: Snapshot): string {
  let fields = "";
  for (const [key, record] of snapshot)
    fields += `${fields && ","}${JSON.stringify(key)}:${JSON.stringify(record?.text.toWellFormed() ?? null)}`;
  return `{${fields}}`;
}

function changesAnything({ effects, events = [] }: Draft<unknown>): boolean {
  return events.length + effects.writes.length + effects.appends.length > 0;
}

/** Whether a draft can be committed as it is. */
function isReady(draft: Draft<unknown>, snapshot: Snapshot): boolean {
  const { damaged, incomplete, consulted } = draft.effects;
  if (damaged !== undefined) throw unreadable(damaged, snapshot.get(damaged)?.text ?? "");
  // With nothing to commit, nothing would check that a record which was not fetched is absent.
  return !incomplete && (changesAnything(draft) || consulted.every((key) => snapshot.has(key)));
}
