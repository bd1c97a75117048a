// A second process for the tests. It takes its store's place as an argument, and jobs as messages.
import { createGuard, openInstallation } from "toolrank";
import { until } from "../support/until.js";
import { storeAt } from "./open-store.js";

const place = process.argv[2];
const store = await storeAt(place);
const installation = openInstallation({ store });
const guard = createGuard({ store, timeoutMs: 60_000 });
const block = (tool, by) =>
  installation.edit([{ op: "set_tools", tools: [{ connector: "git", tool }], decision: "block" }], { by });

const jobs = {
  blockAll: (tools, by) => Promise.all(tools.map((tool) => block(tool, by))),
  run: (call) => guard.run(call, () => "ran"),
  decide: (identity, tool) => guard.decide(identity, tool),
  /** Makes allowed calls, `atOnce` at a time, and then ends the process with no flush. */
  async callAndExit(name, rounds, atOnce) {
    for (let round = 0; round < rounds; round++) {
      const calls = Array.from({ length: atOnce }, (_, index) => ({
        identity: { id: name, roles: ["dev"] },
        tool: { connector: "git", name: "push" },
        callId: round * atOnce + index,
      }));
      await Promise.all(calls.map((call) => guard.run(call, () => {})));
    }
    process.exit(0);
  },
  async pendingAt(time) {
    Date.now = () => time;
    await until(() => store.installations().catch(() => false));
    return (await guard.pending()).length;
  },
  /** The upgrade asks the time once for each person's approvals. */
  async dieInUpgrade(survived) {
    const { now } = Date;
    Date.now = () => (
      new Error().stack.includes("upgradeRecord") && survived-- === 0 && process.kill(process.pid, "SIGKILL"),
      now()
    );
    await until(() => store.installations().catch(() => false));
  },
  /** Writes every kind of state until it is killed, and tells of each edit that was saved. */
  async churn(prefix) {
    for (let index = 0; ; index++) {
      const name = `${prefix}-${index}`;
      await block(name, name);
      process.send({ saved: name });
      await guard.bind({ id: "ada" }, [{ connector: "git", name, description: name.repeat(2000) }]);
      await guard.flush();
    }
  },
};

process.on("message", ({ job, args }) =>
  jobs[job](...args).then(
    (result) => process.send({ result }),
    (error) => process.send({ error: error.stack }),
  ),
);
process.send("ready");
