import { JSON_BYTES, JSON_DEPTH, JSON_VALUES } from "../../generated/constants.js";
import type { Issue } from "../../generated/types.js";
import { InputError, invalid, tooLarge } from "./errors.js";
import { ExactNumber, stringifyJson } from "./exact-number.js";

/** Any value that JSON holds faithfully. */
export type JsonValue =
  null | boolean | number | ExactNumber | string | JsonValue[] | { [key: string]: JsonValue };

/** The code of the last digit. Comparing with it spares most keys a pattern. */
const NINE = 57;

/** What to put in place of a value that JSON cannot hold. `undefined` leaves the property out. */
type Substitute = (value: unknown, path: readonly (string | number)[]) => JsonValue | undefined;

/** Objects from another realm count. Instances do not: their getters would go unread. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Copies data, reading each property once. Unlike `JSON.stringify` it changes nothing silently. */
export function copyJson(
  root: unknown,
  substitute: Substitute,
  Refusal: new (issues: Issue[]) => Error,
): JsonValue | undefined {
  /** The keys that lead to the value being copied, and after them whatever earlier values left. */
  const path: (string | number)[] = [];
  let values = 0;
  let characters = 0;

  function child(key: string | number, value: unknown, depth: number): JsonValue | undefined {
    if (++values > JSON_VALUES) throw new Refusal(tooLarge(`${JSON_VALUES} keys and values`));
    if (typeof value === "string") characters += value.length;
    if (characters > JSON_BYTES) throw new Refusal(tooLong());
    if (typeof value === "string") return value;
    if (depth >= JSON_DEPTH)
      throw new Refusal(tooLarge(`${JSON_DEPTH} levels of nesting, or it contains itself`));
    path[depth] = key;
    return copy(value, depth + 1);
  }

  function copy(value: unknown, depth: number): JsonValue | undefined {
    if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
    // Adding zero turns -0 into the 0 that JSON writes for it.
    if (typeof value === "number" && Number.isFinite(value)) return value + 0;
    if (Array.isArray(value)) {
      const items: JsonValue[] = [];
      for (let index = 0; index < value.length; index++)
        items.push(child(index, value[index], depth) ?? null);
      return items;
    }
    if (!isPlainObject(value)) return ExactNumber.is(value) ? value : substitute(value, path.slice(0, depth));
    const keys = Object.keys(value);
    const isPrepared = keys.some(isSpecialKey);
    const fields = isPrepared ? objectWithKeys(keys) : {};
    for (const key of keys) {
      characters += key.length;
      const field = child(key, value[key], depth);
      if (field !== undefined) fields[key] = field;
      else if (isPrepared) delete fields[key];
    }
    return fields;
  }

  return copy(root, 0);
}

/**
 * Whether adding this key to an object may go wrong. `__proto__` would set its prototype. A number is
 * kept out of order, and takes room for all the numbers below it: 12 KB for the key "1000".
 */
export function isSpecialKey(key: string): boolean {
  return (key.charCodeAt(0) <= NINE && /^\d+$/.test(key)) || key === "__proto__";
}

/** `JSON.parse` makes any key an ordinary property, in no more room than it needs. */
function objectWithKeys(keys: readonly string[]): Record<string, JsonValue> {
  return JSON.parse(`{${keys.map((key) => `${JSON.stringify(key)}:0`).join()}}`) as Record<string, JsonValue>;
}

export function tooLong(): Issue[] {
  return tooLarge(`${JSON_BYTES >> 20} MiB`);
}

export function pointerTo(path: readonly (string | number)[]): string {
  return path.map((key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

/** The issue for a value that JSON cannot hold. */
export function notJson(value: unknown, path: readonly (string | number)[]): Issue[] {
  const kind =
    typeof value === "object"
      ? "an instance of a class, such as a Date or a Map"
      : value === undefined || typeof value === "number"
        ? String(value)
        : `a ${typeof value}`;
  return invalid(pointerTo(path), `JSON cannot hold ${kind}. Give plain data.`);
}

/** JSON text of an input for the engine. A property that is `undefined` is absent. */
export function toJson(input: unknown): string {
  const substitute: Substitute = (value, path) => {
    if (value === undefined) return undefined;
    throw new InputError(notJson(value, path));
  };
  return stringifyJson(copyJson(input, substitute, InputError) ?? null);
}

/** Whether `value` would be copied to the same data. In doubt it says no. */
export function sameData(value: unknown, copy: JsonValue | undefined): boolean {
  if (typeof copy !== "object" || copy === null) return value === copy;
  if (Array.isArray(copy)) {
    if (!Array.isArray(value) || value.length !== copy.length) return false;
    for (let index = 0; index < copy.length; index++) if (!sameData(value[index], copy[index])) return false;
    return true;
  }
  if (ExactNumber.is(copy)) return ExactNumber.is(value) && String(value) === String(copy);
  if (!isPlainObject(value)) return false;
  const keys = Object.keys(copy);
  let matched = 0;
  for (const key in value) {
    if (keys[matched++] !== key) return false;
    const [field, copied] = [value[key], copy[key]];
    if (field !== copied && !sameData(field, copied)) return false;
  }
  return matched === keys.length;
}

export function deepFreeze<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}
