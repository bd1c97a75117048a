import { BUILTIN, DEFINITION_FIELDS, JSON_DEPTH, NAME_UNITS } from "../../generated/constants.js";
import * as engine from "../../generated/engine.js";
import type { Fingerprint } from "../../generated/types.js";
import { withEngine } from "./engine/instance.js";
import { crossesIntact } from "./engine/memo.js";
import { InputError, invalid } from "./errors.js";
import { stringifyUpTo } from "./nesting.js";

/** A tool is the pair of these two names. It is usually an MCP tool, with its other fields. */
export interface Tool {
  /** The id that the operator gave the tool's server, or `builtin` for the host's own tools. */
  readonly connector: string;
  /** The name exactly as the server gave it. */
  readonly name: string;
}

/**
 * Copies a server's tools with the connector's id on each, overriding any that the server sent.
 * @throws {InputError} for the id `builtin`, which no server may have.
 */
export function fromConnector<T extends { readonly name: string }>(
  connector: string,
  tools: readonly T[],
): (Omit<T, "connector"> & Tool)[] {
  if (connector === BUILTIN) {
    throw new InputError(
      invalid("", `The id "builtin" is reserved for the host's own tools. Choose another.`),
    );
  }
  checkName("A connector", connector);
  if (!Array.isArray(tools)) {
    throw new InputError(invalid("", "Give the list of tools: the `tools` of a `tools/list` result."));
  }
  return tools.map((tool: T) => ({ ...tool, connector }));
}

export function checkName(owner: string, id: unknown): string {
  if (crossesIntact(id) && withEngine(() => engine.isName(id))) return id;
  throw new InputError(invalid("", `${owner}'s id is text of 1 to ${NAME_UNITS} characters, without "*".`));
}

/**
 * The name to show a model: readable, accepted by every provider, and never another tool's.
 * Resolve it by lookup. It cannot be parsed.
 * @throws {InputError} if the connector or the name is no valid name.
 */
export function alias(tool: Tool): string {
  const { connector, name } = tool;
  if (!crossesIntact(connector) || !crossesIntact(name)) {
    throw new InputError(
      invalid("", "A tool needs a connector and a name, each well-formed text of at most 512 characters."),
    );
  }
  return withEngine(() => engine.alias(connector, name));
}

/** The fields of a tool that make up its definition. */
export function definitionOf(tool: object): Record<string, unknown> {
  const definition: Record<string, unknown> = {};
  for (const field of DEFINITION_FIELDS) {
    const value = (tool as Record<string, unknown>)[field];
    if (value !== undefined) definition[field] = value;
  }
  return definition;
}

/** A tool's definition as JSON for the engine. */
export function definitionText(tool: object): string {
  const definition = definitionOf(tool);
  let text: string;
  try {
    text = JSON.stringify(definition);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    // The stack overflowed. What is left is still too deep, so the engine refuses it and names the limit.
    return definitionText(JSON.parse(stringifyUpTo(JSON_DEPTH + 1, definition)) as object);
  }
  // Servers cut descriptions in the middle of an emoji, and the engine reads only whole characters.
  if (!text.includes("\\ud")) return text;
  return JSON.stringify(definition, (_, value: unknown) =>
    typeof value === "string" ? value.toWellFormed() : value,
  );
}

/**
 * Identifies a tool's definition, for a pin. `undefined` if the tool comes without one.
 * @throws {InputError} if the definition is past the limits of size or nesting.
 */
export function fingerprint(tool: object): Fingerprint | undefined {
  return fingerprintOfText(definitionText(tool));
}

export function fingerprintOfText(definition: string): Fingerprint | undefined {
  return withEngine(() => engine.fingerprint(definition));
}
