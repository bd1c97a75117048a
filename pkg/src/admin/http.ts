import * as engine from "../../generated/engine.js";
import type { Issue } from "../../generated/types.js";
import { withEngine } from "../core/engine/instance.js";
import { InputError, invalid, PolicyError } from "../core/errors.js";
import { stringifyJson } from "../core/exact-number.js";
import { isPlainObject } from "../core/json.js";
import { policyText } from "../core/source.js";

/** A request that is refused before it reaches an installation. */
export class HttpError extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

const HEADERS = { "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff" };

export function respond(status: number, body?: unknown, headers: Record<string, string> = {}): Response {
  if (body === undefined) return new Response(null, { status, headers: { ...HEADERS, ...headers } });
  return new Response(stringifyJson(body), {
    status,
    headers: { ...HEADERS, "Content-Type": "application/json", ...headers },
  });
}

export function download(body: ReadableStream, type: string, name: string): Response {
  const headers = {
    "Content-Type": `${type}; charset=utf-8`,
    "Content-Disposition": `attachment; filename="${name}"`,
  };
  return new Response(body, { headers: { ...HEADERS, ...headers } });
}

export function entityTag(revision: string | null): Record<string, string> {
  return revision === null ? {} : { ETag: `"${revision}"` };
}

/** The revisions in a header. Proxies that compress make a tag weak, and people leave its quotes out. */
export function revisionsIn(header: string): string[] {
  return header.split(",").map((tag) => tag.trim().replace(/^(?:W\/)?"(.*)"$/, "$1"));
}

/** Stops reading at the limit, whatever length the request declares. */
export async function readBytes(request: Request, limit: number): Promise<Uint8Array> {
  const tooLarge = (): HttpError =>
    new HttpError(
      413,
      "TOOL_POLICY_TOO_LARGE",
      `The body is past the limit of ${limit >> 20} MiB. Make it smaller.`,
    );
  if (Number(request.headers.get("Content-Length")) > limit) throw tooLarge();
  const chunks: BlobPart[] = [];
  const reader = request.body?.getReader();
  for (let size = 0, next = await reader?.read(); next?.value; next = await reader?.read()) {
    if ((size += next.value.length) > limit) throw tooLarge();
    chunks.push(next.value);
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}

/** The engine reads it first: `JSON.parse` would quietly keep the last of two equal keys. */
export function parseJson(bytes: Uint8Array): unknown {
  const text = policyText(bytes);
  withEngine(() => engine.canonical(text));
  return JSON.parse(text);
}

/** An object with no field but these. A misspelt `revision` would otherwise overwrite a change. */
export function parseFields<Field extends string>(
  bytes: Uint8Array,
  known: readonly Field[],
): Partial<Record<Field, unknown>> {
  const body = bytes.length === 0 ? {} : parseJson(bytes);
  const advice = known.length === 0 ? "with no fields" : `with these fields at most: ${known.join(", ")}`;
  if (!isPlainObject(body) || !Object.keys(body).every((key) => known.includes(key as Field)))
    throw new InputError(invalid("", `Give an object ${advice}.`));
  return body as Partial<Record<Field, unknown>>;
}

export function requireList(value: unknown, field: string): never[] {
  if (!Array.isArray(value)) throw new InputError(invalid(`/${field}`, "Give a list."));
  return value as never[];
}

/** Makes the paths of a refusal lead into the request's body. */
export async function withPaths<T>(move: (path: string) => string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof PolicyError || error instanceof InputError)) throw error;
    const issues: Issue[] = error.issues.map((issue) => ({ ...issue, path: move(issue.path) }));
    throw error instanceof PolicyError ? new PolicyError(issues) : new InputError(issues);
  }
}

/** For `withPaths`: a path that starts with an index is one into the list at `field`. */
export function intoList(field: string): (path: string) => string {
  return (path) => (/^\/\d/.test(path) ? `/${field}${path}` : path);
}
