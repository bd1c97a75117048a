/**
 * A reporter for `node --test` that gives one line for each skipped test or suite.
 * @param {AsyncIterable<import("node:test/reporters").TestEvent>} events
 * @returns {AsyncGenerator<string>}
 */
export default async function* skips(events) {
  for await (const event of events) {
    if (event.type !== "test:pass") continue;
    const { name, skip, todo } = event.data;
    if (skip || todo) yield `${name}: ${skip || todo}\n`;
  }
}
