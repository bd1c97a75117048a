// A `Store` on IndexedDB, so that the standalone console keeps its installation over a reload.
import { type DBSchema, openDB } from "idb";
import type { Store, StoredRecord } from "toolrank";

const DATABASE = "toolrank-console";
/** The version of the stored format. The browser refuses to open a later one. */
const VERSION = 1;

type Key = [installation: string, key: string];

interface Schema extends DBSchema {
  records: { key: Key; value: StoredRecord };
  logs: { key: Key; value: string[] };
}

export async function browserStore(): Promise<{ store: Store; clear(): Promise<unknown> }> {
  const database = await openDB<Schema>(DATABASE, VERSION, {
    upgrade(created) {
      created.createObjectStore("records");
      created.createObjectStore("logs");
    },
  });

  const kept: Store = {
    read: (installation, key) => database.get("records", [installation, key]),
    async write(installation, key, text, expected) {
      const { store, done } = database.transaction("records", "readwrite");
      const attempt = async () => {
        if ((await store.get([installation, key]))?.revision !== expected) return false;
        if (text === undefined) await store.delete([installation, key]);
        else await store.put({ text, revision: newRevision() }, [installation, key]);
        return true;
      };
      return (await Promise.all([attempt(), done]))[0];
    },
    async keys(installation, folder) {
      const keys = await database.getAllKeys("records");
      return keys.flatMap(([owner, key]) =>
        owner === installation && key.startsWith(`${folder}/`) ? [key] : [],
      );
    },
    async append(installation, log, entries, keep) {
      const { store, done } = database.transaction("logs", "readwrite");
      const add = async () => {
        const all = ((await store.get([installation, log])) ?? []).concat(entries);
        await store.put(all.slice(Math.max(0, all.length - keep)), [installation, log]);
      };
      await Promise.all([add(), done]);
    },
    async entries(installation, log, limit) {
      return ((await database.get("logs", [installation, log])) ?? []).toReversed().slice(0, limit);
    },
    async installations() {
      return [...new Set((await database.getAllKeys("records")).map(([installation]) => installation))];
    },
  };
  return { store: kept, clear: () => Promise.all([database.clear("records"), database.clear("logs")]) };
}

function newRevision(): string {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}
