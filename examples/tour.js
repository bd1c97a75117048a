// `npm start`: one policy, three people, and two real MCP servers.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { styleText } from "node:util";
import { alias, compile, createGuard, PolicyError } from "toolrank";
import { connectors, guardTools } from "toolrank/mcp";
import { startServers } from "./servers.js";

/** @import { Explanation, Outcome } from "toolrank" */
/** @import { SourceTool, ToolResult } from "toolrank/mcp" */
/** @typedef {"bold" | "dim" | "green" | "yellow" | "red"} Style */

const ada = { id: "ada", roles: ["engineer"] };
const ben = { id: "ben", roles: ["contractor"], grants: [{ connector: "files", tool: "read_text_file" }] };
const cleo = { id: "cleo", roles: ["admin"] };
const people = [ada, ben, cleo];

const WIDTH = 78;
const TOOL_COLUMN = 30;
const PERSON_COLUMN = 16;
/** @type {Record<Explanation["decision"], [string, Style]>} */
const CELLS = { allow: ["allow", "green"], approval: ["approval", "yellow"], block: ["hidden", "red"] };

const policyText = readFileSync(new URL("policy.json", import.meta.url), "utf8");
const policy = compileOrExit(policyText);
const { files, memory, folder, stop } = await startServers();
try {
  const source = connectors({ files, memory });
  const tools = await source.list();
  console.log(`\n${paint("bold", "toolrank")} decides which tools an AI agent may use for a person.\n`);
  console.log(`Two real MCP servers are running on a temporary folder, with ${tools.length} tools.`);
  console.log("The policy in examples/policy.json gives each person their own share.");
  showAccess(tools);
  await showCalls(source);
  heading("Next");
  console.log("  Change examples/policy.json, and run npm start again.");
  console.log("  Guard the agent in your own code:  docs/mcp.md");
  console.log("  Guard any MCP client, no code:     docs/proxy.md\n");
} finally {
  await stop();
}

/**
 * @param {string} text
 * @returns {import("toolrank").Policy}
 */
function compileOrExit(text) {
  try {
    return compile(text);
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    console.error(`examples/policy.json: ${error.message}`);
    return process.exit(1);
  }
}

/** @param {readonly SourceTool[]} tools */
function showAccess(tools) {
  /** @type {string[]} Each distinct explanation. Its position gives its letter. */
  const reasons = [];
  /** @param {Explanation} explanation */
  const cell = ({ decision, summary }) => {
    if (!reasons.includes(summary)) reasons.push(summary);
    const [word, style] = CELLS[decision];
    const note = letter(reasons.indexOf(summary));
    return `${paint(style, word)} ${paint("dim", note.padEnd(PERSON_COLUMN - word.length - 1))}`;
  };

  heading("Who gets what");
  row(
    "",
    people.map(({ id }) => paint("bold", id.padEnd(PERSON_COLUMN))),
  );
  row(
    "",
    people.map(({ roles }) => paint("dim", roles.join(", ").padEnd(PERSON_COLUMN))),
  );
  for (const connector of new Set(tools.map((tool) => tool.connector))) {
    console.log(`  ${paint("bold", connector)}`);
    for (const tool of tools.filter((other) => other.connector === connector)) {
      row(
        `  ${tool.name}`,
        people.map((person) => cell(policy.for(person).explain(tool))),
      );
    }
  }
  const counts = people.map((person) => `${policy.for(person).filter(tools).length} of ${tools.length}`);
  row(
    "the model is shown",
    counts.map((count) => count.padEnd(PERSON_COLUMN)),
  );

  heading("Why");
  reasons.forEach((summary, index) => console.log(`  ${paint("dim", letter(index))} ${wrap(summary, 6)}`));
}

/** @param {import("toolrank/mcp").ToolSource} source */
async function showCalls(source) {
  const guard = createGuard({ loadPolicy: () => policyText });
  const tools = guardTools({ guard, identity: ada, source });

  /**
   * @param {string} name
   * @param {Record<string, string>} args
   */
  async function call(name, args) {
    console.log(`  ${paint("bold", name)} ${paint("dim", JSON.stringify(args))}`);
    const aliased = alias({ connector: "files", name });
    const outcome = await tools.call(aliased, args);
    showOutcome(outcome);
    if (outcome.status === "pending") {
      const { approvalId } = outcome;
      await guard.approve(approvalId, { by: ada.id });
      step("approved", "green", "The tour answers for ada.");
      showOutcome(await tools.call(aliased, args, { approvalId }));
      showOutcome(await tools.call(aliased, args, { approvalId }), "A replay. ");
    }
    console.log();
  }

  heading("Real calls, as ada's agent");
  await call("read_text_file", { path: "plan.txt" });
  await call("write_file", { path: "plan.txt", content: "Ship on Monday." });
  await call("move_file", { source: "plan.txt", destination: "old.txt" });
  for (const file of readdirSync(folder)) {
    console.log(`  On disk now: ${file}, which says "${readFileSync(join(folder, file), "utf8")}"`);
  }
}

/**
 * @param {Outcome<ToolResult>} outcome
 * @param {string} [lead]
 */
function showOutcome(outcome, lead = "") {
  if (outcome.status === "done") step("ran", "green", lead + outcome.value.content[0]?.text);
  else if (outcome.status === "pending") step("paused", "yellow", "Nothing runs until a person answers.");
  else step("refused", "red", lead + outcome.message);
}

/**
 * @param {string} word
 * @param {Style} style
 * @param {string} text
 */
function step(word, style, text) {
  console.log(`    ${paint(style, word.padEnd(9))} ${wrap(text, 14)}`);
}

/** @param {string} title */
function heading(title) {
  console.log(`\n${paint("bold", title)} ${paint("dim", "─".repeat(WIDTH - title.length - 1))}\n`);
}

/**
 * @param {string} label
 * @param {string[]} cells
 */
function row(label, cells) {
  console.log(`  ${label.padEnd(TOOL_COLUMN - 1)}${cells.join("")}`.trimEnd());
}

/**
 * @param {number} index
 * @returns {string}
 */
function letter(index) {
  return `(${(index + 10).toString(36)})`;
}

/**
 * @param {string} text
 * @param {number} indent
 * @returns {string}
 */
function wrap(text, indent) {
  const lines = text.match(new RegExp(`\\S.{0,${WIDTH - indent - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
  return lines.join(`\n${" ".repeat(indent)}`);
}

/**
 * @param {Style} style
 * @param {string} text
 * @returns {string}
 */
function paint(style, text) {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}
