import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type JSONRPCRequest,
  ProtocolError,
  ProtocolErrorCode,
  type Result,
  Server,
  type ServerCapabilities,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { Identity } from "../core/identity.js";
import { isObject } from "../mcp/repair.js";
import { IMPLEMENTATION } from "../upstream/connect.js";
import { type Caller, checkDepth, type Fields, type Message, UNCHECKED } from "./caller.js";
import { ToolCall } from "./calls.js";
import type { ListKind } from "./connection.js";
import { QUESTION_TTL_MS, type Round } from "./exchanges.js";
import type { Services } from "./services.js";
import {
  complete,
  getPrompt,
  instructionsFor,
  listShared,
  readResource,
  resourceOwner,
  sharesOf,
} from "./shares.js";
import { listTools } from "./tools.js";

/** What a transport knows of its client. */
export interface Peer {
  readonly modern: boolean;
  /** The person behind this request, or behind the newest. */
  identify(context?: ServerContext): Identity;
  /** Whether the client has stopped reading the answer to this request, or its other news. */
  isBehind(context?: ServerContext): boolean;
}

/** How clients reach the proxy. */
export interface Front {
  notify(kind: ListKind): void;
  close(): Promise<void>;
}

type Handler = (request: JSONRPCRequest, context: ServerContext) => Promise<Result>;

const MOST_SUBSCRIPTIONS = 1_000;
const CAPABILITIES = {
  tools: { listChanged: true },
  logging: {},
  resources: { listChanged: true },
  prompts: { listChanged: true },
  completions: {},
} satisfies ServerCapabilities;

/** The MCP server for one connection, or for one request of revision 2026-07-28 over HTTP. */
export class ProxyServer extends Server {
  readonly #services: Services;
  readonly #peer: Peer;
  /** What ends each subscription, by URI. */
  readonly #subscriptions = new Map<string, Promise<() => void>>();
  #offered: ServerCapabilities = CAPABILITIES;
  #logLevel: string | undefined;

  constructor(services: Services, peer: Peer) {
    super(IMPLEMENTATION, { capabilities: CAPABILITIES });
    [this.#services, this.#peer] = [services, peer];
    this.setRequestHandler("logging/setLevel", ({ params }) => ((this.#logLevel = params.level), {}));
    // A handler for one method would have its results checked and trimmed by the SDK.
    this.fallbackRequestHandler = async (request, context) => {
      checkDepth(request);
      const result = await services.exchanges.serve(this.#round(context), request, (caller) =>
        this.#answer(request, caller),
      );
      return result as Result;
    };
  }

  notify(kind: ListKind): void {
    if (!this.#offered[kind] || this.#peer.isBehind()) return;
    this.notification({ method: `notifications/${kind}/list_changed` }).catch(() => {});
  }

  askForRoots(signal: AbortSignal): Promise<Fields> {
    return this.request({ method: "roots/list" }, UNCHECKED, { signal, timeout: QUESTION_TTL_MS });
  }

  protected override _onclose(): void {
    for (const uri of this.#subscriptions.keys()) this.#unsubscribe(uri);
    super._onclose();
  }

  /** What a client is offered depends on the person, so it is settled when the client greets. */
  protected override _wrapHandler(method: string, handler: Handler): Handler {
    if (method !== "initialize" && method !== "server/discover") return super._wrapHandler(method, handler);
    return async (request, context) => ({
      ...(await handler(request, context)),
      ...(await this.#greeting(context)),
    });
  }

  async #greeting(context: ServerContext): Promise<Fields> {
    const reader = this.#round(context);
    // The servers start now, told what this client can do. A newer client may only be probing.
    if (!reader.modern) await this.#services.upstreams.reach(reader);
    const kinds = new Set([...(await sharesOf(this.#services, reader.identity)).values()].flat());
    const { resources, prompts, completions, ...always } = CAPABILITIES;
    this.#offered = {
      ...always,
      ...(kinds.has("resources") && { resources: { ...resources, subscribe: !reader.modern }, completions }),
      ...(kinds.has("prompts") && { prompts, completions }),
    };
    const instructions = kinds.has("instructions") && (await instructionsFor(this.#services, reader));
    return { capabilities: this.#offered, ...(instructions && { instructions }) };
  }

  #round(context: ServerContext): Round {
    const peer = this.#peer;
    const envelope = context.mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
    return {
      context,
      identity: peer.identify(context),
      capabilities:
        (peer.modern ? envelope?.[CLIENT_CAPABILITIES_META_KEY] : this.getClientCapabilities()) ?? {},
      modern: peer.modern,
      logLevel: this.#logLevel,
      latestIdentity: () => peer.identify(),
      isBehind: () => peer.isBehind(context),
    };
  }

  async #answer({ method, params = {} }: Message, caller: Caller): Promise<Fields> {
    const services = this.#services;
    switch (method) {
      case "tools/call":
        return this.#call(params, caller);
      case "tools/list":
        return listTools(services, caller);
      case "resources/list":
      case "resources/templates/list":
      case "prompts/list":
        return listShared(services, caller, method);
      case "resources/read":
        return readResource(services, caller, params);
      case "resources/subscribe":
        return this.#subscribe(params.uri as string, caller);
      case "resources/unsubscribe":
        return this.#unsubscribe(params.uri as string);
      case "prompts/get":
        return getPrompt(services, caller, params);
      case "completion/complete":
        return complete(services, caller, params);
      default:
        throw new ProtocolError(ProtocolErrorCode.MethodNotFound, "Method not found");
    }
  }

  async #call({ name, arguments: args }: Fields, caller: Caller): Promise<Fields> {
    if (typeof name !== "string" || !(args === undefined || args === null || isObject(args))) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        "A call needs a name, and an object as its arguments.",
      );
    }
    const began = performance.now();
    const call = new ToolCall(this.#services, caller, name, args ?? undefined);
    try {
      const result = { content: [], ...(await call.answer()) } as CallToolResult;
      this.#services.links.note(caller.identity.id, call.connector, result);
      return this.projectCallToolResult(result, call.offer?.shown.outputSchema as Fields | undefined);
    } finally {
      const outcome = caller.signal.aborted ? "cancelled" : call.outcome;
      this.#services.metrics.countCall(call.connector, outcome, (performance.now() - began) / 1000);
    }
  }

  async #subscribe(uri: string, caller: Caller): Promise<Fields> {
    const upstream = await resourceOwner(this.#services, caller, uri);
    if (this.#subscriptions.has(uri) || this.transport === undefined) return {};
    if (this.#subscriptions.size >= MOST_SUBSCRIPTIONS) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        `A client can have ${MOST_SUBSCRIPTIONS} subscriptions.`,
      );
    }
    const tell = async (): Promise<void> => {
      const shared = await this.#services.guard.shared(this.#peer.identify(), upstream.server.id);
      if (shared.includes("resources") && !this.#peer.isBehind()) await this.sendResourceUpdated({ uri });
    };
    const subscription = upstream.subscriptions.add(uri, () => void tell().catch(() => {}));
    this.#subscriptions.set(uri, subscription);
    await subscription.catch(() => {
      this.#subscriptions.delete(uri);
      throw new ProtocolError(
        ProtocolErrorCode.InternalError,
        "The resource's server did not take the subscription.",
      );
    });
    return {};
  }

  #unsubscribe(uri: string): Fields {
    this.#subscriptions.get(uri)?.then(
      (end) => end(),
      () => {},
    );
    this.#subscriptions.delete(uri);
    return {};
  }
}
