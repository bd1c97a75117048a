import { setTimeout as sleep } from "node:timers/promises";

/** Asks until the condition gives a truthy value, and gives that. The limit only ends a test that hangs. */
export async function until(condition, what = String(condition)) {
  for (const limit = performance.now() + 90_000; performance.now() < limit; await sleep(20)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Never happened: ${what}`);
}
