import type { Share } from "../../generated/types.js";
import { canonicalJson, sha256 } from "../core/digest.js";
import { crossesIntact } from "../core/engine/memo.js";
import { InputError, invalid, tooLarge } from "../core/errors.js";
import { stringifyJson } from "../core/exact-number.js";
import { type Identity, type Person, readPerson } from "../core/identity.js";
import { copyJson, type JsonValue, notJson, sameData } from "../core/json.js";
import { checkOptions } from "../core/options.js";
import { SizedCache } from "../core/sized-cache.js";
import { definitionOf, definitionText, fingerprintOfText, type Tool } from "../core/tool.js";

/** The host's name for a conversation, or `{ rolling: true }` for all of a person's calls in the last 24 hours. */
export type ConversationName = string | { readonly rolling: true };

/** One call that a model asked for. */
export interface CallRequest<Args = unknown> {
  readonly identity: Identity;
  /** The tool as discovered, with its definition: an approval holds for that definition only. */
  readonly tool: Tool;
  readonly args?: Args;
  /** The conversation that the call belongs to. Without it, no test of history passes. */
  readonly conversation?: ConversationName | undefined;
  /** The id that a `pending` outcome gave for this same call. */
  readonly approvalId?: string | undefined;
  /**
   * The host's own id for this call, unique for the person. A repeat with the same id, tool and
   * arguments finds its approval without `approvalId`.
   */
  readonly callId?: string | number | undefined;
  /** Set in a playbook or a background job. A call that needs approval is then refused. */
  readonly unattended?: boolean | undefined;
  /** Stands for the address or the command behind the connector. An approval holds for that one only. */
  readonly server?: string | undefined;
  /** For callers whose calls have no ids: an equal call resumes an approval, until it is used or expires. */
  readonly repeatable?: boolean | undefined;
  /** With `repeatable`: the caller can prompt the person, so a call that they declined in a prompt may ask again. */
  readonly canAsk?: boolean | undefined;
  /** With `repeatable`: the person's own answer to such a prompt. It counts only for exactly this call. */
  readonly reply?: { readonly approvalId: string; readonly answer: "approve" | "reject" } | undefined;
}

/** Arguments as JSON, or why they have no such form. A call without arguments has no `copy`. */
type Arguments =
  | {
      readonly copy: JsonValue | undefined;
      readonly digest: string;
      readonly characters: number;
      text?: string;
    }
  | { readonly fault: string; readonly given: unknown; readonly looseText: string | undefined };

/** `ConversationId` in `src/call/conversation.rs`. */
export interface ConversationId {
  readonly person: string;
  readonly name: string | undefined;
}

/** A request read once, before any waiting, so that changes to the caller's objects change nothing. */
export interface Call {
  readonly person: Person | undefined;
  readonly tool: Tool;
  readonly fingerprint: string | undefined;
  readonly args: Arguments;
  readonly conversation: ConversationId | undefined;
  readonly approvalId: string | undefined;
  readonly callId: string | undefined;
  readonly server: string | undefined;
  readonly unattended: boolean;
  readonly repeatable: boolean;
  readonly canAsk: boolean;
  readonly reply: { readonly approvalId: string; readonly approves: boolean } | undefined;
  readonly share?: Share;
}

const FIELDS = [
  "identity",
  "tool",
  "args",
  "conversation",
  "callId",
  "approvalId",
  "unattended",
  "server",
  "repeatable",
  "canAsk",
  "reply",
] as const;
const ARGUMENT_CHARACTERS = 8 << 20;
const ID_CHARACTERS = 1024;

/** A request that cannot be read has no person, which the engine blocks. */
export function readCall(request: CallRequest, report: (error: unknown) => void): Call {
  try {
    const { identity, tool: given, args, conversation, approvalId, reply } = request;
    const person = readCaller(identity);
    const tool = readTool(given);
    // A misspelt `conversation` or `unattended` would widen access.
    checkOptions(request, FIELDS);
    return {
      person,
      tool,
      fingerprint: fingerprintOf(tool),
      args: readArguments(args),
      conversation: person && isGiven(conversation) ? readConversation(person, conversation) : undefined,
      approvalId: isGiven(approvalId) ? readApprovalId(approvalId) : undefined,
      callId: isGiven(request.callId) ? readId("callId", request.callId) : undefined,
      server: isGiven(request.server) ? readId("server", request.server) : undefined,
      unattended: Boolean(request.unattended),
      repeatable: request.repeatable === true,
      canAsk: request.canAsk === true,
      reply: reply
        ? { approvalId: readApprovalId(reply.approvalId), approves: reply.answer === "approve" }
        : undefined,
    };
  } catch (error) {
    if (error instanceof InputError) report(error);
    return readCall({} as CallRequest, report);
  }
}

function isGiven<T>(value: T): value is NonNullable<T> {
  return value !== undefined && value !== null;
}

/** Half of a surrogate pair would reach the engine as U+FFFD, which may be someone else's id. */
export function readCaller(identity: unknown): Person | undefined {
  const person = readPerson(identity);
  return person?.id.isWellFormed() ? person : undefined;
}

/** A tool that throws when read gets no name, which the engine blocks. */
export function readTool(tool: Tool): Tool {
  try {
    const read = definitionOf(tool);
    read["connector"] = tool.connector;
    read["name"] = tool.name;
    return read as unknown as Tool;
  } catch {
    return {} as Tool;
  }
}

/** An id of the wrong type must not pass for no id, which could let a rejected call run. */
export function readApprovalId(id: unknown): string {
  return typeof id === "string" ? id.slice(0, 128).toWellFormed() : "";
}

function readId(field: string, id: unknown): string {
  if (typeof id === "number" || typeof id === "bigint") return String(id);
  if (typeof id !== "string") throw new InputError(invalid(`/${field}`, "Give a string or a number."));
  return id.length <= ID_CHARACTERS && id.isWellFormed() ? id : sha256(JSON.stringify(id));
}

export function readConversation({ id: person }: Person, given: unknown): ConversationId {
  if ((given as { rolling?: unknown } | undefined)?.rolling === true) return { person, name: undefined };
  if (given === "") throw new InputError(invalid("/conversation", "Give the conversation's name."));
  return { person, name: readId("conversation", given) };
}

function refuse(value: unknown, path: readonly (string | number)[]): never {
  throw new InputError(notJson(value, path));
}

function readArguments(args: unknown): Arguments {
  try {
    const copy = args === undefined ? undefined : copyJson(args, refuse, InputError);
    const canonical = copy === undefined ? "" : canonicalJson(copy);
    if (canonical.length > ARGUMENT_CHARACTERS)
      throw new InputError(tooLarge(`${ARGUMENT_CHARACTERS} characters`));
    return { copy, digest: sha256(canonical), characters: canonical === "{}" ? 0 : canonical.length };
  } catch (error) {
    const fault = error instanceof InputError ? error.message : "They could not be read.";
    return { fault, given: args, looseText: looseTextOf(args) };
  }
}

/**
 * The arguments as JSON, in the caller's order. Returns undefined if there are none, or they have no such
 * form. It is written once, at first use, since the tool gets the copy and may change it.
 */
export function argumentsText({ args }: Call): string | undefined {
  return "copy" in args && args.copy !== undefined ? (args.text ??= stringifyJson(args.copy)) : undefined;
}

/** What an audit trail can still say of arguments that hold a date, say, or an infinite number. */
function looseTextOf(args: unknown): string | undefined {
  try {
    const text = JSON.stringify(args);
    return text.length <= ARGUMENT_CHARACTERS ? text : undefined;
  } catch {
    return undefined;
  }
}

interface Hashed {
  readonly definition: JsonValue;
  readonly fingerprint: string | undefined;
}

/** Each tool's last definition, since comparing one is quicker than hashing it. */
let hashed: SizedCache<Hashed> | undefined;

/** A definition past the engine's limits gets a digest that matches no pin, and still binds its approval. */
export function fingerprintOf(tool: Tool): string | undefined {
  let text = "";
  try {
    hashed ??= new SizedCache(16 << 20);
    const key = `${tool.connector}*${tool.name}`;
    const known = hashed.get(key);
    if (known && sameData(definitionOf(tool), known.definition)) return known.fingerprint;
    const fingerprint = fingerprintOfText((text = definitionText(tool)));
    hashed.set(
      key,
      { definition: JSON.parse(text) as JsonValue, fingerprint },
      key.length + text.length + 200,
    );
    return fingerprint;
  } catch {
    return `unreadable:${sha256(text)}`;
  }
}

/** `CallIdentity` in `src/call/request.rs`. A name that cannot cross into the engine belongs to a blocked tool. */
export function identityOf(
  installation: string,
  { person, tool, fingerprint, args, server, callId }: Call,
): object {
  return {
    installation,
    person: person?.id ?? "",
    connector: crossesIntact(tool.connector) ? tool.connector : "",
    tool: crossesIntact(tool.name) ? tool.name : "",
    fingerprint,
    argsDigest: "digest" in args ? args.digest : undefined,
    server,
    callId,
  };
}
