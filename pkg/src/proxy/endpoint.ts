// The MCP endpoint over HTTP, for a request whose person is known.
import type { IncomingMessage, ServerResponse } from "node:http";
import { createMcpHandler, isLegacyRequest } from "@modelcontextprotocol/server";
import { hasWrappedNumbers, unwrapNumbers, wrapNumbers } from "../upstream/numbers.js";
import type { ListKind } from "./connection.js";
import { type Front, ProxyServer } from "./server.js";
import type { Services } from "./services.js";
import { errorResponse, Sessions } from "./sessions.js";
import { authInfoOf, isBehind, type Visit, visitOf } from "./visit.js";

const BODY_BYTES = 16 << 20;
const UTF8 = new TextDecoder();
const MOST_SUBSCRIPTIONS = 10_000;
const HEADERS_WAIT_MS = 20;
/** So that one runaway agent cannot take every subscription and socket. */
const OPEN_PER_PERSON = 500;

export class Endpoint implements Front {
  readonly #sessions: Sessions;
  readonly #modern: ReturnType<typeof createMcpHandler>;
  readonly #open = new Map<string, number>();

  constructor(services: Services) {
    this.#sessions = new Sessions(services);
    this.#modern = createMcpHandler(
      ({ authInfo }) => {
        const visit = visitOf(authInfo);
        return new ProxyServer(services, {
          modern: true,
          identify: () => visit.identity,
          isBehind: () => isBehind(visit),
        });
      },
      { legacy: "reject", maxSubscriptions: MOST_SUBSCRIPTIONS },
    );
  }

  async serve(request: Request, incoming: IncomingMessage, visit: Visit): Promise<Response> {
    const { identity, outgoing } = visit;
    const onEnd = (ended: () => void): void =>
      outgoing.closed ? ended() : void outgoing.once("close", ended);
    if ((this.#open.get(identity.id) ?? 0) >= OPEN_PER_PERSON) {
      return errorResponse(429, "Too many of your requests are open.");
    }
    this.#countOpen(identity.id, 1);
    onEnd(() => this.#countOpen(identity.id, -1));
    const body = request.method === "POST" ? await readJson(incoming) : { parsedBody: undefined };
    if (body instanceof Response) return body;
    const options = { authInfo: authInfoOf(visit), parsedBody: body.parsedBody };
    if (!(await isLegacyRequest(request, body.parsedBody))) {
      const abandoned = new AbortController();
      onEnd(() => outgoing.writableFinished || abandoned.abort("The client has left."));
      // Reading the request's own signal would make Hono build a whole `Request`, with a stream for its body.
      return this.#modern.fetch(
        Object.defineProperty(request, "signal", { value: abandoned.signal }),
        options,
      );
    }
    return this.#sessions.handle(request, { ...options, onEnd });
  }

  notify(kind: ListKind): void {
    this.#modern.notify[`${kind}Changed`]();
    this.#sessions.notify(kind);
  }

  async close(): Promise<void> {
    await Promise.all([this.#modern.close(), this.#sessions.close()]);
  }

  #countOpen(person: string, change: number): void {
    const count = (this.#open.get(person) ?? 0) + change;
    if (count === 0) this.#open.delete(person);
    else this.#open.set(person, count);
  }
}

/** The body is read once, here, and both generations of handler are given what it holds. */
async function readJson(incoming: IncomingMessage): Promise<{ parsedBody: unknown } | Response> {
  // Whatever parsed it has rounded its numbers.
  if (incoming.readableEnded)
    throw new Error("The body has already been read. Mount the proxy before any body parser.");
  const tooLarge = (): Response => errorResponse(413, `A request can have at most ${BODY_BYTES >> 20} MiB.`);
  if (Number(incoming.headers["content-length"]) > BODY_BYTES) return tooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > BODY_BYTES) return tooLarge();
    chunks.push(chunk);
  }
  try {
    return { parsedBody: JSON.parse(wrapNumbers(UTF8.decode(Buffer.concat(chunks)))) };
  } catch {
    return errorResponse(400, "The body is not valid JSON.", -32700);
  }
}

/**
 * Writes a response with its numbers exact. Each chunk of the SDK's is a whole message. All are taken
 * at once, so that what the client has not read shows in `outgoing`, where senders look for it.
 */
export async function writeResponse(
  { status, headers, body }: Response,
  outgoing: ServerResponse,
): Promise<void> {
  outgoing.statusCode = status;
  for (const [name, value] of headers) outgoing.appendHeader(name, value);
  if (body === null) return void outgoing.end();
  const reader = body.getReader();
  const cancel = (): void => void reader.cancel().catch(() => {});
  if (outgoing.closed) return cancel();
  outgoing.once("close", cancel);
  // A quick answer goes out together with its headers. A slow one must not hold them back.
  const slow = setTimeout(() => outgoing.flushHeaders(), HEADERS_WAIT_MS);
  try {
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      const text = Buffer.from(read.value.buffer, read.value.byteOffset, read.value.length).toString(
        "latin1",
      );
      outgoing.write(hasWrappedNumbers(text) ? Buffer.from(unwrapNumbers(text), "latin1") : read.value);
    }
    outgoing.end();
  } catch {
    outgoing.destroy();
  } finally {
    clearTimeout(slow);
    outgoing.off("close", cancel);
  }
}
