import type { TestResult } from "../../generated/types.js";
import { testPolicy } from "../manage/analysis/checks.js";
import { explanationLines } from "./explain.js";
import { FINDINGS } from "./failure.js";
import { parseSource, readSource } from "./input.js";
import type { Position } from "./source-file.js";
import { type Flags, readSubject, type Subject } from "./subject.js";
import { paint, print, printJson, shown } from "./terminal.js";
import { printable } from "../core/printable.js";

type Placed = TestResult & Position & { readonly file: string };

const SAMPLE =
  '[{ "identity": { "id": "ada", "roles": [] }, "tool": { "connector": "files", "name": "read_file" }, "expect": "block" }]';

function printResult(subject: Subject, result: Placed): void {
  const { name, expected, expectedReason, expectedId, decision, reason, explanation, warnings } = result;
  const place = printable(`${result.file}:${result.line}:${result.column}`);
  if (!result.passed) {
    const verdict = (word: string, why: string, id: string | undefined): string =>
      word + (expectedReason === null ? "" : ` (${why})`) + (expectedId && id ? ` by ${shown(id)}` : "");
    const wanted = verdict(expected, expectedReason ?? "", expectedId);
    const got = verdict(decision, reason, explanation?.id);
    print(`${place}: ${paint("red", "failed")}: ${printable(name)}`);
    print(`  Expected ${wanted}, got ${got}.`);
    for (const line of explanation ? explanationLines(subject, explanation) : []) print(`  ${line}`);
  }
  for (const warning of warnings) print(`${place}: ${paint("yellow", "warning")}: ${printable(warning)}`);
  if (!result.passed || warnings.length > 0) print();
}

export async function run(paths: readonly string[], flags: Flags): Promise<void> {
  const subject = await readSubject(flags);
  const { policy, catalog } = subject;
  const results: Placed[] = [];
  for (const path of paths) {
    const tests = await readSource(path, `Write tests in it, such as ${SAMPLE}`);
    for (const result of parseSource(tests, "policy tests", (text) => testPolicy(policy, text, { catalog }))
      .results) {
      results.push({ ...result, file: tests.name, ...tests.position(result.path) });
    }
  }
  const passed = results.filter((result) => result.passed).length;
  const failed = results.length - passed;
  if (failed > 0) process.exitCode = FINDINGS;
  if (flags.json) return printJson({ passed, failed, results });
  for (const result of results) printResult(subject, result);
  print(paint(failed > 0 ? "red" : "green", `${passed} passed, ${failed} failed.`));
}
