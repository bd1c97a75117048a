import { existsSync } from "node:fs";
import {
  Client,
  type ClientOptions,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Transport,
} from "@modelcontextprotocol/client";
import { signInRequired } from "./accounts.js";
import { ChildTransport } from "./child.js";
import { remoteTransport } from "./remote.js";
import type { ServerEntry } from "./server-entry.js";

export interface ConnectOptions {
  /** Default 60,000, since `npx` and `docker` may first have to download the server. */
  readonly timeoutMs?: number | undefined;
  /** Gives up the attempt. It has no effect on a connection that was made. */
  readonly signal?: AbortSignal | undefined;
  /** Gets each line of a local server's standard error, without secrets or control characters. */
  readonly onLog?: ((line: string) => void) | undefined;
  /** Told why a connection that was made is about to end, where that is known. */
  readonly onFailure?: ((error: Error) => void) | undefined;
  /** Makes the client for each attempt, with its own capabilities and handlers. */
  readonly createClient?: ((options: ClientOptions) => Client) | undefined;
  /** Whether long numbers arrive wrapped, for passing on. By default they are rounded. */
  readonly exactNumbers?: boolean | undefined;
}

/** How toolrank introduces itself to the other side. */
export const IMPLEMENTATION = { name: "toolrank", version: PACKAGE_VERSION };

const MODERN = "2026-07-28";
/** Some servers never answer a request that they do not know. */
const PROBE_MS = 15_000;
const LAST_LINES = 3;

/**
 * Starts or reaches one server, in whichever revision of the protocol it speaks. `client.close()`
 * ends it. The error of a failed attempt is safe to print, and no process is left behind.
 */
export async function connect(server: ServerEntry, options: ConnectOptions = {}): Promise<Client> {
  const { timeoutMs = 60_000, onLog, onFailure, exactNumbers = false } = options;
  const { createClient = (given) => new Client(IMPLEMENTATION, given) } = options;
  const lastLines: string[] = [];
  let failure: Error | undefined;

  async function attempt(transport: Transport, mode: "legacy" | "auto" | { pin: string }): Promise<Client> {
    options.signal?.throwIfAborted();
    const probe = { timeoutMs: mode === "auto" ? Math.min(timeoutMs / 2, PROBE_MS) : timeoutMs };
    // The SDK's default logger writes to standard output, which may carry the protocol.
    const client = createClient({ versionNegotiation: { mode, probe }, logger: {} });
    const { promise: abandoned, cancel } = abandonment(timeoutMs, options.signal);
    try {
      await Promise.race([client.connect(transport, { timeout: timeoutMs + 1_000 }), abandoned]);
      return client;
    } catch (error) {
      await transport.close().catch(() => {});
      throw error;
    } finally {
      cancel();
    }
  }

  function fail(error: Error): void {
    failure = error;
    onFailure?.(error);
  }

  function onStderr(line: string): void {
    const safe = printable(server, line);
    if (lastLines.push(safe) > LAST_LINES * 10) lastLines.shift();
    onLog?.(safe);
  }

  try {
    if (server.transport === "stdio") {
      const start = (): Transport => new ChildTransport(server, { exactNumbers, onStderr, onFailure: fail });
      // Asking first would start most servers twice, since some end at a request they do not know.
      return await attempt(start(), "legacy").catch((error: unknown) => {
        if (typeof (error as { code?: unknown }).code !== "number") throw error;
        return attempt(start(), { pin: MODERN }).catch(() => Promise.reject(error));
      });
    }
    const reach = (kind: "http" | "sse"): Transport =>
      remoteTransport(server, kind, { exactNumbers, onFailure: fail });
    if (server.transport === "sse") return await attempt(reach("sse"), "legacy");
    return await attempt(reach("http"), "auto")
      .catch((error: unknown) => {
        if (!isFailedProbe(error)) throw error;
        return attempt(reach("http"), "legacy");
      })
      .catch((error: unknown) => {
        const older = error instanceof SdkHttpError && [400, 404, 405].includes(error.status);
        if (server.transport === "http" || !older) throw error;
        return attempt(reach("sse"), "legacy").catch(() => Promise.reject((failure = error)));
      });
  } catch (error) {
    const said = onLog || lastLines.length === 0 ? "" : ` It said: ${mostTelling(lastLines).join(" | ")}`;
    // No `cause`: a log that prints the chain would print the secrets in it.
    throw new Error(describeFailure(server, failure ?? error) + said);
  }
}

/** Servers of earlier revisions answer `server/discover` with a 500, with nonsense or not at all. */
function isFailedProbe(error: unknown): boolean {
  const codes = [SdkErrorCode.EraNegotiationFailed, SdkErrorCode.RequestTimeout];
  return error instanceof SdkError && codes.includes(error.code) && !signInRequired(error);
}

/** What went wrong with a server, on one line and without its secrets. */
export function describeFailure(server: ServerEntry, error: unknown): string {
  const { code, message, cause } = (error ?? {}) as Partial<NodeJS.ErrnoException>;
  if (server.transport === "stdio" && code === "ENOENT") {
    if (!existsSync(server.cwd)) return printable(server, `Its folder ${server.cwd} does not exist.`);
    // A whole command line in this field may hold secrets that were never seen as arguments.
    const [program, ...rest] = server.command.split(" ");
    const hint = rest.length > 0 ? ` Put its arguments in "args".` : "";
    return printable(server, `The command "${program}${hint && " ..."}" was not found.${hint}`);
  }
  if (error instanceof SdkHttpError) {
    const hint = error.status === 401 || error.status === 403 ? ` Check the token in its "headers".` : "";
    return `It answered with HTTP status ${error.status}.${hint}`;
  }
  let root = cause as NodeJS.ErrnoException | undefined;
  while (root?.cause instanceof Error) root = root.cause;
  return printable(server, `${message ?? String(error)}${root?.code ? ` (${root.code})` : ""}`);
}

/** Outside text, fit for one line of a log. */
export function printable(server: ServerEntry, text: string): string {
  return server
    .redact(text)
    .slice(0, 1_000)
    .replace(/[\p{C}\p{Zl}\p{Zp}]/gu, " ");
}

/** A stack trace ends with its least useful lines. */
function mostTelling(lines: readonly string[]): string[] {
  const errors = lines.filter((line) => /error/i.test(line) && !/^\s+(at|throw) /.test(line));
  return (errors.length > 0 ? errors : lines).slice(-LAST_LINES).map((line) => line.trim());
}

/** Rejects when time is up or the signal fires. The SDK's own timeout does not cover opening a stream. */
function abandonment(timeoutMs: number, signal?: AbortSignal): { promise: Promise<never>; cancel(): void } {
  let cancel = (): void => {};
  const promise = new Promise<never>((_, reject) => {
    const timer = setTimeout(
      () => reject(new Error(`It did not answer within ${timeoutMs / 1000} s.`)),
      timeoutMs,
    );
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    cancel = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    };
  });
  return { promise, cancel };
}
