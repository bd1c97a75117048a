// Clients refuse a whole list for one odd field, so each tool is put right, or left out, before they see it.
import { JSON_DEPTH } from "../../generated/constants.js";
import { isDeeperThan } from "../core/nesting.js";

type Fields = Record<string, unknown>;
type Test = (value: unknown) => boolean;

export function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const isText: Test = (value) => typeof value === "string";
const isFlag: Test = (value) => typeof value === "boolean";
const isTextList: Test = (value) => Array.isArray(value) && value.every(isText);
const isIcon: Test = (icon) =>
  isObject(icon) &&
  isText(icon.src) &&
  (icon.mimeType === undefined || isText(icon.mimeType)) &&
  (icon.sizes === undefined || isTextList(icon.sizes)) &&
  [undefined, "light", "dark"].includes(icon.theme as string);

/** The fields that a tool works without. */
const OPTIONAL: Record<string, Test> = {
  title: isText,
  description: isText,
  annotations: isObject,
  _meta: isObject,
  icons: (icons) => Array.isArray(icons) && icons.every(isIcon),
  execution: (execution) =>
    isObject(execution) &&
    [undefined, "required", "optional", "forbidden"].includes(execution.taskSupport as string),
};
const ANNOTATIONS: Record<string, Test> = {
  title: isText,
  readOnlyHint: isFlag,
  destructiveHint: isFlag,
  idempotentHint: isFlag,
  openWorldHint: isFlag,
};

export interface RepairOptions {
  /** Whether the reader takes only objects as the schemas of properties, as the v1 client does. */
  readonly objectSchemasOnly: boolean;
  /** Whether an output schema may describe something other than an object, as since 2026-07-28. */
  readonly anyOutput: boolean;
}

/**
 * A tool that every client can read, or a sentence on why there is none. A valid tool keeps its
 * definition, and so its fingerprint.
 */
export function repairTool(given: unknown, options: RepairOptions): Fields | string {
  if (!isObject(given) || typeof given.name !== "string") return "An entry without a name is left out.";
  const leftOut = (why: string): string =>
    `The tool ${JSON.stringify((given.name as string).slice(0, 128))} is left out, since ${why}.`;
  if (isDeeperThan(JSON_DEPTH, given)) return leftOut(`it nests more than ${JSON_DEPTH} levels deep`);
  const inputSchema = objectSchema(given.inputSchema ?? {}, options);
  if (inputSchema === undefined) return leftOut("its inputSchema is no schema of an object");

  const { outputSchema: output, ...tool } = withoutInvalid(given, OPTIONAL);
  if (isObject(tool.annotations)) tool.annotations = withoutInvalid(tool.annotations, ANNOTATIONS);
  const outputSchema = !isObject(output)
    ? undefined
    : output.type === "object"
      ? objectSchema(output, options)
      : options.anyOutput && withoutInvalid(output, { $schema: isText });
  return { ...tool, inputSchema, ...(outputSchema && { outputSchema }) };
}

function objectSchema(given: unknown, { objectSchemasOnly }: RepairOptions): Fields | undefined {
  if (!isObject(given) || ![given.type ?? "object"].flat().includes("object")) return undefined;
  const { properties, required } = given;
  // Some languages write an empty object as an empty list, and an absent field as null.
  const none = properties === undefined || properties === null || (properties as unknown[]).length === 0;
  if (!none && !isObject(properties)) return undefined;
  if (required && required !== true && !isTextList(required)) return undefined;
  const schema = withoutInvalid(given, { $schema: isText, properties: isObject, required: isTextList });
  schema.type = "object";
  if (!objectSchemasOnly || !isObject(properties)) return schema;
  const asObject = (part: unknown): unknown => (isObject(part) ? part : part === false ? { not: {} } : {});
  const entries = Object.entries(properties).map(([name, part]) => [name, asObject(part)]);
  return { ...schema, properties: Object.fromEntries(entries) };
}

function withoutInvalid(given: Fields, tests: Record<string, Test>): Fields {
  const copy = { ...given };
  for (const [field, test] of Object.entries(tests)) if (!test(copy[field])) delete copy[field];
  return copy;
}
