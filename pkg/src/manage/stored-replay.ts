import type { Replay } from "../../generated/types.js";
import { optionsOf, readOptions } from "../core/options.js";
import { DAY_MS } from "../core/moment.js";
import { PolicyError } from "../core/errors.js";
import type { Policy } from "../core/policy.js";
import type { EventPlace } from "../store/store.js";
import { type InstallationStore, parseStored, tryParse } from "../store/stored.js";
import { aboveFloor } from "./floor.js";
import type { PolicyEditor } from "./policy-editor.js";
import { planOf, type ProposedChange } from "./preview.js";
import type { TrailEvent } from "./replay-event.js";
import { replayFrom, replayOptions, type ReplayRange } from "./replay.js";

const PAGE = 1_000;

async function* storedEvents(
  { store, installation }: InstallationStore,
  since: number,
  until: number,
): AsyncGenerator<TrailEvent> {
  for (let after: EventPlace | undefined; ;) {
    const page = await store.events(installation, { since, until, after, oldestFirst: true, limit: PAGE });
    for (const { text, at } of page) {
      const event = tryParse(text);
      yield (event?.version === 1 ? event : { type: "damaged", at }) as TrailEvent;
    }
    if ((after = page[PAGE - 1]) === undefined) return;
  }
}

/** The time before which the installation's retention removes events, if it does. */
async function keptSince({ store, installation }: InstallationStore): Promise<number | undefined> {
  const record = await store.read(installation, "retention");
  const days = record && parseStored<{ version: 1; days: number | null }>("retention", record.text).days;
  return days ? Date.now() - days * DAY_MS : undefined;
}

/** Replays an installation's own audit trail under a change to its policy. */
export async function replayStored(
  place: InstallationStore,
  editor: PolicyEditor,
  floor: Policy | undefined,
  change: ProposedChange,
  range: ReplayRange | undefined,
): Promise<Replay> {
  const options = readOptions(optionsOf(replayOptions()), range);
  const plan = planOf(editor, change);
  const synced = await editor.history.sync();
  async function policyAt(revision: string): Promise<string | undefined> {
    const entry = synced.entries.find((known) => known.revision === revision);
    const text = entry && (await editor.history.entry(synced, entry.number)).text;
    // The host's built-ins may have changed since.
    return text && !(editor.stored.tryCompile(text) instanceof PolicyError) ? text : undefined;
  }
  // Without an end, a busy installation's replay would chase its new calls.
  const until = options.until ?? Date.now() + 1;
  return replayFrom(aboveFloor(await plan(synced), floor), (since) => storedEvents(place, since, until), {
    ...options,
    policyAt,
    recordedSince: await keptSince(place),
  });
}
