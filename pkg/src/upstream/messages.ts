// The SDK drops a message that is not exactly to the letter, and its request then waits for ever.
// So what a server sends is put right first.
import { isSpecType, type JSONRPCMessage } from "@modelcontextprotocol/client";
import { isDeeperThan, stringifyUpTo } from "../core/nesting.js";
import { isObject } from "../mcp/repair.js";
import { rounded, unwrapNumbers, wrapNumbers } from "./numbers.js";

type Fields = Record<string, unknown>;

const INTERNAL_ERROR = -32603;

/** A deeper message could not be written out again, and its request would wait for ever. */
export const MESSAGE_DEPTH = 1_000;
export const TOO_DEEP = `is past the limit of ${MESSAGE_DEPTH} levels of nesting`;

/** A request failed before any of it could reach the server. */
export class NotSent extends Error {}

export function writeMessage(message: JSONRPCMessage): string {
  return unwrapNumbers(JSON.stringify(message));
}

/**
 * The messages in one line, event or body. Stray text gives none.
 * @param exactNumbers Whether long numbers are wrapped, and not rounded.
 */
export function readMessages(text: string, exactNumbers: boolean): JSONRPCMessage[] {
  let parsed: unknown;
  try {
    const json = text.trimStart();
    parsed = JSON.parse(exactNumbers ? wrapNumbers(json) : json);
  } catch {
    return [];
  }
  const messages: JSONRPCMessage[] = [];
  for (const message of Array.isArray(parsed) ? parsed : [parsed]) {
    const repaired = isObject(message) && repair(withinDepth(message));
    if (repaired) messages.push(repaired as JSONRPCMessage);
  }
  return messages;
}

/** A request loses its parameters, and an answer becomes an error, since data must not arrive with a part missing. */
function withinDepth(message: Fields): Fields {
  if (!isDeeperThan(MESSAGE_DEPTH, message)) return message;
  const { id, method, result } = JSON.parse(stringifyUpTo(MESSAGE_DEPTH, message)) as Fields;
  if (method !== undefined) return { id, method };
  // A tool that was cut is still too deep to be listed. So it alone is left out, and not the whole list.
  if (isObject(result) && Array.isArray(result.tools)) {
    const { tools: _, ...rest } = result;
    if (!isDeeperThan(MESSAGE_DEPTH - 2, rest) && !("content" in rest)) return { id, result };
  }
  return { id, error: `The server's answer ${TOO_DEEP}. The request may have taken effect.` };
}

function repair(message: Fields): Fields | undefined {
  const { id, method, params, result, error } = withoutNulls(message);
  const head = { jsonrpc: "2.0", ...(id !== undefined && { id }) };
  if (typeof method === "string") {
    if (!isObject(params)) return { ...head, method };
    // The SDK reads the numbers of progress itself.
    const exact = method !== "notifications/progress";
    return { ...head, method, params: withoutNulls(exact ? params : rounded(params), "data") };
  }
  if (id === undefined) return undefined;
  if (isObject(error)) {
    const code = Number.isSafeInteger(error.code) ? error.code : INTERNAL_ERROR;
    const text = typeof error.message === "string" ? error.message : "The server gave an error.";
    return { ...head, error: { code, message: text, ...("data" in error && { data: error.data }) } };
  }
  if (!error && isObject(result)) {
    const repaired = { ...head, result: repairResult(result) };
    if (result._meta === undefined || isSpecType.JSONRPCResultResponse(repaired)) return repaired;
  }
  const unreadable = "The server's answer cannot be read. The request may have taken effect.";
  return {
    ...head,
    error: { code: INTERNAL_ERROR, message: typeof error === "string" ? error : unreadable },
  };
}

/** Many servers write an absent field as null. Within a tool's own data, a null is data. */
function repairResult(result: Fields): Fields {
  if (isObject(result.capabilities)) {
    const omitNull = (_: string, value: unknown): unknown => value ?? undefined;
    return JSON.parse(JSON.stringify(result, omitNull)) as Fields;
  }
  const repaired = withoutNulls(result, "resultType" in result ? "structuredContent" : undefined);
  for (const field of ["content", "contents", "resources", "resourceTemplates", "prompts"]) {
    const list = repaired[field];
    if (Array.isArray(list))
      repaired[field] = list.map((item) => (isObject(item) ? withoutNulls(item) : item));
  }
  return repaired;
}

function withoutNulls(fields: Fields, except?: string): Fields {
  return Object.fromEntries(
    Object.entries(fields).filter(([key, value]) => value !== null || key === except),
  );
}
