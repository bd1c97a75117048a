import * as toolrank from "toolrank";
import { probe } from "./probe.js";

// Workers usually compile at the top level, where workerd allows the least.
const policy = toolrank.compile({ version: 1 });
const guard = toolrank.createGuard({ loadPolicy: () => policy.text });

export default {
  async test() {
    const { reason } = await guard.decide({ id: "ada" }, { connector: "files", name: "read" });
    if (reason !== "unknown_connector") throw new Error(`The top-level guard gave ${reason}.`);
    console.log(JSON.stringify(await probe(toolrank)));
  },
};
