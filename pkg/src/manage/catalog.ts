import type { Fingerprint, Mark, PolicyChanges, ToolRef } from "../../generated/types.js";
import { administration } from "../core/engine/administration.js";
import { listOf } from "../core/filter.js";
import { withEngine } from "../core/engine/instance.js";
import { InputError, invalid } from "../core/errors.js";
import type { JsonValue } from "../core/json.js";
import { transact } from "../store/transaction.js";
import { checkName, type Tool } from "../core/tool.js";
import { addSighting, observeList, readExternal, type Sighting } from "../catalog/records.js";
import { CATALOG_FOLDER, catalogKey, type KnownTool, StoredConnector } from "../catalog/stored-connector.js";
import type { InstallationStore } from "../store/stored.js";

/** What a server said a tool is. Nothing here has been checked: treat each field as outside text. */
export interface KnownDefinition {
  /** Absent if the tool has always come without a definition. */
  readonly fingerprint?: Fingerprint;
  /** Set if the definition was past the catalog's limits, so that only its fingerprint is known. */
  readonly omitted?: true;
  readonly title?: string;
  readonly description?: string;
  readonly inputSchema?: JsonValue;
  readonly outputSchema?: JsonValue;
  readonly annotations?: JsonValue;
  readonly execution?: JsonValue;
}

/** A tool that someone has received, with the definition that was received last. It can be passed to `decide`. */
export interface CatalogEntry extends Tool, KnownDefinition {
  readonly mark: Mark | null;
  /** Milliseconds since 1970. */
  readonly firstSeenAt: number;
  /** Milliseconds since 1970. It trails the truth by up to two hours. */
  readonly lastSeenAt: number;
  /** While the mark is `changed`: the definition before the first change that nobody has reviewed. */
  readonly previous?: KnownDefinition;
  /** The tool's other known definitions, in order of arrival. */
  readonly variants: readonly KnownDefinition[];
}

/** Every tool that an installation's people have received. It is also a catalog file. */
export interface InstallationCatalog {
  readonly version: 1;
  /** By connector, then in order of arrival. */
  readonly tools: CatalogEntry[];
}

/** A tool that an administrator has opened. */
export interface ReviewedTool {
  readonly connector: string;
  readonly tool: string;
  /** The definition that was shown. If another has arrived since, the mark stays. */
  readonly fingerprint?: Fingerprint | undefined;
}

export async function readEntries(place: InstallationStore): Promise<InstallationCatalog> {
  const lists: CatalogEntry[][] = [];
  for (const key of await place.store.keys(place.installation, CATALOG_FOLDER)) {
    const entries = await transact(place, key, async (transaction) => {
      const stored = await StoredConnector.open(transaction, key);
      return entriesOf(stored, await stored.definitions());
    });
    if (entries.length > 0) lists.push(entries);
  }
  lists.sort(([a], [b]) => ((a?.connector ?? "") < (b?.connector ?? "") ? -1 : 1));
  return { version: 1, tools: lists.flat() };
}

function entriesOf(
  { connector, tools }: StoredConnector,
  definitions: Record<string, object>,
): CatalogEntry[] {
  const current = JSON.parse(
    withEngine(() => administration().currentDefinitions(JSON.stringify(tools))),
  ) as unknown[];
  const known = (fingerprint: Fingerprint): KnownDefinition => ({
    ...(definitions[fingerprint] ?? { omitted: true }),
    fingerprint,
  });
  return tools.map(({ name, mark, firstSeenAt, lastSeenAt, previous, variants }, index) => {
    const shown = current[index];
    return {
      connector,
      name,
      ...(typeof shown === "string" && known(shown)),
      mark: mark ?? null,
      firstSeenAt,
      lastSeenAt,
      ...(previous !== undefined && { previous: known(previous) }),
      variants: variants.flatMap(({ fingerprint }) => (fingerprint === shown ? [] : known(fingerprint))),
    };
  });
}

export async function observe(place: InstallationStore, tools: Iterable<Tool>): Promise<void> {
  const lists = new Map<string, Sighting[]>();
  for (const tool of listOf(tools)) {
    const external = readExternal(tool);
    if (external) addSighting(lists, external);
  }
  for (const [connector, list] of lists) await observeList(place, connector, list);
}

export async function review(place: InstallationStore, tools: readonly ReviewedTool[]): Promise<void> {
  await clearMarks(place, readNamedTools(tools), []);
}

/** Gives how many of the tools the catalog had. A connector's record stays, so a tool that returns is new. */
export async function removeTools(place: InstallationStore, tools: readonly ToolRef[]): Promise<number> {
  let removed = 0;
  for (const [connector, list] of byConnector(readNamedTools(tools))) {
    const names = new Set(list.map(({ name }) => name));
    const without = (known: string): string =>
      JSON.stringify((JSON.parse(known) as KnownTool[]).filter(({ name }) => !names.has(name)));
    removed += await change(place, catalogKey(connector), without, [...names]);
  }
  return removed;
}

function readNamedTools(tools: readonly ReviewedTool[]): ReviewedTool[] {
  if (!Array.isArray(tools)) throw new InputError(invalid("", "Give a list of { connector, tool }."));
  return tools.map((given: Partial<ReviewedTool> | null, index) => {
    const fingerprint: unknown = given?.fingerprint;
    if (
      fingerprint !== undefined &&
      !(typeof fingerprint === "string" && /^v1:[0-9a-f]{64}$/.test(fingerprint))
    )
      throw new InputError(invalid(`/${index}/fingerprint`, "Give the tool's fingerprint from the catalog."));
    return {
      connector: checkName("A connector", given?.connector),
      tool: checkName("A tool", given?.tool),
      fingerprint,
    };
  });
}

/** A pin is a review of that definition, and any other change to a tool's entries is a decision on it. */
export function clearChangedMarks(
  place: InstallationStore,
  { added, removed }: PolicyChanges,
): Promise<void> {
  const ruled = [...added.rules, ...removed.rules].flatMap(({ target }) => ("tool" in target ? target : []));
  return clearMarks(place, added.pins, [...ruled, ...added.baseline, ...removed.baseline]);
}

async function clearMarks(
  place: InstallationStore,
  opened: readonly ReviewedTool[],
  decided: readonly ReviewedTool[],
) {
  const [openedBy, decidedBy] = [byConnector(opened), byConnector(decided)];
  for (const connector of new Set([...openedBy.keys(), ...decidedBy.keys()])) {
    const text = (lists: typeof openedBy): string => JSON.stringify(lists.get(connector) ?? []);
    const names = [openedBy, decidedBy]
      .flatMap((lists) => lists.get(connector) ?? [])
      .map(({ name }) => name);
    const clear = (known: string): string =>
      administration().clearMarks(known, text(openedBy), text(decidedBy));
    await change(place, catalogKey(connector), clear, names);
  }
}

function byConnector(tools: readonly ReviewedTool[]): Map<string, Pick<Sighting, "name" | "fingerprint">[]> {
  const lists = new Map<string, Pick<Sighting, "name" | "fingerprint">[]>();
  for (const { connector, tool, fingerprint } of tools) {
    const list = lists.get(connector) ?? [];
    if (list.push({ name: tool, fingerprint }) === 1) lists.set(connector, list);
  }
  return lists;
}

/** Gives how many tools it removed. A connector's record stays, so a tool that returns is new. */
export async function cleanUp(place: InstallationStore, unseenDays: number): Promise<number> {
  let removed = 0;
  for (const key of await place.store.keys(place.installation, CATALOG_FOLDER)) {
    removed += await change(place, key, (known) =>
      administration().cleanUpTools(known, unseenDays, Date.now()),
    );
  }
  return removed;
}

/** Runs one of the engine's transitions on a connector's tools, or on the named ones, and gives how many it removed. */
function change(
  place: InstallationStore,
  key: string,
  transition: (known: string) => string,
  names?: readonly string[],
): Promise<number> {
  return transact(place, key, async (transaction) => {
    const stored = await StoredConnector.open(transaction, key, names);
    const known = JSON.stringify(stored.tools);
    const text = withEngine(() => transition(known));
    if (text === known) return 0;
    const tools = JSON.parse(text) as KnownTool[];
    await stored.save(tools);
    return stored.tools.length - tools.length;
  });
}
