import { NAME_UNITS } from "../../generated/constants.js";
import * as engine from "../../generated/engine.js";
import type { Verdict } from "../../generated/types.js";
import { withEngine } from "./instance.js";
import type { Resident } from "./resident.js";

/** Where the engine placed a tool. `src/wasm/codes.rs` defines the integers in this file. */
export interface Place {
  readonly connector: string;
  readonly row: number;
  readonly cell: number;
  readonly pinned: boolean;
  /** By connector, once several have a tool of this name. */
  namesakes: Map<string, Place> | undefined;
}

/** The verdicts on one connector's tools for one standing, shared by all who have that standing. */
export interface Row {
  readonly standing: number;
  readonly verdicts: (Verdict | undefined)[];
}

/** What one set of roles has been told so far. */
export interface View {
  /** Sorted. Absent for an identity that is not valid. */
  readonly roles: number[] | undefined;
  readonly rows: (Row | undefined)[];
}

export const NOWHERE: Place = { connector: "", row: 0, cell: 0, pinned: false, namesakes: undefined };
const UNIDENTIFIED = 0;
const CELLS = 2 ** 20;

// Names come from outside, so what is remembered is bounded. Sizes are estimates in bytes.
const BUDGET = 16 << 20;
const ENTRY = 128;

const verdicts = new Map<number, Verdict>();

/** The shared, frozen verdict for a code. Call inside `withEngine`. */
export function verdictOf(code: number): Verdict {
  let verdict = verdicts.get(code);
  if (verdict === undefined) {
    const { decision, reason, rule } = engine.verdict(code) as Verdict;
    verdict = Object.freeze({ decision, reason, rule });
    verdicts.set(code, verdict);
  }
  return verdict;
}

/** Whether a value reaches the engine as it is: a lone surrogate would become U+FFFD. */
export function crossesIntact(name: unknown): name is string {
  return typeof name === "string" && name.length <= NAME_UNITS && name.isWellFormed();
}

/**
 * Remembers the engine's answers about one policy, so that a repeated question costs a lookup and
 * no call into wasm. It decides nothing itself, and any of it can be dropped at any time.
 */
export class Memo {
  readonly resident: Resident;
  readonly #places = new Map<string, Place>();
  readonly #rows = new Map<number, Row>();
  readonly #views = new Map<string, View>();
  #roleIndexes: Map<string, number> | undefined;
  #size = 0;

  constructor(resident: Resident) {
    this.resident = resident;
  }

  /** The hot path: one lookup, or two for a name that several connectors use. */
  known(connector: unknown, name: unknown): Place | undefined {
    const place = this.#places.get(name as string);
    if (place === undefined) return undefined;
    if (place.namesakes !== undefined) return place.namesakes.get(connector as string);
    return place.connector === connector ? place : undefined;
  }

  place(connector: unknown, name: unknown): Place {
    return this.known(connector, name) ?? this.#locate(connector, name);
  }

  #locate(connector: unknown, name: unknown): Place {
    if (!crossesIntact(connector) || !crossesIntact(name)) return NOWHERE;
    const code = withEngine(() => this.resident.load().locate(connector, name));
    const place: Place = {
      connector,
      row: Math.floor(code / (2 * CELLS)) | 0,
      cell: (code >>> 1) % CELLS,
      pinned: code % 2 === 1,
      namesakes: undefined,
    };
    this.#spend(ENTRY + 2 * (connector.length + name.length));
    const first = this.#places.get(name);
    if (first === undefined) this.#places.set(name, place);
    else (first.namesakes ??= new Map([[first.connector, first]])).set(connector, place);
    return place;
  }

  view(roles: readonly string[]): View {
    const declared = (this.#roleIndexes ??= this.#readRoles());
    const indexes: number[] = [];
    for (const role of roles) {
      const index = declared.get(role);
      if (index !== undefined) indexes.push(index);
    }
    const key = indexes.join();
    let view = this.#views.get(key);
    if (view === undefined) {
      view = { roles: indexes.toSorted((a, b) => a - b), rows: [] };
      this.#spend(2 * ENTRY + 16 * indexes.length);
      this.#views.set(key, view);
    }
    return view;
  }

  /** Call inside `withEngine`. */
  row(view: View, place: Place): Row {
    const known = view.rows[place.row];
    if (known !== undefined) return known;
    const standing = view.roles ? this.resident.load().standing(place.row, view.roles) : UNIDENTIFIED;
    const key = standing * CELLS + place.row;
    let row = this.#rows.get(key);
    if (row === undefined) {
      row = { standing, verdicts: [] };
      this.#spend(2 * ENTRY);
      this.#rows.set(key, row);
    }
    this.#store(view.rows, place.row, row);
    return row;
  }

  remember(row: Row, place: Place, verdict: Verdict): void {
    this.#store(row.verdicts, place.cell, verdict);
  }

  #store<T>(list: (T | undefined)[], index: number, value: T): void {
    this.#spend(12 * Math.max(1, index - list.length));
    list[index] = value;
  }

  #readRoles(): Map<string, number> {
    const ids = JSON.parse(withEngine(() => this.resident.load().roles())) as string[];
    return new Map(ids.map((id, index) => [id, index]));
  }

  #spend(bytes: number): void {
    this.#size += bytes;
    if (this.#size <= BUDGET + 4 * (this.resident.text?.length ?? 0)) return;
    this.#size = bytes;
    this.#places.clear();
    this.#rows.clear();
    this.#views.clear();
  }
}
