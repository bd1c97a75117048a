import type { Explanation, Fingerprint, ToolRef, Verdict } from "../generated/types.js";
import { withEngine } from "./engine/instance.js";
import { type Memo, NOWHERE, type Place, type Row, verdictOf, type View } from "./engine/memo.js";
import { InputError } from "./errors.js";
import type { Person } from "./identity.js";
import { definitionText, fingerprintOfText, type Tool } from "./tool.js";

/** What one person may use under one policy. */
export interface Access {
  /** The verdict on one tool. Never throws: whatever is wrong gives a block. */
  decide<T extends Tool>(tool: T): Readonly<Verdict>;
  /** The caller's own objects that are not blocked, in order. Those that need approval stay in. */
  filter<T extends Tool>(tools: Iterable<T>): T[];
  /** The verdict, each rule that matched and why it lost, and any ignored roles. Never throws. */
  explain<T extends Tool>(tool: T): Explanation;
}

export const ENGINE_FAILED: Readonly<Verdict> = Object.freeze({
  decision: "block",
  reason: "policy_unavailable",
  rule: null,
});

// The codes of `Grant` in `src/wasm/codes.rs`.
const ABSENT = 0;
const HELD = 1;
const MALFORMED = 2;

const NO_ROWS: readonly (Row | undefined)[] = [];

/** A pinned tool's last definition, since comparing text is quicker than hashing it. */
const lastSeen = new WeakMap<Place, { text: string; fingerprint: Fingerprint | undefined }>();

export class PersonAccess implements Access {
  readonly #memo: Memo;
  readonly #person: Person | undefined;
  readonly #onFailure: ((error: unknown) => void) | undefined;
  // These three are set at the first decision, so that an engine failure blocks only that call.
  #view: View | undefined;
  /** Granted names, by the row of their connector. `null` if the grants are malformed. */
  #grants: (Set<unknown> | undefined)[] | null | undefined;
  /** Remembered verdicts, which hold for tools without a grant. */
  #rows = NO_ROWS;

  constructor(memo: Memo, person: Person | undefined, onFailure?: (error: unknown) => void) {
    this.#memo = memo;
    this.#person = person;
    this.#onFailure = onFailure;
  }

  decide(tool: Tool): Readonly<Verdict> {
    let connector: unknown, name: unknown;
    try {
      ({ connector, name } = tool);
    } catch {
      // The name stays unset, so the engine blocks the tool as invalid.
    }
    const place = this.#memo.known(connector, name);
    if (place !== undefined) {
      const verdict = this.#rows[place.row]?.verdicts[place.cell];
      if (verdict !== undefined && this.#grants?.[place.row]?.has(name) !== true) return verdict;
    }
    return this.#ask(tool, connector, name);
  }

  filter<T extends Tool>(tools: Iterable<T>): T[] {
    const list = listOf(tools);
    const permitted: T[] = [];
    for (let index = 0; index < list.length; index++) {
      const tool = list[index] as T;
      if (this.decide(tool).decision !== "block") permitted.push(tool);
    }
    return permitted;
  }

  explain(tool: Tool): Explanation {
    let connector: unknown, name: unknown;
    try {
      ({ connector, name } = tool);
    } catch {
      // As in `decide`.
    }
    try {
      this.#view ??= this.#prepare();
      const place = this.#memo.place(connector, name);
      const grant = this.#grant(place, name);
      const fingerprint = pinnedFingerprint(place, tool);
      // "*" is in no declared role, so a lone surrogate cannot turn into one that is.
      const roles = JSON.stringify(this.#person?.roles.map((role) => role.replace(/\p{Cs}/gu, "*")) ?? null);
      return withEngine(
        () =>
          this.#memo.resident.load().explain(place.row, place.cell, roles, grant, fingerprint) as Explanation,
      );
    } catch (error) {
      this.#onFailure?.(error);
      return { ...ENGINE_FAILED, summary: `Blocked: ${String(error)}`, matches: [], ignoredRoles: [] };
    }
  }

  #ask(tool: Tool, connector: unknown, name: unknown): Readonly<Verdict> {
    try {
      const memo = this.#memo;
      const view = (this.#view ??= this.#prepare());
      const place = memo.place(connector, name);
      const grant = this.#grant(place, name);
      const fingerprint = pinnedFingerprint(place, tool);
      return withEngine(() => {
        const row = memo.row(view, place);
        const shared = grant === ABSENT && !place.pinned;
        const known = shared ? row.verdicts[place.cell] : undefined;
        if (known !== undefined) return known;
        const verdict = verdictOf(
          memo.resident.load().judge(place.row, place.cell, row.standing, grant, fingerprint),
        );
        if (shared) memo.remember(row, place, verdict);
        return verdict;
      });
    } catch (error) {
      this.#onFailure?.(error);
      return ENGINE_FAILED;
    }
  }

  #prepare(): View {
    const person = this.#person;
    if (person === undefined) return { roles: undefined, rows: [] };
    const view = this.#memo.view(person.roles);
    if (person.grants?.length !== 0) this.#grants = this.#placeGrants(person.grants);
    if (this.#grants !== null) this.#rows = view.rows;
    return view;
  }

  #placeGrants(grants: readonly ToolRef[] | undefined): Set<unknown>[] | null {
    if (grants === undefined) return null;
    const byRow: Set<unknown>[] = [];
    for (const { connector, tool } of grants) {
      const { row, cell } = this.#memo.place(connector, tool);
      if (row !== NOWHERE.row) (byRow[row] ??= new Set()).add(tool);
      else if (cell === NOWHERE.cell) return null;
    }
    return byRow;
  }

  #grant(place: Place, name: unknown): number {
    if (this.#grants === null) return MALFORMED;
    return this.#grants?.[place.row]?.has(name) === true ? HELD : ABSENT;
  }
}

/** A missing list, or anything else that is no list, holds no tools. */
export function listOf<T>(tools: Iterable<T>): readonly T[] {
  if (Array.isArray(tools)) return tools as T[];
  return typeof tools === "object" && tools !== null && Symbol.iterator in tools ? [...tools] : [];
}

/** A definition that cannot be read has no fingerprint, so its pin blocks the tool. */
function pinnedFingerprint(place: Place, tool: Tool): Fingerprint | undefined {
  if (!place.pinned) return undefined;
  let text: string;
  try {
    text = definitionText(tool);
  } catch {
    return undefined;
  }
  let seen = lastSeen.get(place);
  if (seen?.text !== text) {
    try {
      seen = { text, fingerprint: fingerprintOfText(text) };
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
    lastSeen.set(place, seen);
  }
  return seen.fingerprint;
}
