// Asks the engine what a tool's conditions and budgets make of one call.
import type { ConversationEntry, Verdict } from "../../generated/types.js";
import { selectArguments, Selection, type Steps } from "./arguments.js";
import { NOT_FLAT, readFlatValues, writeFlatCall } from "./engine/flat-call.js";
import { withEngine } from "./engine/instance.js";
import type { PolicyHandle } from "./engine/policy-handle.js";
import { isPlainObject, toJson } from "./json.js";

/** One call of a tool, and what came before it. What is left out is unknown, and passes no test. */
export interface CallFacts {
  /** The call's arguments. Give `{}` for a call that has none. */
  readonly args?: unknown;
  /** The conversation so far, which also stands for the budgets' usage. Give `[]` for a new one. */
  readonly history?: readonly ConversationEntry[] | undefined;
}

/** `Reads` in `src/wasm/policy.rs`. */
interface Reads {
  readonly pointers: readonly Steps[];
  readonly roles: readonly string[];
  readonly history: boolean;
  readonly listing: boolean;
}

const MOST_FLAT_KEYS = 8;
const NO_CLAUSE = 0;
const NO_ROLES: readonly string[] = [];
const UNREAD: CallFacts = {};

/** The conditions and budgets that reach one tool. */
export class ToolConditions {
  readonly selection: Selection;
  readonly #handle: PolicyHandle;
  readonly #connector: number;
  readonly #tool: number;
  readonly #reads: Reads;
  readonly #testedRoles: ReadonlySet<string>;
  /** The keys that the pointers name, if there are few and each is at the top level. */
  readonly #flatKeys: readonly string[] | undefined;
  readonly #verdicts = new Map<number, Verdict>();

  /** `connector` and `tool` are the engine's codes, and `reads` is its answer for them. */
  constructor(handle: PolicyHandle, connector: number, tool: number, reads: string) {
    this.#handle = handle;
    this.#connector = connector;
    this.#tool = tool;
    const { pointers, roles } = (this.#reads = JSON.parse(reads) as Reads);
    this.selection = new Selection(pointers);
    this.#testedRoles = new Set(roles);
    const isFlat = pointers.length <= MOST_FLAT_KEYS && pointers.every((steps) => steps.length === 1);
    this.#flatKeys = isFlat ? (pointers.flat() as string[]).map(interned) : undefined;
  }

  /** The verdict on a call that the ranks do not block. */
  decide(ranked: Verdict, allRoles: readonly string[], call: CallFacts | undefined): Verdict {
    const approval = ranked.decision === "approval";
    const roles = this.#rolesThatMatter(allRoles);
    let { args, history } = UNREAD;
    let values: unknown[] | undefined;
    try {
      ({ args, history } = call ?? UNREAD);
      if (!this.#reads.history) history = undefined;
      if (this.#flatKeys !== undefined && history === undefined)
        values = readFlatValues(args, this.#flatKeys);
    } catch {
      // What throws when it is read stays unknown.
    }
    let clause = values === undefined ? NOT_FLAT : this.#askFlat(approval, roles, values);
    if (clause === NOT_FLAT) clause = this.#askInJson(approval, roles, { args, history });
    return this.#verdictOf(clause, ranked);
  }

  /** The verdict that a list of tools shows: the ranks', tightened by what holds for every call. */
  listed(ranked: Verdict, allRoles: readonly string[]): Verdict {
    if (!this.#reads.listing) return ranked;
    const roles = JSON.stringify(this.#rolesThatMatter(allRoles));
    const approval = ranked.decision === "approval";
    const clause = withEngine(() =>
      this.#handle.load().listingClause(this.#connector, this.#tool, approval, roles),
    );
    return this.#verdictOf(clause, ranked);
  }

  /** The arguments and the history as JSON for the engine. Each is undefined where it is unknown. */
  textsOf(call: CallFacts | undefined): [args: string | undefined, history: string | undefined] {
    try {
      const { args, history } = call ?? UNREAD;
      return [
        args === undefined ? undefined : selectArguments(args, this.selection).text,
        history === undefined || !this.#reads.history ? undefined : historyText(history),
      ];
    } catch {
      return [undefined, undefined];
    }
  }

  #rolesThatMatter(roles: readonly string[]): readonly string[] {
    return this.#testedRoles.size === 0 ? NO_ROLES : roles.filter((role) => this.#testedRoles.has(role));
  }

  #askFlat(approval: boolean, roles: readonly string[], values: readonly unknown[]): number {
    return withEngine(() => {
      const compiled = this.#handle.load();
      const length = writeFlatCall(roles, this.#flatKeys as string[], values);
      return length === NOT_FLAT
        ? NOT_FLAT
        : compiled.decidingClauseOfFlatCall(this.#connector, this.#tool, approval, length);
    });
  }

  #askInJson(approval: boolean, roles: readonly string[], call: CallFacts): number {
    const [args, history] = this.textsOf(call);
    return withEngine(() =>
      this.#handle
        .load()
        .decidingClause(this.#connector, this.#tool, approval, JSON.stringify(roles), args, history),
    );
  }

  #verdictOf(clause: number, ranked: Verdict): Verdict {
    return clause === NO_CLAUSE ? ranked : (this.#verdicts.get(clause) ?? this.#addVerdict(clause));
  }

  #addVerdict(clause: number): Verdict {
    const verdict = frozenVerdict(withEngine(() => this.#handle.load().clauseVerdict(clause) as Verdict));
    this.#verdicts.set(clause, verdict);
    return verdict;
  }
}

/** Text from wasm compares by content. As a property key it compares with literals by address. */
function interned<Text extends string>(text: Text): Text {
  return Object.keys({ __proto__: null, [text]: 0 })[0] as Text;
}

/** Built from literals: a frozen copy made by spreading gets a shape of its own, which slows every reader. */
export function frozenVerdict({ decision, reason, rule, id, floor }: Verdict): Verdict {
  const verdict: Verdict = { decision: interned(decision), reason: interned(reason), rule };
  if (id !== undefined) verdict.id = id;
  if (floor) verdict.floor = floor;
  return Object.freeze(verdict);
}

/** A history that has no JSON form becomes `null`, which the engine counts as unknown, and says so. */
function historyText(history: unknown): string {
  const withNamesOnly = (entry: unknown) => {
    if (!isPlainObject(entry) || typeof entry["tool"] !== "object" || entry["tool"] === null) return entry;
    const { connector, name, tool } = entry["tool"] as Record<string, unknown>;
    return { ...entry, tool: { connector, name: name ?? tool } };
  };
  try {
    return toJson(Array.isArray(history) ? history.map(withNamesOnly) : history);
  } catch {
    return "null";
  }
}
