// Asks, answers and runs at random until it is killed. Each execution is a line in a shared file.
import { appendFileSync } from "node:fs";
import { createGuard } from "toolrank";
import { random } from "../support/random.js";
import { storeAt } from "./open-store.js";
import { tool } from "./setup.js";

const [place, executions, seed, job] = process.argv.slice(2);
const { below, pick } = random(Number(seed));
const store = await storeAt(place);
// One of them gives up on almost everything, at any stage.
const [patient, hasty] = [5000, 1 + below(4)].map((timeoutMs) =>
  createGuard({ store, timeoutMs, onError() {} }),
);
const note = (line) => appendFileSync(executions, `${line}\n`);

async function askAnswerOrRun() {
  const guard = below(4) ? patient : hasty;
  const identity = { id: `p${below(3)}`, roles: ["dev"] };
  // Every process works on the same few calls, which change as time passes.
  const number = Math.floor(Date.now() / 400) * 10 + below(3);
  const call = { identity, tool: tool("merge"), args: { number }, callId: `${identity.id}-${number}` };
  const outcome = await guard.run(call, () => note(`ran ${call.callId}`));
  if (outcome.status !== "pending") return;
  const answer = pick(["approve", "approve", "approve", "reject"]);
  await guard[answer](outcome.approvalId, { by: "lee" });
  if (answer === "reject") note(`rejected ${call.callId}`);
}

let made = 0;
async function makeCall(name) {
  const callId = `${name}-${seed}-${made++}`;
  const call = {
    identity: { id: `p${below(3)}`, roles: ["dev"] },
    tool: tool(name),
    args: { amount: 0.1 },
    callId,
  };
  return (job === "spend" || below(4) ? patient : hasty).run(call, () => note(`ran ${callId}`));
}

async function loop() {
  for (;;) {
    const outcome = await (
      job === "spend" ? makeCall("pay") : below(4) ? askAnswerOrRun() : makeCall("push")
    ).catch(() => {});
    if (outcome?.reason === "budget") return;
    await new Promise(setImmediate);
  }
}

process.on("disconnect", () => process.exit());
await patient.decide({ id: "p0" }, tool("push"));
process.send("ready");
await Promise.all([loop(), loop(), loop()]);
process.exit();
