import { NAME_UNITS } from "../../../generated/constants.js";
import * as engine from "../../../generated/engine.js";
import type { Verdict } from "../../../generated/types.js";
import { frozenVerdict, ToolConditions } from "../conditions.js";
import { sameData } from "../json.js";
import { withEngine } from "./instance.js";
import type { PolicyHandle } from "./policy-handle.js";

/** An object without a prototype. Unlike a Map it interns its keys, so a name is compared once. */
type Dictionary<Value> = Record<string, Value | undefined>;

/**
 * The integers by which the engine knows one connector and its tools. `src/wasm/codes.rs` defines
 * them. Tools that the policy cannot tell apart share a code.
 */
export interface ConnectorCodes {
  readonly id: string;
  readonly code: number;
  readonly toolCodes: Dictionary<number>;
  /**
   * The names in the order last seen. Servers keep it, and comparing is quicker than hashing. The
   * first is left out, since in a list that has no order each tool is the first of its run.
   */
  readonly listedNames: string[];
  readonly listedCodes: number[];
  /** By a tool's code. */
  readonly needs: (ToolNeeds | undefined)[];
}

/** What a tool's verdict depends on, besides the person's roles and grants. */
export interface ToolNeeds {
  readonly isPinned: boolean;
  readonly conditions: ToolConditions | undefined;
}

/** The verdicts on one connector's tools, shared by all whose roles come to the same on it. */
export interface ConnectorVerdicts {
  /** The code for what their roles come to: the connector is closed, or open or blocked by some rule. */
  readonly standing: number;
  readonly blocksAll: boolean;
  /** What a list shows of each tool, by its code. It is fetched when a list first needs it. */
  listing: Uint8Array | undefined;
  /** By a tool's code. They hold for every call, so none is kept where a pin or a condition has a say. */
  readonly withoutGrant: (Verdict | undefined)[];
  readonly withGrant: (Verdict | undefined)[];
  /** The ranks' verdicts on tools that have conditions, at twice the tool's code, plus one with a grant. */
  readonly beforeConditions: (Verdict | undefined)[];
}

/** What the people with one list of roles have been told so far. */
export interface RoleVerdicts {
  /** Indexes into the policy's roles. Absent for an identity that is not valid. */
  readonly roles: readonly number[] | undefined;
  readonly sortedRoles: Uint32Array | undefined;
  /** By a connector's code. */
  readonly byConnector: (ConnectorVerdicts | undefined)[];
}

/** The code of a tool whose name is no name. */
export const INVALID_TOOL = 0;
export const INVALID_CONNECTOR: ConnectorCodes = /* @__PURE__ */ connectorCodes("", 0);
/** The standing of an identity that is not valid. */
const UNIDENTIFIED = 0;
/** More than any connector's code. */
const CONNECTOR_CODES = 2 ** 20;
const NO_NEEDS: ToolNeeds = { isPinned: false, conditions: undefined };

// Names come from outside, so what is remembered is bounded. Sizes are estimates in bytes.
const MEMORY_LIMIT = 16 << 20;
const ENTRY = 96;

function dictionary<Value>(): Dictionary<Value> {
  return Object.create(null) as Dictionary<Value>;
}

function connectorCodes(id: string, code: number): ConnectorCodes {
  return { id, code, toolCodes: dictionary(), listedNames: [""], listedCodes: [INVALID_TOOL], needs: [] };
}

const verdicts = new Map<number, Verdict>();

/** The shared, frozen verdict for a code. Call inside `withEngine`. */
export function verdictOf(code: number): Verdict {
  let verdict = verdicts.get(code);
  if (verdict === undefined) verdicts.set(code, (verdict = frozenVerdict(engine.verdict(code) as Verdict)));
  return verdict;
}

/** Whether a value reaches the engine as it is: a lone surrogate would become U+FFFD. */
export function crossesIntact(name: unknown): name is string {
  return typeof name === "string" && name.length <= NAME_UNITS && name.isWellFormed();
}

export function knownToolCode(connector: ConnectorCodes, name: unknown): number | undefined {
  return typeof name === "string" ? connector.toolCodes[name] : undefined;
}

/** The tool's code, if this name had this position last time. `Object.is` need not read an identical string. */
export function codeListedAt(
  { listedNames, listedCodes }: ConnectorCodes,
  name: unknown,
  position: number,
): number | undefined {
  return position < listedNames.length && Object.is(listedNames[position], name)
    ? listedCodes[position]
    : undefined;
}

/**
 * Remembers the engine's answers about one policy, so that a repeated question costs two lookups and
 * no call into wasm. It decides nothing itself, and any of it can be dropped at any time.
 */
export class Memo {
  readonly handle: PolicyHandle;
  #connectors = dictionary<ConnectorCodes>();
  /** By a standing and a connector's code together. */
  readonly #byStanding = new Map<number, ConnectorVerdicts>();
  /** By a hash of the roles. */
  readonly #byRoles = new Map<number, RoleVerdicts>();
  #roleIndexes: Map<string, number> | undefined;
  #size = 0;

  constructor(handle: PolicyHandle) {
    this.handle = handle;
  }

  // Each lookup leaves its miss to another method: a closure costs an allocation at every call.

  knownConnector(id: unknown): ConnectorCodes | undefined {
    return typeof id === "string" ? this.#connectors[id] : undefined;
  }

  connector(id: unknown): ConnectorCodes {
    return this.knownConnector(id) ?? this.#addConnector(id);
  }

  toolCode(connector: ConnectorCodes, name: unknown): number {
    return knownToolCode(connector, name) ?? this.#addTool(connector, name);
  }

  /** As `toolCode`, and notes the tool's position in its connector's list. */
  toolCodeAt(connector: ConnectorCodes, name: unknown, position: number): number {
    const { listedNames, listedCodes } = connector;
    const isNext = position === listedNames.length;
    // A list mostly comes again in the same order, so a first one is not also filed by name.
    const code = isNext ? this.#askToolCode(connector, name) : this.toolCode(connector, name);
    if (code !== INVALID_TOOL && position > 0 && position <= listedNames.length) {
      listedNames[position] = name as string;
      listedCodes[position] = code;
    }
    return code;
  }

  addListing({ code }: ConnectorCodes, verdicts: ConnectorVerdicts): Uint8Array {
    const listing = withEngine(() => this.handle.load().listing(code, verdicts.standing));
    this.#spend(2 * ENTRY + listing.length);
    return (verdicts.listing = listing);
  }

  needs(connector: ConnectorCodes, toolCode: number): ToolNeeds {
    return connector.needs[toolCode] ?? this.#addNeeds(connector, toolCode);
  }

  forRoles(given: readonly string[]): RoleVerdicts {
    const declared = (this.#roleIndexes ??= this.#readRoles());
    const roles: number[] = [];
    let hash = 0;
    for (const role of given) {
      const index = declared.get(role);
      if (index === undefined) continue;
      roles.push(index);
      hash = (Math.imul(hash, 0x01000193) + index + 1) & 0x3fffffff;
    }
    const known = this.#byRoles.get(hash);
    if (known !== undefined && sameData(known.roles, roles)) return known;
    const added = { roles, sortedRoles: Uint32Array.from(roles).sort(), byConnector: [] };
    this.#spend(4 * ENTRY + 12 * roles.length);
    this.#byRoles.set(hash, added);
    return added;
  }

  verdictsOn(connector: ConnectorCodes, forRoles: RoleVerdicts): ConnectorVerdicts {
    return forRoles.byConnector[connector.code] ?? this.#addVerdicts(connector, forRoles);
  }

  /** Stores an answer in one of the lists above, and counts it against the memory limit. */
  keep<T>(list: (T | undefined)[], index: number, value: T): T {
    this.#spend(12 * Math.max(1, index - list.length));
    return (list[index] = value);
  }

  #addConnector(id: unknown): ConnectorCodes {
    if (!crossesIntact(id)) return INVALID_CONNECTOR;
    const code = withEngine(() => this.handle.load().connectorCode(id));
    this.#spend(4 * ENTRY + 2 * id.length);
    return (this.#connectors[id] = connectorCodes(id, code));
  }

  #addTool(connector: ConnectorCodes, name: unknown): number {
    const code = this.#askToolCode(connector, name);
    return code === INVALID_TOOL ? code : (connector.toolCodes[name as string] = code);
  }

  /** Counts the name against the memory limit, since the caller keeps it. */
  #askToolCode(connector: ConnectorCodes, name: unknown): number {
    if (connector === INVALID_CONNECTOR || !crossesIntact(name)) return INVALID_TOOL;
    this.#spend(ENTRY + 2 * name.length);
    return withEngine(() => this.handle.load().toolCode(connector.code, name));
  }

  #addNeeds({ code, needs }: ConnectorCodes, toolCode: number): ToolNeeds {
    return withEngine(() => {
      const compiled = this.handle.load();
      const [isPinned, reads] = [compiled.isPinned(code, toolCode), compiled.reads(code, toolCode)];
      if (!isPinned && reads === undefined) return this.keep(needs, toolCode, NO_NEEDS);
      this.#spend(12 * ENTRY + 16 * (reads?.length ?? 0));
      const conditions =
        reads === undefined ? undefined : new ToolConditions(this.handle, code, toolCode, reads);
      return this.keep(needs, toolCode, { isPinned, conditions });
    });
  }

  #addVerdicts({ code }: ConnectorCodes, { sortedRoles, byConnector }: RoleVerdicts): ConnectorVerdicts {
    return withEngine(() => {
      const compiled = this.handle.load();
      const standing = sortedRoles ? compiled.standing(code, sortedRoles) : UNIDENTIFIED;
      const key = standing * CONNECTOR_CODES + code;
      let shared = this.#byStanding.get(key);
      if (shared === undefined) {
        shared = {
          standing,
          blocksAll: compiled.blocksAll(code, standing),
          listing: undefined,
          withoutGrant: [],
          withGrant: [],
          beforeConditions: [],
        };
        this.#spend(3 * ENTRY);
        this.#byStanding.set(key, shared);
      }
      return this.keep(byConnector, code, shared);
    });
  }

  #readRoles(): Map<string, number> {
    const ids = JSON.parse(withEngine(() => this.handle.load().roles())) as string[];
    return new Map(ids.map((id, index) => [id, index]));
  }

  #spend(bytes: number): void {
    this.#size += bytes;
    if (this.#size <= MEMORY_LIMIT + 4 * (this.handle.text?.length ?? 0)) return;
    this.#size = bytes;
    this.#connectors = dictionary();
    this.#byStanding.clear();
    this.#byRoles.clear();
  }
}
