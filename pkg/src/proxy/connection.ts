import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Client,
  type ClientCapabilities,
  type ClientOptions,
  LOG_LEVEL_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
  type RequestOptions,
} from "@modelcontextprotocol/client";
import { isObject } from "../mcp/repair.js";
import type { McpTool } from "../mcp/source.js";
import { IMPLEMENTATION } from "../upstream/connect.js";
import { NotSent } from "../upstream/messages.js";
import { REQUEST_TAG } from "../upstream/remote-fetch.js";
import type { ServerEntry } from "../upstream/servers-file.js";
import { type Caller, checkDepth, type Fields, type Message, UNCHECKED } from "./caller.js";
import { permits } from "./capabilities.js";
import { type Flight, Flights } from "./flights.js";
import type { Log } from "./log.js";
import { withoutCredentials } from "./results.js";
import { Roots, type RootsSource } from "./roots.js";

export type ListKind = "tools" | "resources" | "prompts";

export interface ConnectionOptions {
  readonly server: ServerEntry;
  readonly capabilities: ClientCapabilities;
  readonly roots: RootsSource | undefined;
  readonly log: Log;
  readonly onListChanged: (kind: ListKind) => void;
  readonly onResourceUpdated: (uri: string) => void;
}

export interface SendOptions {
  readonly timeoutMs: number;
  /** The tool that is called. Its schema may say that some arguments go into headers too. */
  readonly tool?: McpTool | undefined;
  /** Asked after each answer to the server's question, since time has passed. */
  readonly stillPermitted?: ((caller: Caller) => Promise<boolean>) | undefined;
}

/** Their results pass through as they are. */
const RELAYED = [
  "tools/call",
  "resources/list",
  "resources/templates/list",
  "resources/read",
  "prompts/list",
  "prompts/get",
  "completion/complete",
];
const ABOUT_A_CALL = new Set(["notifications/message", "notifications/elicitation/complete"]);
const MOST_ROUNDS = 100;
/** Between rounds in which a server asks nothing, and only wants the request again. */
const ROUND_GAP_MS = 250;

/** The proxy as one server's client. What the server asks goes on to the real client whose call it is. */
export class Connection extends Client {
  readonly flights = new Flights();
  readonly roots: Roots | undefined;
  readonly #options: ConnectionOptions;
  readonly #checks = new WeakMap<Flight, SendOptions["stillPermitted"]>();
  #logsEverything = false;

  constructor(clientOptions: ClientOptions, options: ConnectionOptions) {
    const { capabilities, onListChanged } = options;
    const follow = (kind: ListKind): object => ({
      autoRefresh: false,
      debounceMs: 0,
      onChanged: () => onListChanged(kind),
    });
    const listChanged = {
      tools: follow("tools"),
      resources: follow("resources"),
      prompts: follow("prompts"),
    };
    super(IMPLEMENTATION, { ...clientOptions, capabilities, listChanged } as ClientOptions);
    this.#options = options;
    this.roots =
      capabilities.roots && options.roots && new Roots(this, options.roots, options.server, options.log);
    for (const method of RELAYED) this.acceptResultType(method, "complete");
    this.fallbackRequestHandler = (request, { mcpReq }) => this.#onRequest(request, mcpReq.signal);
    this.fallbackNotificationHandler = async (notification) => this.#onNotification(notification);
  }

  /** `callTool` comes through here too, and would otherwise check and trim the result. */
  override request(request: Message, ...rest: unknown[]): Promise<never> {
    const given = RELAYED.includes(request.method) ? [UNCHECKED, rest.at(-1)] : rest;
    return Reflect.apply(super.request, this, [request, ...given]) as Promise<never>;
  }

  /** Sends a client's request, with its progress, its cancellation and the server's questions. */
  async send({ method, params }: Message, caller: Caller, options: SendOptions): Promise<Fields> {
    await this.roots?.ready(caller);
    const _meta = { ...caller.trace, ...this.#askForLogs(caller) };
    caller.signal.throwIfAborted();
    if (this.transport === undefined) throw new NotSent("The connection has ended.");
    const flight = this.flights.start(caller);
    this.#checks.set(flight, options.stillPermitted);
    const sending = {
      signal: caller.signal,
      onprogress: caller.progress,
      timeout: options.timeoutMs,
      headers: { [REQUEST_TAG]: flight.tag },
      allowInputRequired: true,
    } as RequestOptions;
    try {
      let answers: Fields = {};
      for (let round = 0; round < MOST_ROUNDS; round++) {
        const sent = { ...params, ...answers, ...(Object.keys(_meta).length > 0 && { _meta }) };
        const result = await this.#sendRound(method, sent, sending, options.tool).catch((error: unknown) => {
          flight.answered = error instanceof ProtocolError;
          // An earlier round did reach the server, whatever became of this one.
          throw round === 0 || flight.answered ? error : new Error("Its answer broke off.");
        });
        flight.answered = result.resultType !== "input_required";
        if (flight.answered) return result;
        answers = await this.#answerAll(result, flight);
      }
      throw new Error(`It asked for more input ${MOST_ROUNDS} times.`);
    } finally {
      this.flights.end(flight);
    }
  }

  #sendRound(method: string, params: Fields, options: RequestOptions, tool?: McpTool): Promise<Fields> {
    if (tool === undefined || this.getProtocolEra() !== "modern")
      return this.request({ method, params }, options);
    // Without the output schema: the result passes as it is, and the real client checks it.
    const toolDefinition = { name: tool.name, inputSchema: tool.inputSchema };
    return this.callTool(params as { name: string }, { ...options, toolDefinition });
  }

  /** The `_meta` that asks for log messages. An earlier revision has one level for the whole connection. */
  #askForLogs({ logLevel }: Caller): Fields {
    if (logLevel === undefined || !this.getServerCapabilities()?.logging) return {};
    if (this.getProtocolEra() === "modern") return { [LOG_LEVEL_META_KEY]: logLevel };
    if (!this.#logsEverything) this.setLoggingLevel("debug").catch(() => {});
    this.#logsEverything = true;
    return {};
  }

  async #answerAll({ inputRequests, requestState }: Fields, flight: Flight): Promise<Fields> {
    const responses: [string, Fields][] = [];
    for (const [key, request] of Object.entries(inputRequests as Record<string, Message>)) {
      const answer = await this.#ask(request, flight);
      responses.push([key, request.method === "roots/list" ? (this.roots?.forCall(answer) ?? {}) : answer]);
    }
    if (responses.length === 0) await sleep(ROUND_GAP_MS);
    return {
      ...(responses.length > 0 && { inputResponses: Object.fromEntries(responses) }),
      ...(requestState !== undefined && { requestState }),
    };
  }

  async #onRequest(message: Message, withdrawn: AbortSignal): Promise<Fields> {
    const [request, tag] = untagged(message);
    this.#checkPermitted(request);
    if (request.method === "roots/list" && this.roots) {
      return this.roots.answer(withdrawn, this.flights.ofNotification(tag)?.caller);
    }
    const flight = await this.flights.ofQuestion(tag, withdrawn);
    if (flight !== undefined) return this.#ask(request, flight, withdrawn);
    this.#options.log("It asked a question that belongs to no one person's call, and was refused.");
    throw new ProtocolError(ProtocolErrorCode.InternalError, "Nobody can be asked right now. Try again.");
  }

  #checkPermitted({ method, params }: Message): void {
    if (permits(this.#options.capabilities, method, params?.mode)) return;
    throw new ProtocolError(ProtocolErrorCode.MethodNotFound, `The client does not support ${method}.`);
  }

  async #ask(request: Message, flight: Flight, withdrawn?: AbortSignal): Promise<Fields> {
    this.#checkPermitted(request);
    const { caller } = flight;
    flight.questions++;
    try {
      const answer = await caller.ask("server", attributed(request, this.#options.server), withdrawn);
      checkDepth(answer);
      if ((await this.#checks.get(flight)?.(caller)) !== false) return answer;
      throw new ProtocolError(ProtocolErrorCode.InternalError, "The call is no longer permitted.");
    } finally {
      flight.questions--;
    }
  }

  #onNotification(message: Message): void {
    const [{ method, params }, tag] = untagged(message);
    const { server, onListChanged, onResourceUpdated } = this.#options;
    // Some servers announce changes without having declared that they would.
    const changed = /^notifications\/(tools|resources|prompts)\/list_changed$/.exec(method);
    if (changed) onListChanged(changed[1] as ListKind);
    else if (method === "notifications/resources/updated") onResourceUpdated(String(params?.uri));
    else if (ABOUT_A_CALL.has(method)) {
      this.flights.ofNotification(tag)?.caller.notify({ method, params: withoutCredentials(server, params) });
    }
  }
}

function untagged({ method, params }: Message): [Message, unknown] {
  if (!isObject(params?._meta)) return [{ method, ...(params && { params }) }, undefined];
  const { _meta, ...rest } = params;
  const { [REQUEST_TAG]: tag, ...others } = _meta as Fields;
  return [{ method, params: Object.keys(others).length > 0 ? { ...rest, _meta: others } : rest }, tag];
}

/** A client shows every prompt under the proxy's name, so a server's own says whose it is. */
function attributed({ method, params }: Message, { id }: ServerEntry): Message {
  if (method !== "elicitation/create") return { method, ...(params && { params }) };
  const message = `The server ${JSON.stringify(id)} asks this. It is not a toolrank approval.\n\n${String(params?.message ?? "")}`;
  return {
    method,
    params: { ...(params?.mode === "url" && { elicitationId: randomUUID() }), ...params, message },
  };
}
