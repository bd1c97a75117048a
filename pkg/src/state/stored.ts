import * as engine from "../../generated/engine.js";
import { withEngine } from "../engine/instance.js";
import type { Store } from "../stores/store.js";
import { StateError } from "./errors.js";

/** One installation's part of a store. */
export interface Home {
  readonly store: Store;
  readonly installation: string;
}

/** Reads one of toolrank's own records. One that cannot be read stops whatever would replace it. */
export function parseStored<T extends { readonly version: 1 }>(key: string, text: string): T {
  let version: unknown;
  try {
    const stored = JSON.parse(text) as T;
    if (stored.version === 1) return stored;
    version = stored.version;
  } catch {
    // Reported below, as a record without a version is.
  }
  throw new StateError(
    "STATE_UNREADABLE",
    typeof version === "number" && version > 1
      ? `A later toolrank wrote the record "${key}". Upgrade this one.`
      : `The record "${key}" is damaged. Restore it from a backup, or remove it.`,
  );
}

/** 128 bits of a text's SHA-256, for keys. */
export function shortDigest(text: string): string {
  return withEngine(() => engine.textDigest(text)).slice(0, 32);
}
