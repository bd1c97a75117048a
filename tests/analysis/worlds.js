// Small random policies, and every person and tool that could tell two of them apart.
import { compile, fingerprint, PolicyError } from "toolrank";
import { random } from "../support/random.js";

const CONNECTORS = ["a", "b", "c"];
const ROLES = ["r", "s", "t", "u"];
const CATEGORIES = ["x", "y"];
// `new_tool` is the first name that a witness would invent.
const NAMED = ["one", "two", "new_tool"];
const DECISIONS = ["allow", "approval", "block"];
const DEFINITIONS = [{ description: "first" }, { description: "second" }, { description: "never pinned" }];
const PINS = DEFINITIONS.map(fingerprint);

export const definitionWith = (pin) => DEFINITIONS[PINS.indexOf(pin)];
export const strictness = (decision) => DECISIONS.indexOf(decision);

export const TOOLS = [...CONNECTORS, "builtin"].flatMap((connector) =>
  [...NAMED, "unnamed"].flatMap((name) =>
    (name === "one" ? [{}, ...DEFINITIONS] : [{}]).map((definition) => ({ connector, name, ...definition })),
  ),
);

const ROLE_SETS = ROLES.reduce((sets, role) => sets.flatMap((set) => [set, [...set, role]]), [[]]);
const EVERY_GRANT = TOOLS.map(({ connector, name }) => ({ connector, tool: name }));
export const PEOPLE = ROLE_SETS.flatMap((roles) =>
  [[], EVERY_GRANT, "malformed"].map((grants) => ({ id: "p", roles, grants })),
);

/** For each person, the decision on each tool. */
export function everyDecision(policy) {
  return PEOPLE.map((person) => {
    const access = policy.for(person);
    return TOOLS.map((tool) => access.decide(tool).decision);
  });
}

/** Drops the entries that an edit left without a connector, role, category or built-in. */
export function compileValid({ document, builtins }) {
  try {
    return compile(document, { builtins });
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    for (const { path } of error.issues.toReversed()) {
      const [, list, index] = path.split("/");
      document[list].splice(Number(index), 1);
    }
    return compile(document, { builtins });
  }
}

export function worlds(seed) {
  const { below, pick } = random(seed);
  const some = (list, outOf = 4) => list.filter(() => below(outOf) > 0);
  const several = (most, make) => Array.from({ length: below(most + 1) }, make);
  const connector = (id) => ({
    id,
    categories: some(CATEGORIES, 2),
    unreviewed: pick(["allow", ...DECISIONS]),
  });
  const role = (id) => ({ id, system: below(6) === 0 });
  const builtin = (name) => ({ name, decision: pick(DECISIONS), tightenable: below(3) > 0 });
  const tool = () => ({ connector: pick(CONNECTORS), tool: pick(NAMED) });
  const pin = () => ({ connector: pick(CONNECTORS), tool: "one", fingerprint: PINS[below(2)] });
  const broad = () =>
    below(2) ? { connector: pick(CONNECTORS) } : { category: pick([...CATEGORIES, "external"]) };
  function rule() {
    if (below(2))
      return { scope: { role: pick(ROLES) }, target: broad(), decision: below(3) ? "allow" : "block" };
    const target = below(4) === 0 ? broad() : { ...tool(), ...(below(5) === 0 && { connector: "builtin" }) };
    return { scope: "global", target, decision: pick(DECISIONS) };
  }

  function world() {
    const document = {
      version: 1,
      connectors: some(CONNECTORS, 6).map(connector),
      roles: some(ROLES, 6).map(role),
      baseline: several(3, tool),
      rules: several(pick([4, 12, 30]), rule),
      pins: several(3, pin),
    };
    return { document, builtins: some(NAMED).map(builtin) };
  }

  function edited(original) {
    const copy = structuredClone(original);
    const { document, builtins } = copy;
    const remove = (list) => list.splice(below(list.length), 1);
    const redeclare = (list, key, entry) => {
      const index = list.findIndex((other) => other[key] === entry[key]);
      list.splice(index < 0 ? 0 : index, index < 0 ? 0 : 1, ...(below(4) ? [entry] : []));
    };
    const edits = [
      () => document.rules.splice(below(document.rules.length + 1), 0, rule()),
      () => document.rules.push(rule()),
      () => remove(document.rules),
      () => remove(document.rules),
      () => document.rules.reverse() && document.roles.reverse() && document.connectors.reverse(),
      () => document.baseline.push(tool()),
      () => remove(document.baseline),
      () => document.pins.push(pin()),
      () => remove(document.pins),
      () => redeclare(document.connectors, "id", connector(pick(CONNECTORS))),
      () => redeclare(document.roles, "id", role(pick(ROLES))),
      () => redeclare(builtins, "name", builtin(pick(NAMED))),
    ];
    for (let count = pick([1, 1, 2, 4]); count > 0; count--) pick(edits)();
    return copy;
  }

  /** Each tool in one of its definitions, or absent. */
  function catalog() {
    const names = some(CONNECTORS).flatMap((id) =>
      some([...NAMED, "unnamed"]).map((name) => ({ connector: id, name })),
    );
    return names.map((entry) => ({ ...entry, ...pick(DEFINITIONS) }));
  }

  return { world, edited, catalog, below };
}
