import { pipeline } from "node:stream/promises";
import { exportActivity } from "../admin/activity-export.js";
import type { ActivityFilter, RecordedEvent } from "../guard/activity.js";
import { shortId } from "../proxy/short-id.js";
import type { ActivityOptions } from "./activity.js";
import { withGuard } from "./store.js";
import { columns } from "./columns.js";
import { print, printJson, shown } from "./terminal.js";

export function activity(options: ActivityOptions): Promise<void> {
  const { since, until, type, user, connector, tool, outcome, by, approval, search, limit, after } = options;
  // The lists show only the end of an approval's id, which no index holds.
  const isShort = approval !== undefined && approval === shortId(approval) && search === undefined;
  const filter = {
    since,
    until,
    type,
    ...(user !== undefined && { person: user }),
    connector,
    tool,
    outcome,
    by,
    ...(isShort ? { search: approval } : { approvalId: approval, search }),
  } as ActivityFilter;
  return withGuard(options, async (guard) => {
    if (options.export !== undefined)
      return copyOut(await exportActivity(guard, { ...filter, format: options.export }));
    const events = await guard.activity({ ...filter, limit, after });
    const next = events.length === limit ? (events.at(-1)?.cursor ?? null) : null;
    if (options.json) return printJson({ events, next });
    if (events.length === 0) return print("No event matches.");
    columns(events.map(cellsOf)).forEach((line) => print(line));
    if (next !== null) print(`There may be more. Add --after ${next} for them.`);
  });
}

async function copyOut(stream: ReadableStream<Uint8Array>): Promise<void> {
  await pipeline(stream as unknown as AsyncIterable<Uint8Array>, process.stdout, { end: false }).catch(
    (error: NodeJS.ErrnoException) => {
      // A reader such as `head` may leave early.
      if (error.code !== "EPIPE") throw error;
    },
  );
}

function cellsOf(event: RecordedEvent): string[] {
  const name = (given: string | null | undefined): string => (typeof given === "string" ? shown(given) : "-");
  const tool = "connector" in event ? `${name(event.connector)}/${name(event.tool)}` : "";
  const approval =
    "approvalId" in event && event.approvalId ? `approval ${name(shortId(event.approvalId))}` : "";
  const [what, ...details] = wordsFor(event, name);
  return [
    new Date(event.at).toISOString(),
    name(event.person),
    what,
    tool,
    [...details, approval].filter(Boolean).join(", "),
  ];
}

function wordsFor(event: RecordedEvent, name: (given: string | undefined) => string): [string, ...string[]] {
  switch (event.type) {
    case "bind":
      return [
        "bind",
        Object.entries(event.counts)
          .map(([decision, count]) => `${count} ${decision}`)
          .join(", "),
      ];
    case "decision":
      return ["decision", event.verdict.decision, event.verdict.reason];
    case "call":
      return [
        event.outcome,
        event.reason ?? event.verdict.reason,
        ...(event.applied ?? []).map(({ id, floor }) => name(id) + (floor ? " (floor)" : "")),
        event.approvedBy === undefined ? "" : `approved by ${name(event.approvedBy)}`,
      ];
    case "answer":
      return [event.answer, `by ${name(event.by)}`];
    case "refused_answer":
      return ["refused answer", `${event.answer} by ${name(event.by)}`, event.reason];
    case "administration":
      return [event.action, `by ${name(event.by)}`];
    default:
      return [name((event as { type?: string }).type)];
  }
}
