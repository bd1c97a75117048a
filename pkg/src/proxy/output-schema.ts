import { AjvJsonSchemaValidator } from "@modelcontextprotocol/server/validators/ajv";
import type { McpTool } from "../mcp/source.js";

const usable = new WeakMap<object, boolean>();

/**
 * Leaves out an output schema that does not compile. Clients compile them all on listing, and one
 * server's dangling `$ref` would cost them every server's tools.
 */
export function withUsableSchema(tool: McpTool): McpTool {
  const { outputSchema, ...rest } = tool;
  if (outputSchema === undefined) return tool;
  if (!usable.has(outputSchema)) usable.set(outputSchema, compiles(outputSchema));
  return usable.get(outputSchema) ? tool : rest;
}

function compiles(schema: object): boolean {
  // Compiling takes milliseconds, and these are the keywords that servers get wrong.
  if (!/"(\$ref|pattern|nullable|id)":[^{]|"required":[^[]|"patternProperties"/.test(JSON.stringify(schema)))
    return true;
  try {
    new AjvJsonSchemaValidator().getValidator(schema);
    return true;
  } catch {
    return false;
  }
}
