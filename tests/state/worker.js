// A second process for the tests. It takes its store's place as an argument, and jobs as messages.
import { createGuard, openInstallation } from "toolrank";
import { fileStore } from "toolrank/files";
import { postgresStore } from "toolrank/postgres";

const place = process.argv[2];
const store = place.startsWith("postgres:") ? postgresStore(place) : fileStore(place);
const installation = openInstallation({ store });
const guard = createGuard({ store, timeoutMs: 60_000 });
const block = (tool, by) =>
  installation.edit([{ op: "set_tools", tools: [{ connector: "git", tool }], decision: "block" }], { by });

const jobs = {
  blockAll: (tools, by) => Promise.all(tools.map((tool) => block(tool, by))),
  run: (call) => guard.run(call, () => "ran"),
  decide: (identity, tool) => guard.decide(identity, tool),
  async append(name, count) {
    for (let index = 0; index < count; index++)
      await store.append("default", "log", [`${name}${index}`], 1000);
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
