import type * as v from "valibot";
import { sha256 } from "../core/digest.js";
import { parseJsonExactly } from "../core/exact-number.js";
import { satisfying } from "../core/options.js";
import type { Store } from "./store.js";
import { StateError } from "./errors.js";

/** One installation's part of a store. */
export interface InstallationStore {
  readonly store: Store;
  readonly installation: string;
}

/** Reads one of toolrank's own records. One that cannot be read stops whatever would replace it. */
export function parseStored<T extends { readonly version: 1 }>(key: string, text: string): T {
  const stored = tryParse(text);
  if (stored?.version !== 1) throw unreadable(key, text);
  return stored as T;
}

export function tryParse(text: string): { readonly version?: unknown } | null {
  try {
    return parseJsonExactly(text) as object | null;
  } catch {
    return null;
  }
}

export function unreadable(key: string, text: string): StateError {
  const version = tryParse(text)?.version;
  return new StateError(
    "STATE_UNREADABLE",
    typeof version === "number" && version > 1
      ? `A later toolrank wrote the record "${key}". Upgrade this one.`
      : `The record "${key}" is damaged. Restore it from a backup, or remove it.`,
  );
}

/** 128 bits of a text's SHA-256, for keys. */
export function shortDigest(text: string): string {
  return sha256(text).slice(0, 32);
}

/** @internal */
export function storeOption(): v.GenericSchema<Store> {
  return satisfying<Store>(
    (store) => typeof store.read === "function" && typeof store.commit === "function",
    "Give a store, such as memoryStore() or fileStore(path).",
  );
}
