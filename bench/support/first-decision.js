// Run in a new process, with a question on standard input. Prints the time from import to answer.
import { readFileSync } from "node:fs";
import { now } from "../harness.js";

const { engine, text, person, tool, question } = JSON.parse(readFileSync(0, "utf8"));
const start = now();
let answer;
if (engine === "toolrank") {
  const { compile } = await import("toolrank");
  answer = compile(text).for(person).decide(tool);
} else {
  const { preparse, statefulIsAuthorized } = await import("../peers/cedar-wasm.js");
  preparse("policy", text);
  answer = statefulIsAuthorized({ ...question, preparsedPolicySetId: "policy" });
}
const nanoseconds = (now() - start) * 1e6;
console.log(JSON.stringify({ nanoseconds, answer }));
