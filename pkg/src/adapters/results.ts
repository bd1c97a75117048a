import type { SourceTool, ToolContent, ToolResult } from "../mcp/source.js";

/** The kinds of content that all the frameworks can hand to a model. */
export type Part =
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "image"; readonly data: string; readonly mimeType: string };

/** An MCP result for a model. It has at least one part, since providers refuse an empty list. */
export function partsOf({ content, structuredContent }: ToolResult): Part[] {
  if (Array.isArray(content) && content.length > 0) return content.map(partOf);
  return [{ type: "text", text: JSON.stringify(structuredContent) ?? "" }];
}

function partOf(content: ToolContent): Part {
  const { type, text, data, mimeType } = content;
  if (type === "text" && typeof text === "string") return { type, text };
  if (type === "image" && typeof data === "string" && typeof mimeType === "string") {
    return { type, data, mimeType };
  }
  // A model can do nothing with base64, and would pay for each character.
  const described = JSON.stringify(content, (key, value: unknown) =>
    (key === "data" || key === "blob") && typeof value === "string" ? "(binary data left out)" : value,
  );
  return { type: "text", text: described };
}

/** The text of a result that has nothing else, as plain text suits every provider. */
export function onlyText(parts: readonly Part[]): string | undefined {
  return parts.every((part) => part.type === "text") ? textOf(parts) : undefined;
}

export function textOf(parts: readonly Part[]): string {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** A server may leave `properties` out, and some providers refuse such a schema. */
export function parametersOf({ inputSchema }: SourceTool): SourceTool["inputSchema"] {
  return inputSchema?.properties === undefined
    ? { ...inputSchema, type: "object", properties: {} }
    : inputSchema;
}
