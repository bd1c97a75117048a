// Compares and combines policy documents entry by entry. What the result means is for the engine to say.
import type { Connector, Pin, PolicyDocument, Role, Rule, ToolRef } from "toolrank";

interface Entries {
  connectors: Connector;
  roles: Role;
  baseline: ToolRef;
  rules: Rule;
  pins: Pin;
}
export type List = keyof Entries;
export type Entry = Entries[List];

/** The entries of one list that concern the same thing, before and after. Usually at most one each. */
export interface Change {
  readonly key: string;
  readonly list: List;
  readonly before: readonly Entry[];
  readonly after: readonly Entry[];
}

/** Something that both administrators changed, to different values. */
export interface Clash {
  readonly key: string;
  readonly list: List;
  readonly mine: readonly Entry[];
  readonly theirs: readonly Entry[];
}

const LISTS: readonly List[] = ["connectors", "roles", "baseline", "rules", "pins"];

/** JSON that does not depend on the order of keys. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (_, each: unknown) =>
    typeof each === "object" && each !== null && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : each,
  );
}

function keyOf(list: List, entry: Entry): string {
  if ("id" in entry) return JSON.stringify([list, entry.id]);
  if (!("scope" in entry)) return JSON.stringify([list, entry.connector, entry.tool]);
  const { category, connector, tool } = entry.target as Partial<ToolRef & { category: string }>;
  return JSON.stringify([list, entry.scope, category, connector, tool]);
}

function grouped(document: PolicyDocument, list: List): Map<string, Entry[]> {
  return Map.groupBy<string, Entry>(document[list] ?? [], (entry) => keyOf(list, entry));
}

function same(a: readonly Entry[], b: readonly Entry[]): boolean {
  return JSON.stringify(a) === JSON.stringify(b) || canonical(a) === canonical(b);
}

export function compare(from: PolicyDocument, to: PolicyDocument): Change[] {
  return LISTS.flatMap((list) => {
    const [old, current] = [grouped(from, list), grouped(to, list)];
    return [...new Set([...old.keys(), ...current.keys()])]
      .map((key) => ({ key, list, before: old.get(key) ?? [], after: current.get(key) ?? [] }))
      .filter(({ before, after }) => !same(before, after));
  });
}

export function clashesOf(base: PolicyDocument, mine: PolicyDocument, theirs: PolicyDocument): Clash[] {
  const theirChanges = new Map(compare(base, theirs).map(({ key, after }) => [key, after]));
  return compare(base, mine).flatMap(({ key, list, after }) => {
    const other = theirChanges.get(key);
    return other === undefined || same(other, after) ? [] : [{ key, list, mine: after, theirs: other }];
  });
}

/** Their document with my changes on top, except those whose keys are in `yielded`. */
export function merge(
  base: PolicyDocument,
  mine: PolicyDocument,
  theirs: PolicyDocument,
  yielded: ReadonlySet<string>,
): PolicyDocument {
  const merged = { ...theirs, ...(mine.$schema !== base.$schema && { $schema: mine.$schema }) };
  const wanted = compare(base, mine).filter(({ key }) => !yielded.has(key));
  for (const [list, changes] of Map.groupBy(wanted, (change) => change.list)) {
    const unplaced = new Map(changes.map(({ key, after }) => [key, after]));
    const changed = new Set(unplaced.keys());
    const kept = (theirs[list] ?? []).flatMap((entry): readonly Entry[] => {
      const key = keyOf(list, entry);
      const replacement = changed.has(key) ? (unplaced.get(key) ?? []) : [entry];
      unplaced.delete(key);
      return replacement;
    });
    Object.assign(merged, { [list]: kept.concat([...unplaced.values()].flat()) });
  }
  return merged;
}
