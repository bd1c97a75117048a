// Only type-checked, never run.
import { compile, createGuard, fromConnector, PolicyError } from "toolrank";
import type { Decision, IssueCode, PolicyDocument, Rule, Verdict } from "toolrank";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
/** Compiles only if the value's type is exactly `Wanted`, which `any` never is. */
declare function exactly<Wanted>(): <Found>(
  value: Found,
  ...differs: Same<Found, Wanted> extends true ? [] : [never]
) => void;
// @ts-expect-error: the check itself tells `any` apart.
exactly<string>()(JSON.parse(""));

const constant = {
  version: 1,
  connectors: [{ id: "files" }],
  rules: [{ scope: "global", target: { connector: "files" }, decision: "approval" }],
} as const;
const widened = {
  version: 1,
  rules: [{ scope: "global", target: { category: "external" }, decision: "block" }],
};
const typed: PolicyDocument = { version: 1 };
const builtins = [{ name: "clock", decision: "allow" }] as const;

const policy = compile(constant, { builtins });
compile(widened);
compile(typed);
compile(policy.document);
compile("{}");
// @ts-expect-error: a policy has a version.
compile({ rules: [] });
// @ts-expect-error: a misspelt key.
compile({ version: 1, rule: [] });
// @ts-expect-error: not a decision.
export const rule: Rule = { scope: "global", target: { connector: "files" }, decision: "deny" };

interface Mine {
  connector: string;
  name: string;
  run(): number;
}
declare const mine: readonly Mine[];
const person = { id: "ada", roles: ["finance"], email: "ada@example.com" } as const;
const access = policy.for(person);

exactly<Mine[]>()(access.filter(mine));
exactly<Mine[]>()(access.filter(new Set(mine)));
exactly<Readonly<Verdict>>()(access.decide({ connector: "files", name: "read", title: "Read" }));
exactly<Decision>()(access.explain({ connector: "files", name: "read" }).decision);
exactly<number[]>()(fromConnector("files", [{ name: "read", cost: 1 }]).map((tool) => tool.cost));
// @ts-expect-error: a tool needs its connector.
access.decide({ name: "read" });
// @ts-expect-error: an identity needs an id.
policy.for({ roles: [] });
// @ts-expect-error: verdicts are shared, so they cannot be changed.
access.decide({ connector: "files", name: "read" }).decision = "allow";

export async function guarded(tool: Mine): Promise<void> {
  const guard = createGuard({ loadPolicy: async () => constant, builtins });
  exactly<Mine[]>()(await guard.bind(person, mine));
  const outcome = await guard.run({ identity: person, tool, args: { path: "a.txt" } }, async (args) => {
    exactly<string>()(args.path);
    return args.path.length;
  });
  // @ts-expect-error: only a call that ran has a value.
  void outcome.value;
  if (outcome.status === "done") exactly<number>()(outcome.value);
  if (outcome.status === "pending") exactly<string>()(outcome.approvalId);
}

export function codeOf(error: unknown): void {
  if (error instanceof PolicyError) exactly<IssueCode>()(error.code);
}
