import type { Decision, DecisionCounts, ToolAccess } from "../../generated/types.js";
import { type AccessCell, accessTable, type ConnectorAccess } from "../manage/analysis/table.js";
import { printable } from "../core/printable.js";
import { Failure } from "./failure.js";
import { type Flags, readSubject } from "./subject.js";
import { columns } from "./columns.js";
import { paint, paintDecision, print, printJson, shown } from "./terminal.js";

export interface TableFlags extends Flags {
  readonly role?: readonly string[];
  readonly connector?: readonly string[];
  readonly summary?: boolean;
}

const MOST_CELLS = 2_000_000;

/** Whether an id is among those asked for. Asking for one that does not exist is a fault. */
function selection(
  kind: string,
  wanted: readonly string[] | undefined,
  known: readonly string[],
): (id: string) => boolean {
  const unknown = wanted?.find((id) => !known.includes(id));
  if (unknown !== undefined) throw new Failure(`The policy has no ${kind} ${shown(unknown)}.`);
  return (id) => wanted?.includes(id) ?? true;
}

function heading({ id, declared }: ConnectorAccess): string {
  return paint("bold", shown(id)) + (declared ? "" : " (not declared)");
}

/** What one row of a connector shows. */
type ToolRow = Pick<ToolAccess, "decisions" | "exceptions" | "conditional">;

function toolRows(connector: ConnectorAccess, isCatalogued: boolean): string[][] {
  const people = [{ role: undefined, standing: "closed" as const }, ...connector.cells];
  function row(name: string, { decisions, exceptions, conditional }: ToolRow): string[] {
    const own = new Map<string | undefined, Decision>(
      exceptions?.map(({ role, decision }) => [role, decision]),
    );
    const cell = (decision: Decision): string =>
      paintDecision(decision) + (conditional && decision !== "block" ? "*" : "");
    const cells = { allow: cell("allow"), approval: cell("approval"), block: cell("block") };
    return [`  ${name}`, ...people.map(({ role, standing }) => cells[own.get(role) ?? decisions[standing]])];
  }
  const isChecked = isCatalogued && connector.id !== "builtin";
  const { otherTools, otherExceptions = [], otherConditional = false } = connector;
  return [
    [heading(connector)],
    ...connector.tools.map((tool) =>
      row(shown(tool.name) + (isChecked && !tool.inCatalog ? " (not in the catalog)" : ""), tool),
    ),
    row("(any other tool)", {
      decisions: otherTools,
      exceptions: otherExceptions,
      conditional: otherConditional,
    }),
  ];
}

/** What the cells cannot show: each condition and budget, and what the connector shares. */
function notes({ id, tools, conditions = [], shares }: ConnectorAccess): string[] {
  return [
    ...conditions.map(({ summary }) => `${shown(id)}: ${summary}`),
    ...tools.flatMap(({ name, conditions: own = [] }) =>
      own.map(({ summary }) => `${shown(name)} of ${shown(id)}: ${summary}`),
    ),
    ...(shares
      ? [
          `${shown(id)} shares its ${new Intl.ListFormat("en-GB").format(shares)} with the roles that have all of it open.`,
        ]
      : []),
  ];
}

function summaryRow(connector: ConnectorAccess): string[] {
  const text = (standing: AccessCell["standing"], { allow, approval, block }: DecisionCounts): string =>
    `${standing} ${allow}/${approval}/${block}`;
  return [
    heading(connector),
    text("closed", connector.counts.closed),
    ...connector.cells.map(({ standing, counts }) => text(standing, counts)),
  ];
}

export async function run(path: string | undefined, flags: TableFlags): Promise<void> {
  const { policy, catalog } = await readSubject(flags, path);
  const whole = accessTable(policy, { catalog });
  const hasRole = selection("role", flags.role, whole.roles);
  const hasConnector = selection(
    "connector",
    flags.connector,
    whole.connectors.map(({ id }) => id),
  );
  const roles = whole.roles.filter(hasRole);
  const chosen = whole.connectors.filter(({ id }) => hasConnector(id));
  const rowCount = chosen.reduce(
    (sum, { tools }) => sum + (flags.summary || flags.json ? 1 : tools.length + 1),
    0,
  );
  if (rowCount * roles.length > MOST_CELLS) {
    throw new Failure(
      `The table is past the limit of ${MOST_CELLS} cells. Narrow it with --role or --connector.`,
    );
  }
  const connectors = chosen.map((connector) => ({
    ...connector,
    cells: connector.cells.filter(({ role }) => hasRole(role)),
  }));
  if (flags.json) return printJson({ roles, connectors });
  if (connectors.length === 0) return print("The policy declares no connector.");

  const rows = flags.summary
    ? connectors.map(summaryRow)
    : connectors.flatMap((connector) => toolRows(connector, catalog !== undefined));
  for (const line of columns([["", "(no role)", ...roles.map(shown)], ...rows])) print(line);
  const lines = connectors.flatMap(notes);
  if (lines.length > 0) print(`\n${lines.map(printable).join("\n")}`);
  if (
    !flags.summary &&
    connectors.some(
      ({ tools, otherConditional }) => otherConditional || tools.some((tool) => tool.conditional),
    )
  )
    print(paint("dim", "* Some calls get a stricter decision."));
  if (flags.summary) print(paint("dim", "\nEach cell counts tools: allow/approval/block."));
  if (catalog === undefined)
    print(paint("dim", "Only tools that the policy names are known. Add --catalog for the rest."));
}
