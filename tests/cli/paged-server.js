// An MCP server that gives its tools two to a page. Run as a program, it speaks over stdio.
import { fileURLToPath } from "node:url";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

export function pagedServer(names) {
  const server = new Server({ name: "paged", version: "1.0.0" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const start = Number(params?.cursor ?? 0);
    const tools = names
      .slice(start, start + 2)
      .map((name) => ({ name, inputSchema: { type: "object" }, _meta: { at: Date.now() } }));
    return { tools, ...(start + 2 < names.length && { nextCursor: String(start + 2) }) };
  });
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  await pagedServer(process.argv.slice(2)).connect(new StdioServerTransport());
