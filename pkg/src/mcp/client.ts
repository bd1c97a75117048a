// The differences between the two generations of the official client. Neither is imported.
import type { CallOptions, McpTool, ToolArguments, ToolResult } from "./source.js";

/** A connected `Client` of `@modelcontextprotocol/sdk` (v1) or `@modelcontextprotocol/client` (v2). */
export interface McpClient {
  readonly transport?: object | undefined;
  getServerCapabilities(): { tools?: { listChanged?: boolean | undefined } | undefined } | undefined;
  listTools(...args: never[]): Promise<unknown>;
  callTool(...args: never[]): Promise<unknown>;
}

export interface Page {
  readonly tools: readonly McpTool[];
  readonly nextCursor?: string | undefined;
}

interface ClientV1 extends McpClient {
  listTools(params: object | undefined, options: object): Promise<Page>;
  callTool(params: object, resultSchema: undefined, options: object): Promise<ToolResult>;
}

interface ClientV2 extends McpClient {
  readonly autoOpenedSubscription?: { readonly honoredFilter: { readonly toolsListChanged?: boolean } };
  getProtocolEra(): "legacy" | "modern" | undefined;
  request(request: object, options: object): Promise<Page>;
  callTool(params: object, options: object): Promise<ToolResult>;
}

interface Transport {
  onmessage?: ((message: { readonly method?: unknown }, ...rest: unknown[]) => void) | undefined;
}

/** The clients have no way to say "never", and a timer fires at once past this. */
export const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

function isV2(client: McpClient): client is ClientV2 {
  return "getProtocolEra" in client;
}

export function listPage(client: McpClient, cursor: string | undefined, timeout: number): Promise<Page> {
  const params = cursor === undefined ? undefined : { cursor };
  // The `listTools` of v2 may answer from a cache that other users share, and stops at 64 pages.
  return isV2(client)
    ? client.request({ method: "tools/list", ...(params && { params }) }, { timeout })
    : (client as ClientV1).listTools(params, { timeout });
}

export function callTool(
  client: McpClient,
  tool: McpTool,
  args: ToolArguments | undefined,
  { signal, onProgress, timeoutMs = LONGEST_TIMEOUT_MS }: CallOptions = {},
): Promise<ToolResult> {
  const params = args === undefined ? { name: tool.name } : { name: tool.name, arguments: args };
  const options = { signal, onprogress: onProgress, timeout: Math.min(timeoutMs, LONGEST_TIMEOUT_MS) };
  // Given the definition, v2 neither lists the tools again nor sends the call a second time.
  return isV2(client)
    ? client.callTool(params, { ...options, toolDefinition: tool })
    : (client as ClientV1).callTool(params, undefined, options);
}

/** Whether this connection will hear of a change to the server's tools. */
export function announcesChanges(client: McpClient): boolean {
  if (isV2(client) && client.getProtocolEra() === "modern") {
    return client.autoOpenedSubscription?.honoredFilter.toolsListChanged === true;
  }
  return client.getServerCapabilities()?.tools?.listChanged === true;
}

const editions = new WeakMap<object, { current: symbol }>();

/**
 * A token that differs after each `list_changed` and on each new connection. A client has room for
 * one handler of that notification, which is the host's, so this listens at the transport.
 */
export function listEdition(client: McpClient): symbol {
  const transport = client.transport as Transport | undefined;
  if (transport === undefined) return Symbol();
  const known = editions.get(transport);
  if (known !== undefined) return known.current;
  const edition = { current: Symbol() };
  editions.set(transport, edition);
  const deliver = transport.onmessage;
  transport.onmessage = (message, ...rest) => {
    if (message.method === "notifications/tools/list_changed") edition.current = Symbol();
    deliver?.call(transport, message, ...rest);
  };
  return edition.current;
}
