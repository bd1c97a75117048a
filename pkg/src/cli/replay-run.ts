import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { BUILTIN } from "../../generated/constants.js";
import type { Replay, ReplayCounts } from "../../generated/types.js";
import { handleOf, type Policy } from "../core/policy.js";
import { printable } from "../core/printable.js";
import type { AuditEvent } from "../guard/events.js";
import { openInstallation } from "../manage/installation.js";
import { replay } from "../manage/replay.js";
import { tryParse } from "../store/stored.js";
import { Failure, FINDINGS } from "./failure.js";
import { readBuiltinsFile, readFloorFile, readPolicyFile, systemMessage } from "./input.js";
import type { ReplayFlags } from "./replay.js";
import { openStore } from "./store.js";
import { columns } from "./columns.js";
import { counted, paint, print, printJson, shown } from "./terminal.js";

const ROWS_SHOWN = 10;

async function* eventsIn(path: string): AsyncGenerator<AuditEvent> {
  let number = 0;
  try {
    for await (const line of createInterface({ input: createReadStream(path), crlfDelay: Infinity })) {
      number++;
      if (line.trim() === "") continue;
      const event = tryParse(line.trim());
      if (typeof event?.version !== "number")
        throw new Failure(
          `${path}:${number}: This is no event. Give what toolrank activity --export jsonl prints, in UTF-8.`,
        );
      yield event as AuditEvent;
    }
  } catch (cause) {
    if (cause instanceof Failure) throw cause;
    throw new Failure(`${path}: Cannot read this file: ${systemMessage(cause)}.`, { cause });
  }
}

async function replayStore(draft: Policy, flags: ReplayFlags): Promise<Replay> {
  const { store, installation, policyFile, close } = await openStore(flags);
  try {
    // A mistyped path must not read as "nothing changes".
    if (!(await store.installations()).includes(installation))
      throw new Failure(`${policyFile ?? `installation ${installation}`}: There is no such policy.`);
    const { floor } = handleOf(draft);
    const loadFloor = floor === undefined ? undefined : () => floor;
    const opened = openInstallation({ store, installation, builtins: draft.builtins, loadFloor });
    return await opened.replay({ policy: draft.text }, { since: flags.since, until: flags.until });
  } finally {
    await close();
  }
}

function printSection(title: string, rows: readonly string[][], headings: readonly string[] = []): void {
  if (rows.length === 0) return;
  print(`\n${paint("bold", title)}`);
  const table = [...(headings.length > 0 ? [headings] : []), ...rows.slice(0, ROWS_SHOWN)];
  for (const line of columns(table)) print(`  ${line}`);
  if (rows.length > ROWS_SHOWN) print("  There are more. Add --json for them.");
}

function printReport({ summary, causes, tools, people, gaps, examples }: Replay): void {
  const kinds = ["approval", "blocked", "allowed", "unjudged"] as const;
  const row = (counts: ReplayCounts, what: string): string[] => [
    ...kinds.map((kind) => String(counts[kind])),
    what,
  ];
  const named = (of: { connector: string; tool: string }): string =>
    `${shown(of.connector)}/${shown(of.tool)}`;
  print(paint("bold", summary));
  printSection(
    "By cause",
    causes.map((cause) => row(cause.counts, printable(cause.summary))),
    kinds,
  );
  printSection(
    "By tool",
    tools.map((tool) => row(tool.counts, named(tool))),
    kinds,
  );
  printSection(
    "By person",
    people.map(({ counts, person }) => row(counts, shown(person))),
    kinds,
  );
  printSection(
    "Not judged",
    gaps.map((gap) => [counted(gap.calls, "call"), gap.summary]),
  );
  printSection(
    "Examples",
    examples.map((call) => [
      new Date(call.at).toJSON(),
      shown(call.person),
      named(call),
      `${call.was} -> ${call.would ?? "?"}`,
    ]),
  );
}

export async function run(draftPath: string, flags: ReplayFlags): Promise<void> {
  const builtins = await readBuiltinsFile(flags.builtins);
  const floor = await readFloorFile(flags.floor, builtins);
  const { policy: draft } = await readPolicyFile(draftPath, builtins, undefined, floor);
  const { events, since, until } = flags;
  const result = await (events === undefined
    ? replayStore(draft, flags)
    : replay(draft, eventsIn(events), { since, until }));
  // Without the host's own inputs, their absence would pass for the draft's doing.
  if (flags.builtins === undefined && result.causes.some(({ reason }) => reason === "unknown_builtin"))
    throw new Failure(
      `Some calls are of the connector ${BUILTIN}. Give the host's own tools with --builtins.`,
    );
  if (floor === undefined && result.causes.some((cause) => cause.floor))
    throw new Failure("A floor decided some calls. Give it with --floor.");
  if (flags.failOnChange && result.unchanged < result.calls) process.exitCode = FINDINGS;
  if (flags.json) printJson(result);
  else printReport(result);
}
