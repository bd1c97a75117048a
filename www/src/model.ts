// Look-ups over a policy and the catalog, each built once per value. No verdict is made here.
import type { Connector, Policy, Role, Rule, Target, Tool, ToolRef } from "toolrank";

export const BUILTIN = "builtin";
export const EXTERNAL = "external";
/** Stands for the tools that the policy does not name. */
const ANY_TOOL = "\0any tool";

/** Remembers a function's result for as long as its argument lives. */
export function once<Key extends object, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const made = new WeakMap<Key, Value>();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key) as Value;
  };
}

export const connectorsOf = once(
  ({ document }: Policy) => new Map<string, Connector>(document.connectors?.map((each) => [each.id, each])),
);

export const rolesOf = once(
  ({ document }: Policy) => new Map<string, Role>(document.roles?.map((each) => [each.id, each])),
);

export const categoriesOf = once(({ document }: Policy) => [
  ...new Set(document.connectors?.flatMap((connector) => connector.categories ?? [])),
]);

export function connectorLabel(policy: Policy, id: string): string {
  return id === BUILTIN ? "Built-in" : connectorsOf(policy).get(id)?.label || id;
}

export function roleLabel(policy: Policy, id: string): string {
  return rolesOf(policy).get(id)?.label || id;
}

/** A target with all of its possible fields, for reading. */
export function partsOf(target: Target): Partial<ToolRef & { category: string }> {
  return target;
}

export function roleOf({ scope }: Rule): string | undefined {
  return scope === "global" ? undefined : scope.role;
}

export function refOf({ connector, name }: Tool): ToolRef {
  return { connector, tool: name };
}

export function toolKey({ connector, name }: Tool): string {
  return `${connector.length}:${connector}${name}`;
}

export function isRefTo(tool: Tool): (ref: ToolRef) => boolean {
  return (ref) => ref.tool === tool.name && ref.connector === tool.connector;
}

/** A person to ask the engine about. */
export function someone(roles: readonly string[], grants: readonly ToolRef[] = []) {
  return { id: "preview", roles, grants };
}

/** What tools get for a person to whom they are open, and whom no role's block binds. */
export function whenOpen(policy: Policy, tools: readonly Tool[]) {
  return policy.for(someone([], tools.map(refOf)));
}

export const builtinTools = once((builtins: Policy["builtins"]): Tool[] =>
  builtins.map(({ name }) => ({ connector: BUILTIN, name })),
);

/** The rules that the engine finds between one role and one connector, apart from any single tool. */
export function standingOf(policy: Policy, role: Role, connector: string) {
  const { matches } = policy.for(someone([role.id])).explain({ connector, name: ANY_TOOL });
  const broad = matches.filter(({ rule }) => partsOf(rule.target).tool === undefined);
  const allows = broad.filter(({ rule }) => rule.scope !== "global" && rule.decision === "allow");
  const block = broad.find(({ rule }) => rule.decision === "block");
  const open = role.system === true || allows.length > 0;
  return {
    open,
    block,
    byCategory: allows.find(({ rule }) => "category" in rule.target),
  };
}

/** The roles to which a connector is open, and which no rule blocks from it. */
export function rolesWithAccess(policy: Policy, connector: string): Role[] {
  return (policy.document.roles ?? []).filter((role) => {
    const { decision, reason } = policy.for(someone([role.id])).decide({ connector, name: ANY_TOOL });
    return decision !== "block" || reason === "unreviewed";
  });
}

/** Whether any rule names a tool. */
export const reviewedIn = once(({ document }: Policy) => {
  const byConnector = new Map<string, Set<string>>();
  for (const { target } of document.rules ?? []) {
    if (!("tool" in target)) continue;
    byConnector.set(
      target.connector,
      (byConnector.get(target.connector) ?? new Set<string>()).add(target.tool),
    );
  }
  return ({ connector, name }: Tool) => byConnector.get(connector)?.has(name) === true;
});

export const pinsOf = once(({ document }: Policy) =>
  Map.groupBy(document.pins ?? [], ({ connector, tool }) => toolKey({ connector, name: tool })),
);
