import { InputError, invalid } from "./errors.js";

/** Refuses what would be ignored: a misspelt option could widen access, or read as "nothing found". */
export function checkOptions<T>(options: T | undefined, known: readonly (keyof T & string)[]): void {
  if (options === undefined) return;
  const isObject = typeof options === "object" && options !== null && !Array.isArray(options);
  const unknown = isObject ? Object.keys(options).find((key) => !known.includes(key as never)) : "";
  if (unknown === undefined) return;
  const fault = isObject ? "Unknown option. " : "";
  throw new InputError(
    invalid(unknown && `/${unknown}`, `${fault}Give the options as { ${known.join(", ")} }.`),
  );
}
