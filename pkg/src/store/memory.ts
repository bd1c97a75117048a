import * as v from "valibot";
import { optionsOf, readOptions, wholeNumber } from "../core/options.js";
import {
  type Change,
  EVENT_FIELDS,
  type EventPlace,
  type EventQuery,
  HOST,
  type NewEvent,
  ROUTINE_TYPES,
  type Store,
  type StoredRecord,
} from "./store.js";

export interface MemoryStoreOptions {
  /** How many calls and answers it keeps for each installation. Default 10,000. */
  readonly maxEvents?: number | undefined;
}

interface KeptEvent {
  readonly position: number;
  readonly event: NewEvent;
}

interface Kept {
  readonly records: Map<string, StoredRecord>;
  readonly expiries: Map<string, number>;
  routine: KeptEvent[];
  others: KeptEvent[];
}

/** A store that lasts as long as the process or the page. */
export function memoryStore(options?: MemoryStoreOptions): Store {
  const { maxEvents } = readOptions(optionsOf({ maxEvents: v.optional(wholeNumber(), 10_000) }), options);
  const installations = new Map<string, Kept>();
  let position = 0;

  function open(installation: string): Kept {
    let kept = installations.get(installation);
    if (kept === undefined) {
      kept = { records: new Map(), expiries: new Map(), routine: [], others: [] };
      installations.set(installation, kept);
    }
    return kept;
  }

  function apply({ installation, id, writes = [], appends = [], events = [] }: Change): void {
    const kept = open(installation);
    for (const { key, text, expiresAt, installation: owner = installation } of writes)
      put(open(owner), key, text === undefined ? undefined : { revision: id, text }, expiresAt);
    for (const { keys, text, unless, expiresAt } of appends) {
      for (const key of keys) {
        const old = kept.records.get(key)?.text ?? "";
        const record = { revision: id, text: old.includes(unless) ? old : old + text };
        put(kept, key, record, Math.max(expiresAt, kept.expiries.get(key) ?? 0));
      }
    }
    for (const event of events) {
      const list = ROUTINE_TYPES.includes(event.type) ? kept.routine : kept.others;
      list.push({ position: ++position, event });
    }
    // Trimming in steps keeps a commit from copying the whole list.
    if (kept.others.length > maxEvents * 1.25) kept.others = kept.others.slice(-maxEvents);
  }

  return {
    async read(installation, key) {
      return installations.get(installation)?.records.get(key);
    },
    async keys(installation, folder, { after = "", limit, liveAt = -Infinity } = {}) {
      const { records, expiries } = installations.get(installation) ?? {};
      const wanted = (key: string): boolean =>
        key.startsWith(`${folder}/`) && key > after && (expiries?.get(key) ?? Infinity) > liveAt;
      return [...(records?.keys() ?? [])].filter(wanted).sort().slice(0, limit);
    },
    async commit(change) {
      const records = installations.get(change.installation)?.records;
      if (change.expected?.some(({ key, revision }) => records?.get(key)?.revision !== revision))
        return false;
      apply(change);
      return true;
    },
    async events(installation, query) {
      const { routine = [], others = [] } = installations.get(installation) ?? {};
      const direction = query.oldestFirst ? 1 : -1;
      const compare = (a: EventPlace, b: EventPlace): number =>
        direction * (a.at - b.at || a.position - b.position);
      return routine
        .concat(others)
        .filter(({ event }) => matches(event, query))
        .map((kept) => ({ at: kept.event.at, position: kept.position, text: kept.event.text }))
        .filter((event) => !query.after || compare(event, query.after) > 0)
        .sort(compare)
        .slice(0, query.limit);
    },
    async prune(installation, { expiredAt, eventsBefore, routineKept }) {
      const kept = installations.get(installation);
      if (kept === undefined) return;
      if (expiredAt !== undefined)
        for (const [key, expiresAt] of kept.expiries) if (expiresAt <= expiredAt) put(kept, key, undefined);
      if (routineKept !== undefined) kept.routine.splice(0, kept.routine.length - routineKept);
      if (eventsBefore === undefined) return;
      kept.routine = kept.routine.filter(({ event }) => event.at >= eventsBefore);
      kept.others = kept.others.filter(({ event }) => event.at >= eventsBefore);
    },
    async installations() {
      const used = [...installations].filter(
        ([, { records, routine, others }]) => records.size + routine.length + others.length > 0,
      );
      return used.map(([id]) => id).filter((id) => id !== HOST);
    },
  };
}

function put({ records, expiries }: Kept, key: string, record?: StoredRecord, expiresAt?: number): void {
  if (record === undefined) records.delete(key);
  else records.set(key, Object.freeze(record));
  if (record === undefined || expiresAt === undefined) expiries.delete(key);
  else expiries.set(key, expiresAt);
}

function matches(event: NewEvent, query: EventQuery): boolean {
  const { since = -Infinity, until = Infinity } = query;
  return (
    event.at >= since &&
    event.at < until &&
    EVENT_FIELDS.every((field) => query[field] === undefined || query[field] === event[field])
  );
}
