// Seeded policies, people and tools of any size. It imports nothing, so that it also runs in a browser.

/** @import { Connector, PolicyDocument, Rule, ToolRef } from "toolrank" */
/** @typedef {import("toolrank").Decision} Decision */

/**
 * @typedef {object} Size
 * @property {number} connectors
 * @property {number} tools In all, spread evenly over the connectors.
 * @property {number} roles The last one is a system role.
 * @property {number} rules All different.
 * @property {number} [people] Default 20.
 * @property {number} [rolesEach] Default: one to four.
 * @property {number} [grantsEach] Default: one person in four has three.
 * @property {number} [schemaBytes] About how large each input schema is. Default: an empty schema.
 * @property {number} [seed]
 */

/** @typedef {{ type: "object", properties: Record<string, object>, required?: string[] }} Schema */
/** @typedef {{ connector: string, name: string, description: string, inputSchema: Schema }} McpTool */
/** @typedef {{ id: string, roles: string[], grants: ToolRef[] }} Person */
/** @typedef {PolicyDocument & Required<Pick<PolicyDocument, "connectors" | "roles" | "baseline" | "rules">>} Document */
/** @typedef {{ policy: Document, tools: McpTool[], people: Person[] }} Workload */

/** @satisfies {Record<string, Size>} */
export const SIZES = {
  small: { connectors: 8, tools: 100, roles: 6, rules: 40 },
  large: { connectors: 200, tools: 5_000, roles: 50, rules: 4_000 },
  huge: { connectors: 2_000, tools: 50_000, roles: 500, rules: 100_000 },
};

/** @type {(text: string) => string[]} */
const words = (text) => text.trim().split(/\s+/);

const SYSTEMS = words(`github slack jira drive salesforce notion stripe zendesk postgres calendar mail
  confluence linear hubspot sentry snowflake workday figma datadog netsuite`);
const ROLES = words("engineer support finance sales legal analyst recruiter contractor marketing security");
const CATEGORIES = words("engineering finance-systems customer-data messaging documents people-data");
const VERBS = words("get list search create update delete archive export assign merge send approve");
const NOUNS = words(`issue comment file folder message channel invoice customer ticket page event report user
  branch release payment contact dashboard record attachment label project alert contract`);
const FIELDS = words("id title owner state query cursor created_after labels body parent_id sort limit");
/** Names that many servers use. */
const COMMON = words("search fetch whoami list_users read_file get_status");

/**
 * Random choices that repeat for a seed.
 * @param {number} seed
 */
export function seeded(seed) {
  let state = seed;
  /** @type {(limit: number) => number} */
  const below = (limit) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  /** @type {<T>(list: readonly T[]) => T} */
  const pick = (list) => /** @type {never} */ (list[below(list.length)]);
  /** @type {<T>(list: readonly T[]) => T[]} */
  const shuffle = (list) =>
    list
      .map((item) => ({ item, place: below(2 ** 32) }))
      .sort((a, b) => a.place - b.place)
      .map(({ item }) => item);
  return { below, pick, shuffle };
}

/** @typedef {ReturnType<typeof seeded>} Random */

/**
 * @template T
 * @param {number} wanted
 * @param {(attempt: number) => T} make
 * @returns {T[]}
 */
function distinct(wanted, make) {
  const found = new Map();
  for (let attempt = 0; found.size < wanted; attempt++) {
    if (attempt > 1000 + 100 * wanted)
      throw new Error(`This size has no room for ${wanted} different items.`);
    const item = make(attempt);
    found.set(JSON.stringify(item), item);
  }
  return [...found.values()];
}

/** @type {(names: string[], index: number) => string} */
const numbered = (names, index) =>
  `${names[index % names.length]}${index < names.length ? "" : `-${Math.floor(index / names.length) + 1}`}`;

/**
 * One name in ten is common. The others are the connector's own: with or without its id in front.
 * @param {Random} random
 * @param {string} connector
 * @param {number} wanted
 * @returns {string[]}
 */
function toolNames({ below, pick }, connector, wanted) {
  const prefix = below(2) ? `${connector.replace("-", "")}_` : "";
  const detailed = wanted > 100 ? 1 : 2;
  return distinct(wanted, (attempt) => {
    if (below(10) === 0) return pick(COMMON);
    const detail = below(detailed) ? "" : `_${pick(NOUNS)}${wanted > 2000 ? attempt : ""}`;
    return `${prefix}${pick(VERBS)}_${pick(NOUNS)}${detail}`;
  });
}

/**
 * @param {Random} random
 * @param {number} size
 * @returns {Schema}
 */
function schema({ below, pick }, size) {
  /** @type {Schema} */
  const made = { type: "object", properties: {} };
  for (let index = 0, length = 0; length < size; index++) {
    const [name, noun] = [numbered(FIELDS, index), pick(NOUNS)];
    const description = `The ${name} of the ${noun}. Leave it out to ${pick(VERBS)} every ${noun} in view.`;
    const property = pick([
      { type: "string", description, maxLength: 100 + below(900) },
      { type: "string", description, enum: VERBS.slice(below(8)) },
      { type: "integer", description, minimum: 1, maximum: 100, default: 25 },
      { type: "array", description, items: { type: "object", properties: { id: { type: "string" } } } },
    ]);
    made.properties[name] = property;
    length += name.length + JSON.stringify(property).length + 4;
    made.required ??= [name];
  }
  return made;
}

/**
 * Most rules open a connector to a role or review one tool. A few are blocks or cover a category.
 * @param {Random} random
 * @param {Omit<Document, "rules">} policy
 * @param {McpTool[]} tools
 * @param {number} wanted
 * @returns {Rule[]}
 */
function rulesFor({ below, pick }, { connectors, roles }, tools, wanted) {
  const categories = [...new Set(connectors.flatMap((connector) => connector.categories ?? []))];
  const ordinary = roles.filter((role) => !role.system);
  /** @type {Decision[]} */
  const reviews = ["allow", "allow", "approval", "approval", "block"];
  // Broad rules are few in a policy of any size: many would shut everything, or open it.
  const broad = Math.min(wanted / 10, connectors.length / 10 + 2);
  return distinct(wanted, (attempt) => {
    const [scope, connector] = [{ role: pick(ordinary).id }, pick(connectors).id];
    if (attempt < broad) {
      if (attempt % 2) return { scope: "global", target: { connector }, decision: pick(reviews) };
      return { scope, target: { category: pick(categories) }, decision: below(4) ? "allow" : "block" };
    }
    if (below(2)) return { scope, target: { connector }, decision: below(12) ? "allow" : "block" };
    return { scope: "global", target: refOf(pick(tools)), decision: pick(reviews) };
  });
}

/** @type {(tool: McpTool) => ToolRef} */
const refOf = ({ connector, name }) => ({ connector, tool: name });

/**
 * @param {Size} size
 * @returns {Workload} As if parsed from JSON: no string is shared between the policy, people and tools.
 */
export function workload(size) {
  const random = seeded(size.seed ?? 1);
  const { below, pick } = random;
  /** @type {Connector[]} */
  const connectors = Array.from({ length: size.connectors }, (_, index) => ({
    id: numbered(SYSTEMS, index),
    categories: [pick(CATEGORIES)],
    ...(index % 8 === 3 && { unreviewed: index % 32 === 27 ? "block" : "approval" }),
  }));
  const tools = connectors.flatMap(({ id }, index) =>
    toolNames(random, id, Math.floor((size.tools + index) / size.connectors)).map((name) => ({
      connector: id,
      name,
      description: `Runs ${name.replaceAll("_", " ")} in ${id}.`,
      inputSchema: schema(random, size.schemaBytes ?? 0),
    })),
  );
  const ordinary = Array.from({ length: size.roles - 1 }, (_, index) => numbered(ROLES, index));
  /** @type {Omit<Document, "rules">} */
  const declared = {
    version: 1,
    connectors,
    roles: [...ordinary.map((id) => ({ id })), { id: "admin", system: true }],
    baseline: distinct(Math.min(10, Math.ceil(size.tools / 50)), () => refOf(pick(tools))),
  };
  const policy = { ...declared, rules: rulesFor(random, declared, tools, size.rules) };
  const people = Array.from({ length: size.people ?? 20 }, (_, index) => {
    const roles = distinct(size.rolesEach ?? Math.min(1 + below(4), ordinary.length), () => pick(ordinary));
    return {
      id: `person-${index + 1}`,
      roles: index % 20 === 19 ? [...roles.slice(1), "admin"] : roles,
      grants: distinct(size.grantsEach ?? (index % 4 === 3 ? 3 : 0), () => refOf(pick(tools))),
    };
  });
  return { policy: reparsed(policy), tools: reparsed(tools), people: reparsed(people) };
}

/** @type {<T>(data: T) => T} */
export const reparsed = (data) => JSON.parse(JSON.stringify(data));
