import type { Command } from "commander";
import { notEmpty } from "./option-values.js";
import { addStoreOptions, type StoreOptions } from "./store.js";

export interface ListOptions extends StoreOptions {
  readonly user?: string;
  readonly json?: boolean;
}

export interface AnswerOptions extends StoreOptions {
  readonly by?: string;
}

const run = () => import("./approvals-run.js");

export function registerApprovals(program: Command): void {
  const approvals = program
    .command("approvals")
    .description("list and answer the calls that wait for a person")
    .configureHelp({ showGlobalOptions: true });
  addStoreOptions(approvals).addHelpText(
    "after",
    `
Examples:
  toolrank approvals --policy policy.json
  toolrank approvals approve 5f3a9c1e --policy policy.json`,
  );
  approvals
    .command("list", { isDefault: true })
    .description("show the calls that wait, with their arguments")
    .option("--user <id>", "only this person's", notEmpty)
    .option("--json", "print JSON")
    .action(async (_, command: Command) => (await run()).list(command.optsWithGlobals()));
  for (const [answer, description] of [
    ["approve", "let the call run once, when it is repeated"],
    ["reject", "refuse the call"],
  ] as const) {
    approvals
      .command(answer)
      .description(description)
      .argument("<id>", "the id that the list shows")
      .option("--by <id>", "who answers, for the audit trail (default: your login name)", notEmpty)
      .action(async (id: string, _, command: Command) =>
        (await run()).answer(answer, id, command.optsWithGlobals()),
      );
  }
}
