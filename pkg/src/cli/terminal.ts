import { styleText } from "node:util";
import type { Decision } from "../../generated/types.js";
import { jsonText, printable } from "../core/printable.js";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** Colours text for standard output, if that is a terminal that wants colour. */
export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

const DECISION_STYLES = { allow: "green", approval: "yellow", block: "red" } as const;

export function paintDecision(decision: Decision, text: string = decision): string {
  return paint(DECISION_STYLES[decision], text);
}

/** Writes a line to standard output. Pass outside text through `printable` first. */
export function print(line = ""): void {
  process.stdout.write(`${line}\n`);
}

/** Writes a line to standard error. Pass outside text through `printable` first. */
export function warn(line: string): void {
  process.stderr.write(`${line}\n`);
}

export function printJson(value: unknown): void {
  print(jsonText(value));
}

/** "1 tool", "2 tools". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A name as it is if it could be mistaken for nothing else, and otherwise in quotes. */
export function shown(name: string): string {
  return /^[\w.-]+$/.test(name) ? name : printable(JSON.stringify(name));
}
