// Guards the tools of two real MCP servers. Run it with: node examples/mcp.js
import { readFile } from "node:fs/promises";
import { createGuard } from "toolrank";
import { connectors, guardTools } from "toolrank/mcp";
import { startServers } from "./servers.js";

const { files, memory, stop } = await startServers();

const guard = createGuard({ loadPolicy: () => readFile(new URL("policy.json", import.meta.url)) });
const source = connectors({ files, memory }); // this person's connected MCP clients
const tools = guardTools({ guard, identity: { id: "ada", roles: ["engineer"] }, source });

const forTheModel = await tools.list();
const outcome = await tools.call("files__read_text_file", { path: "plan.txt" });
if (outcome.status === "done") console.log(outcome.value.content[0]?.text);

console.log(`ada has ${forTheModel.length} of ${(await source.list()).length} tools`);

const args = { path: "plan.txt", content: "Ship on Monday." };
const paused = await tools.call("files__write_file", args);
if (paused.status === "pending") {
  await guard.approve(paused.approvalId, { by: "ada" }); // once the person has seen `args` and agreed
  const resumed = await tools.call("files__write_file", args, { approvalId: paused.approvalId });
  console.log(`write_file: ${paused.status}, then ${resumed.status}`);
}

const refused = await tools.call("files__move_file", { source: "plan.txt", destination: "old.txt" });
if (refused.status === "blocked") console.log(`move_file: ${refused.message}`);

await stop();
