import type { Command } from "commander";

/** Collects an option that may be given several times. */
export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** Each example is what follows `toolrank`. */
export function withExamples(command: Command, examples: readonly string[]): Command {
  return command.addHelpText(
    "after",
    `\nExamples:\n${examples.map((line) => `  toolrank ${line}`).join("\n")}`,
  );
}
