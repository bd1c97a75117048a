import type { Decision, Explanation, Fingerprint, Share, Verdict } from "../../generated/types.js";
import { selectArguments, type SelectedArguments } from "./arguments.js";
import type { CallFacts, ToolConditions } from "./conditions.js";
import { withEngine } from "./engine/instance.js";
import {
  codeListedAt,
  type ConnectorCodes,
  type ConnectorVerdicts,
  crossesIntact,
  INVALID_CONNECTOR,
  knownToolCode,
  type Memo,
  type RoleVerdicts,
  verdictOf,
} from "./engine/memo.js";
import { filterTools, type Viewer } from "./filter.js";
import { type GrantedNames, groupGrants } from "./grants.js";
import type { Person } from "./identity.js";
import { presentFingerprint } from "./pinned.js";
import type { Tool } from "./tool.js";

/** What one person may use under one policy. */
export interface Access {
  /**
   * The verdict on one call of a tool. Without a call it is the strictest that any call could get.
   * Never throws: whatever is wrong gives a stricter verdict.
   */
  decide<T extends Tool>(tool: T, call?: CallFacts): Readonly<Verdict>;
  /** The caller's own objects that the model may see, in order. Those that need approval stay in. */
  filter<T extends Tool>(tools: Iterable<T>): T[];
  /** The verdict that holds for a tool whatever the call. It is a block exactly when `filter` hides the tool. */
  listed<T extends Tool>(tool: T): Readonly<Verdict>;
  /** The verdict, with what became of each rule, condition and budget, and any ignored roles. Never throws. */
  explain<T extends Tool>(tool: T, call?: CallFacts): Explanation;
  /** Which of a connector's `shares` are open to this person. Never throws. */
  shared(connector: string): Share[];
}

/** A person and a tool as `codes::to_question` in `src/wasm/codes.rs` takes them, in its order. */
export type EngineQuestion = [
  connectorCode: number,
  toolCode: number,
  roles: string,
  grant: number,
  fingerprint: Fingerprint | undefined,
];

export const ENGINE_FAILED: Readonly<Verdict> = Object.freeze({
  decision: "block",
  reason: "policy_unavailable",
  rule: null,
});

// The codes of `Grant` in `src/wasm/codes.rs`.
const ABSENT = 0;
const HELD = 1;
const MALFORMED = 2;

/** With these, every tool goes to the engine. */
const NO_MARKS = /* @__PURE__ */ new Uint8Array();
const NO_CONNECTORS: readonly (ConnectorVerdicts | undefined)[] = [];
const NO_ROLES: readonly string[] = [];
const NO_ARGUMENTS: SelectedArguments = { text: "{}", faults: undefined };
/** In place of a call, this asks for the verdict that a list of tools shows. */
const LISTING: CallFacts = {};

export class PersonAccess implements Access, Viewer {
  readonly #memo: Memo;
  readonly #person: Person | undefined;
  readonly #onFailure: ((error: unknown) => void) | undefined;
  readonly #now: () => number;
  // The rest is set at the first decision, so that a failure of the engine blocks only that call.
  #forRoles: RoleVerdicts | undefined;
  #malformed = false;
  #granted: GrantedNames | undefined;
  /** When the first of those grants ends, if any does. */
  #grantsEndAt: number | undefined;
  /** The verdicts that `decide` may return at once. There are none while grants are malformed or can end. */
  #byConnector = NO_CONNECTORS;
  /** Of the last tool decided, since tools come grouped by connector. */
  #lastConnector = INVALID_CONNECTOR;
  #position = 0;

  constructor(
    memo: Memo,
    person: Person | undefined,
    onFailure?: (error: unknown) => void,
    now = systemTime,
  ) {
    this.#memo = memo;
    this.#person = person;
    this.#onFailure = onFailure;
    this.#now = now;
  }

  decide(tool: Tool, call?: CallFacts): Readonly<Verdict> {
    let id: unknown, name: unknown;
    try {
      id = tool.connector;
      name = tool.name;
    } catch {
      // The name stays unset, so the engine blocks the tool as invalid.
    }
    let connector = this.#lastConnector;
    let code: number | undefined;
    if (Object.is(connector.id, id)) {
      code = codeListedAt(connector, name, ++this.#position);
    } else {
      this.#lastConnector = connector = this.#memo.knownConnector(id) ?? INVALID_CONNECTOR;
      this.#position = 0;
    }
    code ??= knownToolCode(connector, name);
    const verdicts = this.#byConnector[connector.code];
    if (code !== undefined && verdicts !== undefined) {
      const granted = this.#granted?.[connector.code];
      const isGranted = granted !== undefined && granted.has(name);
      const verdict = (isGranted ? verdicts.withGrant : verdicts.withoutGrant)[code];
      if (verdict !== undefined) return verdict;
    }
    // The rest is kept out of this method, which is quick only while it is small enough to inline whole.
    return this.#decideByConditions(code, name, call) ?? this.#ask(tool, id, name, call);
  }

  listed(tool: Tool): Readonly<Verdict> {
    return this.decide(tool, LISTING);
  }

  filter<T extends Tool>(tools: Iterable<T>): T[] {
    return filterTools(this.#memo, this, tools).permitted;
  }

  listing(connector: ConnectorCodes): Uint8Array | undefined {
    const verdicts = this.#memo.verdictsOn(connector, this.#prepared());
    if (this.#malformed) return NO_MARKS;
    if (verdicts.blocksAll && this.grantedNames(connector) === undefined) return undefined;
    return verdicts.listing ?? this.#memo.addListing(connector, verdicts);
  }

  grantedNames(connector: ConnectorCodes): Set<unknown> | undefined {
    return this.#granted?.[connector.code];
  }

  listedDecision(tool: Tool, id: unknown, name: unknown): Decision {
    return this.#ask(tool, id, name, LISTING).decision;
  }

  fail(error: unknown): Readonly<Verdict> {
    this.#onFailure?.(error);
    return ENGINE_FAILED;
  }

  explain(tool: Tool, call?: CallFacts): Explanation {
    try {
      const { connector, code, question } = this.#locate(tool);
      const [args, history] = this.#memo.needs(connector, code).conditions?.textsOf(call) ?? [];
      return JSON.parse(
        withEngine(() => this.#memo.handle.load().explain(...question, args, history)),
      ) as Explanation;
    } catch (error) {
      this.#onFailure?.(error);
      const summary = `Blocked: ${String(error)}`;
      return { ...ENGINE_FAILED, ranked: ENGINE_FAILED, summary, matches: [], ignoredRoles: [] };
    }
  }

  shared(connector: string): Share[] {
    try {
      this.#prepared();
      if (this.#person === undefined || this.#malformed || !crossesIntact(connector)) return [];
      return JSON.parse(
        withEngine(() => this.#memo.handle.load().shared(connector, this.#rolesText())),
      ) as Share[];
    } catch (error) {
      this.#onFailure?.(error);
      return [];
    }
  }

  /**
   * The code of the person's grant for a tool, and the verdict if no pin, condition or budget has a say in it.
   * @throws {Error} if the engine fails.
   */
  grantAndVerdict(tool: Tool): { grant: number; steady: Readonly<Verdict> | undefined } {
    const forRoles = this.#prepared();
    const connector = this.#memo.connector(tool.connector);
    const code = this.#memo.toolCode(connector, tool.name);
    const grant = this.#grant(connector, tool.name);
    const { isPinned, conditions } = this.#memo.needs(connector, code);
    const steady = isPinned || conditions ? undefined : this.#ranked(tool, connector, code, forRoles, grant);
    return { grant, steady };
  }

  /**
   * All that the engine needs to evaluate a call.
   * @throws {Error} if the engine fails.
   */
  question(tool: Tool, args: unknown): { question: EngineQuestion; args: SelectedArguments } {
    const { connector, code, question } = this.#locate(tool);
    const { conditions } = this.#memo.needs(connector, code);
    const readsArguments = conditions !== undefined && !conditions.selection.isEmpty && args !== undefined;
    return { question, args: readsArguments ? selectArguments(args, conditions.selection) : NO_ARGUMENTS };
  }

  #locate(tool: Tool): { connector: ConnectorCodes; code: number; question: EngineQuestion } {
    let id: unknown, name: unknown;
    try {
      ({ connector: id, name } = tool);
    } catch {
      // As in `decide`.
    }
    this.#prepared();
    const connector = this.#memo.connector(id);
    const code = this.#memo.toolCode(connector, name);
    const fingerprint = this.#memo.needs(connector, code).isPinned
      ? presentFingerprint(connector, code, tool)
      : undefined;
    return {
      connector,
      code,
      question: [connector.code, code, this.#rolesText(), this.#grant(connector, name), fingerprint],
    };
  }

  /** Returns undefined unless the last tool has conditions, and the ranks' verdict on it is remembered. */
  #decideByConditions(
    code: number | undefined,
    name: unknown,
    call: CallFacts | undefined,
  ): Verdict | undefined {
    const connector = this.#lastConnector;
    if (code === undefined) return undefined;
    const conditions = connector.needs[code]?.conditions;
    const ranked =
      this.#byConnector[connector.code]?.beforeConditions[2 * code + this.#grant(connector, name)];
    return ranked && conditions && this.#tighten(ranked, conditions, call);
  }

  /** Asks the engine what is not remembered, and remembers what will hold for the next call too. */
  #ask(tool: Tool, id: unknown, name: unknown, call: CallFacts | undefined): Readonly<Verdict> {
    try {
      const memo = this.#memo;
      const forRoles = this.#prepared();
      const connector = (this.#lastConnector = memo.connector(id));
      const code = memo.toolCodeAt(connector, name, call === LISTING ? 0 : this.#position);
      const ranked = this.#ranked(tool, connector, code, forRoles, this.#grant(connector, name));
      const { conditions } = memo.needs(connector, code);
      return conditions === undefined ? ranked : this.#tighten(ranked, conditions, call);
    } catch (error) {
      return this.fail(error);
    }
  }

  /** The ranks' verdict, from memory where that can hold it. */
  #ranked(
    tool: Tool,
    connector: ConnectorCodes,
    code: number,
    forRoles: RoleVerdicts,
    grant: number,
  ): Verdict {
    const memo = this.#memo;
    const verdicts = memo.verdictsOn(connector, forRoles);
    const { isPinned, conditions } = memo.needs(connector, code);
    if (isPinned || grant === MALFORMED) {
      const fingerprint = isPinned ? presentFingerprint(connector, code, tool) : undefined;
      return this.#rank(connector, code, verdicts, grant, fingerprint);
    }
    const final = grant === HELD ? verdicts.withGrant : verdicts.withoutGrant;
    const kept = conditions === undefined ? final : verdicts.beforeConditions;
    const index = conditions === undefined ? code : 2 * code + grant;
    return kept[index] ?? memo.keep(kept, index, this.#rank(connector, code, verdicts, grant));
  }

  #tighten(ranked: Verdict, conditions: ToolConditions, call: CallFacts | undefined): Readonly<Verdict> {
    if (ranked.decision === "block") return ranked;
    const roles = this.#person?.roles ?? NO_ROLES;
    try {
      return call === LISTING ? conditions.listed(ranked, roles) : conditions.decide(ranked, roles, call);
    } catch (error) {
      return this.fail(error);
    }
  }

  #rank(
    connector: ConnectorCodes,
    code: number,
    { standing }: ConnectorVerdicts,
    grant: number,
    fingerprint?: Fingerprint,
  ): Verdict {
    return withEngine(() =>
      verdictOf(this.#memo.handle.load().judge(connector.code, code, standing, grant, fingerprint)),
    );
  }

  #grant(connector: ConnectorCodes, name: unknown): number {
    return this.#malformed ? MALFORMED : this.#granted?.[connector.code]?.has(name) ? HELD : ABSENT;
  }

  /** No role that a policy names holds a "*", so a lone surrogate cannot turn into one that it names. */
  #rolesText(): string {
    return JSON.stringify(this.#person?.roles.map((role) => role.replace(/\p{Cs}/gu, "*")) ?? null);
  }

  /** Reads the roles and the grants at the first decision, and the grants again once one has ended. */
  #prepared(): RoleVerdicts {
    const isCurrent = this.#grantsEndAt === undefined || this.#now() < this.#grantsEndAt;
    return this.#forRoles !== undefined && isCurrent ? this.#forRoles : (this.#forRoles = this.#prepare());
  }

  #prepare(): RoleVerdicts {
    const person = this.#person;
    if (person === undefined) return { roles: undefined, sortedRoles: undefined, byConnector: [] };
    const forRoles = this.#memo.forRoles(person.roles);
    if (person.grants?.length !== 0) {
      const grants = person.grants && groupGrants(this.#memo, person.grants, this.#now);
      this.#granted = grants?.names;
      this.#grantsEndAt = grants?.firstEnd;
      this.#malformed = grants === undefined;
    }
    const isSteady = !this.#malformed && this.#grantsEndAt === undefined;
    this.#byConnector = isSteady ? forRoles.byConnector : NO_CONNECTORS;
    return forRoles;
  }
}

function systemTime(): number {
  return Date.now();
}
