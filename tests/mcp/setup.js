import { Client as ClientV2 } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport, Server } from "@modelcontextprotocol/server";

export const CLIENTS = { v1: ClientV1, v2: ClientV2 };

export const tool = (name, fields) => ({ name, inputSchema: { type: "object" }, ...fields });

export const names = (tools) => tools.map(({ name }) => name);

/** An official client, connected in memory to a server whose list and calls the test scripts. */
export async function scripted(t, Client, { list, call, capabilities, clientOptions }) {
  const server = new Server(
    { name: "scripted", version: "1" },
    { capabilities: capabilities ?? { tools: { listChanged: true } } },
  );
  const seen = { lists: 0, calls: [] };
  if (list) {
    server.setRequestHandler("tools/list", ({ params }) => list(params?.cursor, ++seen.lists));
    server.setRequestHandler("tools/call", ({ params }, context) => {
      seen.calls.push({ name: params.name, arguments: params.arguments });
      return call?.(params, context) ?? { content: [{ type: "text", text: `ran ${params.name}` }] };
    });
  }
  const client = new Client({ name: "test", version: "1" }, clientOptions);
  const [near, far] = InMemoryTransport.createLinkedPair();
  await server.connect(far);
  await client.connect(near);
  t.after(() => client.close());
  return { client, server, seen };
}
