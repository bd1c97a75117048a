// Digests of text and of data. Every call's arguments get one, so they do not cross into the engine
// to be hashed: copying them there would cost more than all the rest of the call.
import * as engine from "../../generated/engine.js";
import { withEngine } from "./engine/instance.js";
import { ExactNumber, stringifyJson } from "./exact-number.js";
import { isSpecialKey, type JsonValue } from "./json.js";

type Hash = (algorithm: "sha256", text: string) => string;

let hash: Hash | undefined;

/** SHA-256 in lower-case hexadecimal. The web's own hashing cannot answer at once, so the engine stands in there. */
export function sha256(text: string): string {
  hash ??=
    globalThis.process?.getBuiltinModule?.("crypto")?.hash ??
    ((_, given) => withEngine(() => engine.textDigest(given)));
  return hash("sha256", text);
}

/** What events call a floor, or a policy that came from `loadPolicy`. */
export function revisionOf(text: string): string {
  return sha256(text).slice(0, 16);
}

/**
 * The text that is the same for all equal data, as `src/json/canonical.rs` defines it. For ordinary data
 * that is what `JSON.stringify` writes once the keys are sorted, and the engine writes any other.
 * @throws {InputError} if the data holds half of a surrogate pair, or a number out of range.
 */
export function canonicalJson(root: JsonValue): string {
  let isOrdinary = true;
  /** The keys of the last object at each depth. The items of a list mostly share theirs, and sorting is slow. */
  const shapes: { keys: string[]; sortedKeys: string[] }[] = [];

  function sorted(value: JsonValue, depth: number): JsonValue {
    if (typeof value === "string") isOrdinary &&= value.isWellFormed();
    if (typeof value !== "object" || value === null || !isOrdinary) return value;
    if (Array.isArray(value)) return value.map((item) => sorted(item, depth + 1));
    if (ExactNumber.is(value)) return (isOrdinary = false);
    const keys = Object.keys(value);
    let shape = shapes[depth];
    if (shape?.keys.length !== keys.length || shape.keys.some((key, index) => key !== keys[index])) {
      shape = shapes[depth] = { keys, sortedKeys: keys.toSorted() };
      isOrdinary &&= keys.every((key) => key.isWellFormed() && !isSpecialKey(key));
      if (!isOrdinary) return value;
    }
    const twin: Record<string, JsonValue> = {};
    for (const key of shape.sortedKeys) twin[key] = sorted(value[key] as JsonValue, depth + 1);
    return twin;
  }

  const twin = sorted(root, 0);
  return isOrdinary ? JSON.stringify(twin) : withEngine(() => engine.canonical(stringifyJson(root)));
}
