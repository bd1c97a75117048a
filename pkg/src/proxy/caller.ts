import {
  type ClientCapabilities,
  ProtocolError,
  ProtocolErrorCode,
  type StandardSchemaV1,
} from "@modelcontextprotocol/client";
import type { Identity } from "../core/identity.js";
import { isDeeperThan } from "../core/nesting.js";
import { MESSAGE_DEPTH, TOO_DEEP } from "../upstream/messages.js";

/** Past this, progress and log messages are dropped, so that a client that does not read costs no memory. */
export const UNREAD_BYTES = 1 << 20;

/** The parameters or the result of a request, which the proxy passes on without reading it all. */
export type Fields = Record<string, unknown>;

export interface Message {
  readonly method: string;
  readonly params?: Fields | undefined;
}

/** Whose question it is. An answer goes only to the one who asked. */
export type Asker = "approval" | "server";

/** The client behind one request, whichever revision and transport it uses. */
export interface Caller {
  /** From the newest request, so roles that change while a prompt is open count. */
  readonly identity: Identity;
  readonly capabilities: ClientCapabilities;
  readonly signal: AbortSignal;
  /** Whether the client can be asked only within one of its own requests, as since 2026-07-28. */
  readonly modern: boolean;
  /** The request's trace context. */
  readonly trace: Fields;
  /** The least severe log message that the client wants, if it has said. */
  readonly logLevel: string | undefined;
  /** Absent if the client did not ask for progress. */
  readonly progress: ((progress: Fields) => void) | undefined;
  /** Sends a notification, unless the client is behind in reading. */
  notify(notification: Message): void;
  ask(asker: Asker, request: Message, signal?: AbortSignal): Promise<Fields>;
}

/** Refuses a client's request or answer that could not be passed on. */
export function checkDepth(message: object): void {
  if (isDeeperThan(MESSAGE_DEPTH, message))
    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      `The client's message ${TOO_DEEP}. It was not sent on.`,
    );
}

/** In place of the SDK's schemas, which drop fields that they do not know. The real peer checks a result. */
export const UNCHECKED: StandardSchemaV1<unknown, Fields> = {
  "~standard": { version: 1, vendor: "toolrank", validate: (value) => ({ value: value as Fields }) },
};
