import { LRU } from "tiny-lru";
import { within } from "../core/deadline.js";
import { DAY_MS } from "../core/moment.js";
import { HOST, type NewEvent } from "../store/store.js";
import { parseStored } from "../store/stored.js";
import { transact } from "../store/transaction.js";
import type { Settings } from "./options.js";

/** How long one installation's audit trail is kept. It is in the store, so that every guard agrees. */
export interface Retention {
  /** After how many days an event is removed. `null`: never. */
  readonly days: number | null;
  /** How many of the newest binds and bare decisions are kept. */
  readonly routineEvents: number;
}

const KEY = "retention";
const DEFAULT_RETENTION: Retention = { days: null, routineEvents: 10_000 };
const PAUSE_MS = 3_600_000;

interface Tidied {
  readonly at: number;
  /** The binds and decisions that may still be stored before they are trimmed again. */
  room: number;
}

function retentionIn(text: string | undefined): Retention {
  const { days, routineEvents } =
    text === undefined ? DEFAULT_RETENTION : parseStored<Retention & { version: 1 }>(KEY, text);
  return { days, routineEvents };
}

/** Removes what has expired, and the events that are past their installation's retention. */
export class Upkeep {
  readonly #settings: Settings;
  readonly #tidied = new LRU<Tidied>(100_000);
  readonly #running = new Map<string, Promise<void>>();

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  async retention(installation: string): Promise<Retention> {
    const { store, timeoutMs } = this.#settings;
    return retentionIn(
      (await within(timeoutMs, "Reading the retention", store.read(installation, KEY)))?.text,
    );
  }

  /** The event is stored together with the change. */
  setRetention(installation: string, change: Partial<Retention>, event?: NewEvent): Promise<Retention> {
    return transact({ store: this.#settings.store, installation }, KEY, async (transaction) => {
      const retention = { ...retentionIn(await transaction.read(KEY)), ...change };
      transaction.write(KEY, JSON.stringify({ version: 1, ...retention }));
      if (event) transaction.record(event);
      return retention;
    });
  }

  async cleanUp(installation: string): Promise<void> {
    const { store, auditRetention: routineEvents } = this.#settings;
    const now = Date.now();
    const retention = await (routineEvents === undefined
      ? this.retention(installation)
      : this.setRetention(installation, { routineEvents }));
    this.#tidied.set(installation, { at: now, room: retention.routineEvents / 4 });
    const eventsBefore = retention.days === null ? undefined : now - retention.days * DAY_MS;
    await store.prune(installation, { expiredAt: now, eventsBefore, routineKept: retention.routineEvents });
    await store.prune(HOST, { expiredAt: now });
  }

  /** Cleans up in the background: at first use, then hourly, and whenever many routine events have come. */
  noteUse(installation: string, routineEvents = 0): void {
    const [tidied, now] = [this.#tidied.get(installation), Date.now()];
    if (tidied && (tidied.room -= routineEvents) > 0 && Math.abs(now - tidied.at) < PAUSE_MS) return;
    if (this.#running.has(installation)) return;
    // One that fails is not tried again at every call.
    this.#tidied.set(installation, { at: now, room: DEFAULT_RETENTION.routineEvents });
    const running = this.cleanUp(installation).catch(this.#settings.report);
    this.#running.set(
      installation,
      running.finally(() => this.#running.delete(installation)),
    );
  }

  async flush(): Promise<void> {
    await Promise.all(this.#running.values());
  }
}
