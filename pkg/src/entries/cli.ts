#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { registerActivity } from "../cli/activity.js";
import { registerAnalysis } from "../cli/analysis-commands.js";
import { COULD_NOT_RUN, reportFailure } from "../cli/failure.js";
import { registerFloors } from "../cli/floors.js";
import { refuseSecondFiles, withExamples } from "../cli/options.js";
import { registerApprovals } from "../cli/approvals.js";
import { registerProxy } from "../cli/proxy.js";
import { registerReplay } from "../cli/replay.js";
import { registerServe } from "../cli/serve.js";
import { registerSetup } from "../cli/setup-commands.js";
import { printable } from "../core/printable.js";

const program = new Command("toolrank")
  .description("Decides which tools an AI agent may use for a given person.")
  .version(PACKAGE_VERSION)
  .showHelpAfterError("Add --help for usage and examples.")
  .configureOutput({ outputError: (text, write) => write(text.split("\n").map(printable).join("\n")) })
  .exitOverride();

withExamples(program, [
  "init --servers mcp.json --role engineer --catalog catalog.json",
  "lint --catalog catalog.json",
  "explain files write_file --role engineer",
  "diff old.json policy.json --fail-on-widening",
]).addHelpText("after", "\nExit codes: 0 fine, 1 findings, 2 could not run.");

registerSetup(program);
registerAnalysis(program);
registerFloors(program);
registerReplay(program);
registerServe(program);
refuseSecondFiles(program);
registerProxy(program);
registerApprovals(program);
registerActivity(program);

// A reader such as `head` may leave early. The exit code still reports the result.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") reportFailure(error);
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : COULD_NOT_RUN;
  else reportFailure(error);
}
