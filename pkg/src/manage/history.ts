// A store swaps one record at a time, and a file can be edited by hand, so the history follows the
// policy instead of being written with it. A writer first leaves its version where the next entry
// would look for it, and only then swaps the policy. Whoever next finds the policy ahead of the
// history makes the entry: from that version if it is there, and else as a change from outside.
// No writer replaces a policy that the history lacks, so a crash or a race leaves nothing untrue.

import type { PolicyChanges, PolicyEntries } from "../../generated/types.js";
import { PolicyError } from "../core/errors.js";
import { type StoredRecord } from "../store/store.js";
import { AGAIN, contend, replace, update } from "../store/transaction.js";
import { changesBetween } from "./edit.js";
import { StateError } from "../store/errors.js";
import type { Stored, StoredPolicy } from "./stored-policy.js";
import { type InstallationStore, parseStored, shortDigest } from "../store/stored.js";

/** Who made a version of the policy, and how. */
export interface Authorship {
  /** `outside` is any change that toolrank did not make, such as a hand edit, and the policy as first found. */
  readonly kind: "edit" | "replace" | "rollback" | "outside";
  /** `null` for a change from outside. */
  readonly by: string | null;
  readonly message?: string;
  /** For a rollback: the number of the entry that it brought back. */
  readonly restored?: number;
}

interface Summary extends Authorship {
  /** Milliseconds since 1970. For a change from outside, when it was noticed. */
  readonly at: number;
  /** What changed, or a sample of a large change. `null` if either side is missing or not valid. */
  readonly changes: PolicyChanges | null;
  /** How many entries changed in all. */
  readonly counts: { readonly added: number; readonly removed: number } | null;
}

/** One version of the policy. */
export interface HistoryEntry extends Summary {
  /** Counts from 1, and is never used again. */
  readonly number: number;
  /** The revision that audit events give for this version. `null` if the policy was removed. */
  readonly revision: string | null;
  /** Whether its text is still kept, and was a valid policy. */
  readonly restorable: boolean;
}

interface IndexEntry extends HistoryEntry {
  /** Of the text. `null` if the policy was removed. */
  readonly digest: string | null;
  /** Of the text, while it is kept. */
  readonly characters: number | null;
}

interface Version {
  readonly version: 1;
  readonly summary: Summary;
  readonly text: string;
}

/** The policy, and a history whose newest entry is that policy. */
export interface Synced {
  readonly current: Stored | undefined;
  /** Newest first. */
  readonly entries: readonly IndexEntry[];
}

const INDEX_KEY = "history";
const VERSIONS = "versions";
const ENTRIES = 500;
const KEPT_CHARACTERS = 128 << 20;
const SAMPLE_CHARACTERS = 2_000;
/** After this long, a version that never became the policy was left by a writer that died. */
const CLAIM_MS = 5_000;

export class History {
  readonly #place: InstallationStore;
  readonly #policy: StoredPolicy;
  readonly #onOutsideChange: (changes: PolicyChanges) => Promise<void>;
  #index: { record: StoredRecord | undefined; entries: readonly IndexEntry[] } | undefined;

  constructor(
    place: InstallationStore,
    policy: StoredPolicy,
    onOutsideChange: (changes: PolicyChanges) => Promise<void>,
  ) {
    this.#place = place;
    this.#policy = policy;
    this.#onOutsideChange = onOutsideChange;
  }

  /** Brings the history up to the policy. */
  sync(): Promise<Synced> {
    return contend<Synced>(INDEX_KEY, async () => {
      const { record, entries } = await this.#readIndex();
      const current = await this.#policy.read();
      const head = entries[0];
      if ((head?.digest ?? null) === (current?.digest ?? null)) {
        // The same text may have come back by way of entries that were added meanwhile.
        const unmoved =
          (current !== undefined && head?.revision === current.revision) ||
          (await this.#readIndex()).record?.revision === record?.revision;
        return unmoved ? { current, entries } : AGAIN;
      }
      const number = (head?.number ?? 0) + 1;
      const key = versionKey({ number, digest: current?.digest ?? null });
      let summary = current && (await this.#readVersion(key))?.summary;
      let changes: PolicyChanges | undefined;
      if (summary === undefined) {
        changes = await this.#changesSince(head, current);
        summary = summarise({ kind: "outside", by: null }, changes);
        if (current && !(await this.#writeVersion(key, summary, current.text, undefined))) return AGAIN;
      }
      const entry: IndexEntry = {
        number,
        revision: current?.revision ?? null,
        ...summary,
        restorable: current !== undefined && !(current.policy instanceof PolicyError),
        digest: current?.digest ?? null,
        characters: current?.text.length ?? null,
      };
      const kept = bounded([entry, ...entries]);
      const text = JSON.stringify({ version: 1, entries: kept });
      if (!(await replace(this.#place, INDEX_KEY, text, record?.revision))) return AGAIN;
      await this.#removeUnused(kept);
      if (changes) await this.#onOutsideChange(changes);
      return { current, entries: kept };
    });
  }

  /**
   * Leaves the version that is about to follow `entries`, and gives a test for its entry. Gives
   * nothing while someone else is making the same change, since only one can be its author.
   */
  async propose(
    { entries }: Synced,
    text: string,
    authorship: Authorship,
    changes: PolicyChanges | undefined,
  ) {
    const key = versionKey({ number: (entries[0]?.number ?? 0) + 1, digest: shortDigest(text) });
    const record = await this.#place.store.read(this.#place.installation, key);
    const rival = record && parseStored<Version>(key, record.text).summary;
    if (rival && rival.by !== authorship.by && Math.abs(Date.now() - rival.at) < CLAIM_MS) return undefined;
    const saved = await this.#writeVersion(key, summarise(authorship, changes), text, record?.revision);
    return saved ? (entry: IndexEntry): boolean => versionKey(entry) === key : undefined;
  }

  /** An entry with its text, which is `null` if it is no longer kept. */
  async entry({ entries }: Synced, number: number): Promise<HistoryEntry & { readonly text: string | null }> {
    const entry = entries.find((candidate) => candidate.number === number);
    if (entry === undefined) throw new StateError("NOT_FOUND", "The history has no entry with this number.");
    return { ...published(entry), text: await this.#textOf(entry) };
  }

  async #readIndex() {
    const known = this.#index;
    const record = await this.#place.store.read(this.#place.installation, INDEX_KEY, known?.record);
    if (known !== undefined && record === known.record) return known;
    const index = record && parseStored<{ version: 1; entries: IndexEntry[] }>(INDEX_KEY, record.text);
    return (this.#index = { record, entries: index?.entries ?? [] });
  }

  async #readVersion(key: string): Promise<Version | undefined> {
    const record = await this.#place.store.read(this.#place.installation, key);
    return record && parseStored<Version>(key, record.text);
  }

  #writeVersion(key: string, summary: Summary, text: string, expected: string | undefined): Promise<boolean> {
    const version: Version = { version: 1, summary, text };
    return replace(this.#place, key, JSON.stringify(version), expected);
  }

  async #textOf(entry: IndexEntry): Promise<string | null> {
    return entry.characters === null ? null : ((await this.#readVersion(versionKey(entry)))?.text ?? null);
  }

  async #changesSince(head: IndexEntry | undefined, current: Stored | undefined) {
    if (!head?.restorable || current === undefined || current.policy instanceof PolicyError) return undefined;
    const before = this.#policy.tryCompile((await this.#textOf(head)) ?? "");
    return before instanceof PolicyError ? undefined : changesBetween(before, current.policy);
  }

  /** Removes the texts that have aged out, and the versions that lost their race. */
  async #removeUnused(entries: readonly IndexEntry[]): Promise<void> {
    const { store, installation } = this.#place;
    const used = new Set(entries.filter(({ characters }) => characters !== null).map(versionKey));
    for (const key of await store.keys(installation, VERSIONS)) {
      const decided = Number.parseInt(key.slice(VERSIONS.length + 1)) <= (entries[0]?.number ?? 0);
      if (decided && !used.has(key))
        await update(store, installation, key, () => ({ text: undefined, result: undefined }));
    }
  }
}

function versionKey({ number, digest }: Pick<IndexEntry, "number" | "digest">): string {
  return `${VERSIONS}/${number}-${digest}`;
}

/** A copy for callers, who must not be able to change what is written back. */
export function published({ digest: _digest, characters: _characters, ...entry }: IndexEntry): HistoryEntry {
  return JSON.parse(JSON.stringify(entry)) as HistoryEntry;
}

/** The newest entries. Those whose texts no longer fit keep their summaries. */
function bounded(entries: readonly IndexEntry[]): IndexEntry[] {
  let room = KEPT_CHARACTERS;
  return entries.slice(0, ENTRIES).map((entry) => {
    room -= entry.characters ?? 0;
    return room >= 0 ? entry : { ...entry, restorable: false, characters: null };
  });
}

function summarise(authorship: Authorship, changes: PolicyChanges | undefined): Summary {
  const count = (entries: PolicyEntries): number =>
    Object.values(entries).reduce((sum, list) => sum + list.length, 0);
  return {
    at: Date.now(),
    ...authorship,
    changes: changes ? { added: sample(changes.added), removed: sample(changes.removed) } : null,
    counts: changes ? { added: count(changes.added), removed: count(changes.removed) } : null,
  };
}

/** The first entries that fit in a summary, with every list that `entries` has. */
function sample(entries: PolicyEntries): PolicyEntries {
  let room = SAMPLE_CHARACTERS;
  const fits = (entry: unknown): boolean => room > 0 && (room -= JSON.stringify(entry).length) >= 0;
  const lists = Object.entries<readonly unknown[]>(entries).map(([name, list]) => [name, list.filter(fits)]);
  return Object.fromEntries(lists) as PolicyEntries;
}
