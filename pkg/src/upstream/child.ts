import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { type Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import startProgram from "cross-spawn";
import { Lines, MESSAGE_BYTES, tooLong } from "./lines.js";
import { NotSent, readMessages, writeMessage } from "./messages.js";
import { Pacer } from "./pacer.js";
import type { LocalServer } from "./server-entry.js";

export interface ChildOptions {
  readonly exactNumbers: boolean;
  /** A line that the server wrote to its standard error. */
  readonly onStderr: (line: string) => void;
  /** Why the connection is about to end. */
  readonly onFailure: (error: Error) => void;
}

/** For each of three steps: the end of input, SIGTERM, SIGKILL. Clients give the proxy about 2 s. */
const GRACE_MS = 700;
const LOG_LINE_BYTES = 64 << 10;
const UNREAD_BYTES = 2 * MESSAGE_BYTES;
/** Windows has no process groups. It ends a program's children with it. */
const WINDOWS = process.platform === "win32";

function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(WINDOWS ? pid : -pid, signal);
  } catch {
    return false;
  }
}

/** A shell that ends the group when its input closes, which happens however this process ends. */
function startWatchdog(pid: number): ChildProcess {
  const script = 'read line; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"';
  // An image without a shell has the proxy as its first process, and everything ends with that.
  return spawn("/bin/sh", ["-c", script, String(pid)], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: getDefaultEnvironment(),
  }).on("error", () => {});
}

/**
 * A transport to a server that it starts. The SDK's own ends only the program that it started,
 * which is often just `npx` or a shell, and reads a flood without pause.
 */
export class ChildTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #server: LocalServer;
  readonly #options: ChildOptions;
  readonly #pacer = new Pacer();
  #child: ChildProcessWithoutNullStreams | undefined;
  #watchdog: ChildProcess | undefined;
  #closing: Promise<void> | undefined;

  constructor(server: LocalServer, options: ChildOptions) {
    this.#server = server;
    this.#options = options;
  }

  // By these two the SDK knows a local server, which needs none of HTTP's headers.
  get pid(): number | undefined {
    return this.#child?.pid;
  }

  get stderr(): Readable | undefined {
    return this.#child?.stderr;
  }

  start(): Promise<void> {
    const { command, args, cwd } = this.#server;
    const env = { ...getDefaultEnvironment(), ...this.#server.env };
    const child = startProgram(command, args, { cwd, env, detached: !WINDOWS, windowsHide: true });
    if (child.pid !== undefined) {
      this.#child = child;
      if (!WINDOWS) this.#watchdog = startWatchdog(child.pid);
      child.stdin.on("error", (error) => this.onerror?.(error));
      child.once("exit", (code, signal) =>
        this.#fail(new Error(`It ended with ${signal ?? `code ${code}`}.`)),
      );
      this.#readMessages(child.stdout);
      readLog(child.stderr, this.#options.onStderr);
    }
    return new Promise((resolve, reject) => child.once("spawn", resolve).on("error", reject));
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const stdin = this.#child?.stdin;
    if (stdin && stdin.writableLength > UNREAD_BYTES) this.#fail(new Error("It does not read its input."));
    if (!stdin?.writable) throw new NotSent("It is not running.");
    if ("id" in message && "method" in message) this.#pacer.expect();
    stdin.write(`${writeMessage(message)}\n`);
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#end().finally(() => this.onclose?.()));
  }

  #fail(error: Error): void {
    if (this.#closing === undefined) this.#options.onFailure(error);
    void this.close();
  }

  #readMessages(stdout: Readable): void {
    const lines = new Lines();
    const giveUp = (): void => {
      stdout.destroy();
      this.#fail(tooLong());
    };
    consume(stdout, async (chunk) => {
      for (const line of lines.read(chunk)) {
        if (line === undefined) return giveUp();
        try {
          for (const message of readMessages(line, this.#options.exactNumbers)) this.onmessage?.(message);
        } catch (error) {
          this.onerror?.(error as Error);
        }
        const rest = this.#pacer.charge(line.length);
        if (rest) await rest;
      }
      if (lines.overflows) giveUp();
    });
  }

  async #end(): Promise<void> {
    const child = this.#child;
    if (child?.pid === undefined) return;
    const { pid, stdin, stdout, stderr } = child;
    // Its last answer and its last words may still be in the pipes.
    const over = (): boolean => !signalGroup(pid, 0) && stdout.closed && stderr.closed;
    stdin.end();
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      for (const limit = Date.now() + GRACE_MS; !over() && Date.now() < limit;) await sleep(10);
      if (over() || !signalGroup(pid, signal)) break;
    }
    for (const stream of [stdin, stdout, stderr]) stream.destroy();
    this.#watchdog?.kill("SIGKILL");
  }
}

/** The stream is not read further until `read` is done with a chunk. */
function consume(stream: Readable, read: (chunk: Buffer) => Promise<void>, end?: () => void): void {
  const write = (chunk: Buffer, _: unknown, done: () => void): void => void read(chunk).then(done, done);
  stream.on("error", () => {}).pipe(new Writable({ write }).on("finish", () => end?.()));
}

function readLog(stderr: Readable, onLine: (line: string) => void): void {
  const pacer = new Pacer();
  const lines = new Lines(LOG_LINE_BYTES);

  // A line that is cut could end in half a secret, which would no longer be recognised.
  function report(line = "(a very long line)"): void {
    if (line.trimEnd() !== "") onLine(line.trimEnd());
  }

  async function read(chunk: Buffer): Promise<void> {
    for (const line of lines.read(chunk)) {
      report(line);
      await pacer.charge(line?.length ?? 0);
    }
    if (lines.overflows) await pacer.charge(chunk.length);
  }

  consume(stderr, read, () => report(lines.end()));
}
