/** Some work did not end in time. */
export class Overdue extends Error {}

const RESOLVED = /* @__PURE__ */ Promise.resolve();

/** The value, or a rejection once `milliseconds` have passed. What is there at once costs no timer. */
export function within<T>(milliseconds: number, what: string, work: T | PromiseLike<T>): T | Promise<T> {
  if (typeof (work as PromiseLike<T> | undefined)?.then !== "function") return work as T;
  return new Promise((resolve, reject) => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let isSettled = false;
    function stop(): void {
      isSettled = true;
      clearTimeout(timer);
    }
    Promise.resolve(work).then(
      (value) => (stop(), resolve(value)),
      (error: unknown) => (stop(), reject(error)),
    );
    // A promise that was settled already has told the two above by the time that this runs.
    void RESOLVED.then(() => {
      if (!isSettled)
        timer = setTimeout(
          () => reject(new Overdue(`${what} took more than ${milliseconds} ms.`)),
          milliseconds,
        );
    });
  });
}

/** Lets timers and I/O run, which a chain of resolved promises never does. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve));
}
