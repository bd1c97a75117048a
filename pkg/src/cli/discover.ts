import { existsSync } from "node:fs";
import writeFileAtomic from "write-file-atomic";
import { readCatalog, type SavedCatalog } from "../manage/analysis/read.js";
import { readUsableServers, type ServersFile } from "../upstream/servers-file.js";
import { COULD_NOT_RUN, Failure, FINDINGS } from "./failure.js";
import { messageOf } from "../core/errors.js";
import { parseSource, readSource, systemMessage } from "./input.js";
import { either } from "./subject.js";
import { type Answer, byName, personOf, survey } from "./survey.js";
import { columns } from "./columns.js";
import { counted, print, printJson, shown, warn } from "./terminal.js";
import { jsonText, printable } from "../core/printable.js";

export interface DiscoverFlags {
  readonly servers?: string;
  readonly catalog: string;
  /** In seconds. */
  readonly timeout: number;
  readonly user?: string | undefined;
  readonly prune?: boolean;
  readonly json?: boolean;
}

export interface Discovery {
  /** Where the tools were saved, or `null` if no server answered. */
  readonly catalog: string | null;
  readonly tools: number;
  readonly servers: readonly {
    readonly id: string;
    /** For a server that failed, how many were kept from the earlier catalog. */
    readonly tools: number;
    readonly warnings: readonly string[];
    readonly error: string | null;
  }[];
  readonly skipped: ServersFile["skipped"];
  /** The connectors that only the earlier catalog has. */
  readonly kept: readonly string[];
}

/** A file that is there and is no catalog is somebody's data, and is never overwritten. */
async function earlierTools(path: string): Promise<SavedCatalog["tools"]> {
  if (path === "-" || !existsSync(path)) return [];
  try {
    const source = await readSource(path);
    return source.text.trim() === "" ? [] : parseSource(source, "a catalog", readCatalog).tools;
  } catch (error) {
    const lines = error instanceof Failure ? error.lines : [messageOf(error)];
    throw new Failure([...lines, "That file was left as it is. Give another --catalog, or move it away."]);
  }
}

async function save(path: string, tools: SavedCatalog["tools"]): Promise<void> {
  const text = jsonText({ version: 1, tools });
  try {
    readCatalog(`${text}\n`);
  } catch (error) {
    throw new Failure(`The catalog was not saved, since it could not be read back. ${messageOf(error)}`);
  }
  if (path === "-") return print(text);
  await writeFileAtomic(path, `${text}\n`).catch((error: unknown) => {
    throw new Failure(`${path}: Cannot write this file: ${systemMessage(error)}.`);
  });
}

/** Only a whole list shows that a tool is gone. A server that is starting or has lost its login often lists nothing. */
function withEarlier(answer: Answer, earlier: SavedCatalog["tools"], prune: boolean | undefined): Answer {
  const own = earlier.filter(({ connector }) => connector === answer.id);
  if (answer.error !== null) return { ...answer, tools: own };
  if (own.length === 0) return answer;
  if (answer.tools.length === 0) {
    return {
      ...answer,
      tools: own,
      error: "It lists no tools now. If that is right, remove them from the catalog by hand.",
    };
  }
  const listed = new Set(answer.tools.map(({ name }) => name));
  const isNamed = (name: string): boolean =>
    answer.warnings.some((text) => text.includes(JSON.stringify(name)));
  const missing = own.filter(({ name }) => !listed.has(name) && (!prune || isNamed(name)));
  if (answer.warnings.length === 0 || missing.length === 0) return answer;
  const note = `Its list had faults, so the catalog keeps ${counted(missing.length, "tool")} from before.`;
  return {
    ...answer,
    tools: [...answer.tools, ...missing].sort(byName),
    warnings: [...answer.warnings, note],
  };
}

/**
 * Saves the servers' tools, and sets the exit code if any failed. A connector keeps its earlier
 * tools if its server fails, lists none or, unless `prune` is set, is not in the file.
 */
export async function saveCatalog(
  { servers, skipped, faulty }: Pick<ServersFile, "servers" | "skipped" | "faulty">,
  { catalog: path, timeout, user, prune }: DiscoverFlags,
): Promise<Discovery> {
  await earlierTools(path);
  const unasked = faulty.map((entry) => ({ ...entry, tools: [], warnings: [] }));
  const surveyed = await survey(servers, timeout * 1000, personOf({ user }));
  // Read again, since another run may have saved its own servers' tools in the meantime.
  const earlier = await earlierTools(path);
  const answers = [...surveyed, ...unasked].map((answer) => withEarlier(answer, earlier, prune));
  const asked = new Set(answers.map(({ id }) => id));
  const others = prune ? [] : earlier.filter(({ connector }) => !asked.has(connector));
  const tools = [...answers.flatMap((answer) => answer.tools), ...others];
  const hasAnswer = answers.some(({ error }) => error === null);
  if (hasAnswer) await save(path, tools);
  if (!hasAnswer) process.exitCode = COULD_NOT_RUN;
  else if (answers.some(({ error }) => error !== null)) process.exitCode = FINDINGS;
  return {
    catalog: hasAnswer ? path : null,
    tools: tools.length,
    servers: answers.map((answer) => ({ ...answer, tools: answer.tools.length })),
    skipped,
    kept: [...new Set(others.map(({ connector }) => connector))],
  };
}

/** Faults go to standard error, and the rest to `write`. */
export function printDiscovery(
  { catalog, tools: total, servers, skipped, kept }: Discovery,
  write: (line: string) => void,
): void {
  const rows = servers.map(({ id, tools, error }) => {
    const kept = tools > 0 ? `; ${counted(tools, "tool")} kept from before` : "";
    return [shown(id), error === null ? counted(tools, "tool") : `failed${kept}`];
  });
  const passedOver = skipped.map(({ id, reason }) => [
    shown(id),
    `skipped: ${reason === "proxy" ? "it is toolrank's own proxy" : reason}`,
  ]);
  const unasked = kept.map((id) => [shown(id), "kept from before; --prune removes it"]);
  for (const line of columns([...rows, ...passedOver, ...unasked])) write(line);
  for (const { id, reason, why } of skipped)
    if (reason === "other project") warn(`${shown(id)}: ${printable(why)}`);
  for (const { id, warnings, error } of servers) {
    for (const fault of error === null ? warnings : [...warnings, error])
      warn(`${shown(id)}: ${printable(fault)}`);
  }
  if (catalog === null) warn("No server gave its tools, so the catalog was not saved.");
  else if (catalog !== "-") write(`Saved ${counted(total, "tool")} in ${printable(catalog)}.`);
}

export async function run(argument: string | undefined, flags: DiscoverFlags): Promise<void> {
  const path = either(argument, flags.servers, "--servers");
  if (path === undefined)
    throw new Failure("Give an mcpServers file, as in: toolrank discover --servers mcp.json");
  const discovery = await saveCatalog(readUsableServers(path), flags);
  if (flags.catalog === "-") printDiscovery(discovery, warn);
  else if (flags.json) printJson(discovery);
  else printDiscovery(discovery, print);
}
