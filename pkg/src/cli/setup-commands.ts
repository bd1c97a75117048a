// The commands that make a first policy and a catalog. Their code loads when one is run.
import { type Command, InvalidArgumentError } from "commander";
import type { DiscoverFlags } from "./discover.js";
import type { InitFlags } from "./init.js";
import { repeated, withExamples } from "./options.js";

const LONGEST_WAIT = 3_600;

function seconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= LONGEST_WAIT) return Number(text);
  throw new InvalidArgumentError(`Give a number of seconds above 0 and up to ${LONGEST_WAIT}.`);
}

function withServers(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .argument("[servers]", "the same as --servers")
    .option("--servers <file>", "an mcpServers file, as MCP clients keep")
    .option("--timeout <seconds>", "how long a server may take to start, and to list its tools", seconds, 60)
    .option("--json", "print the result as JSON");
}

export function registerSetup(program: Command): void {
  withExamples(
    withServers(program, "init", "write a starter policy")
      .option("--policy <file>", "where to write it", "policy.json")
      .option("--role <id>", "declare a role and open the connectors to it; repeat for several", repeated)
      .option("--catalog <file>", "also start the servers, and save their tools here"),
    ["init", "init --servers mcp.json --role engineer --catalog catalog.json"],
  ).action(async (servers: string | undefined, flags: InitFlags) =>
    (await import("./init.js")).run(servers, flags),
  );

  withExamples(
    withServers(program, "discover", "start the servers of an mcpServers file and save their tools")
      .option("--catalog <file>", "where to save them, or - for standard output", "catalog.json")
      .option("--prune", "drop the catalog's connectors that are not in the file"),
    ["discover --servers mcp.json", "discover --servers .vscode/mcp.json --catalog tools.json"],
  ).action(async (servers: string | undefined, flags: DiscoverFlags) =>
    (await import("./discover.js")).run(servers, flags),
  );
}
