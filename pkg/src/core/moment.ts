import * as v from "valibot";
import { satisfying } from "./options.js";

export const DAY_MS = 86_400_000;

/** A date, milliseconds since 1970, or ISO text: a day, or a time with its zone. */
export type Moment = Date | number | string;

/** A time without a zone would mean something else on each machine. */
const ISO = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d))?$/;

function millisecondsOf(given: Moment): number {
  if (typeof given !== "string")
    return given instanceof Date || typeof given === "number" ? Math.ceil(+given) : NaN;
  // Some engines read the 30th of February as a day in March.
  const day = given.slice(0, 10);
  return ISO.test(given) && new Date(day).toJSON()?.startsWith(day) ? Date.parse(given) : NaN;
}

/** @internal */
export function moment(): v.GenericSchema<Moment, number> {
  const advice = 'Give a date, milliseconds since 1970, or text such as "2027-01-31" or "2027-01-31T09:00Z".';
  return v.pipe(
    satisfying<Moment>((given) => Number.isSafeInteger(millisecondsOf(given)), advice),
    v.transform(millisecondsOf),
  );
}
