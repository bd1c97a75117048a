// Picks the tools that a person may see, from what the engine has said of each connector.
import type { Decision } from "../../generated/types.js";
import { codeListedAt, type ConnectorCodes, INVALID_CONNECTOR, type Memo } from "./engine/memo.js";
import type { Tool } from "./tool.js";

/** What the filter needs to know of one person. Only `listedDecision` never throws. */
export interface Viewer {
  /** `Compiled::listing` in `src/wasm/policy.rs`. Returns undefined if they see none of the connector's tools. */
  listing(connector: ConnectorCodes): Uint8Array | undefined;
  grantedNames(connector: ConnectorCodes): Set<unknown> | undefined;
  listedDecision(tool: Tool, id: unknown, name: unknown): Decision;
  fail(error: unknown): unknown;
}

export interface Filtered<T> {
  readonly permitted: T[];
  /** How many of them need approval. */
  readonly approvals: number;
}

// The marks of `codes::listing_mark`. The lower bit counts a tool as shown, and the higher as needing approval.
const MARKS = { block: 0, allow: 1, approval: 3 } as const;
const ASK = 2;

/** A tool that throws when it is read, or that the engine fails on, is left out. */
export function filterTools<T extends Tool>(memo: Memo, viewer: Viewer, given: Iterable<T>): Filtered<T> {
  const tools = listOf(given);
  let kept = 0;
  let approvals = 0;
  // Tools mostly come in runs of one connector, and these hold for a whole run.
  let currentId: unknown = "";
  let connector = INVALID_CONNECTOR;
  let marks: Uint8Array | undefined;
  let granted: Set<unknown> | undefined;
  let position = 0;
  for (let index = 0; index < tools.length; index++) {
    const tool = tools[index] as T;
    let id: unknown, name: unknown, code: number;
    try {
      id = tool.connector;
      name = tool.name;
    } catch {
      continue;
    }
    try {
      if (id === currentId) {
        if (marks === undefined) continue;
        code = codeListedAt(connector, name, ++position) ?? memo.toolCodeAt(connector, name, position);
      } else {
        currentId = id;
        position = 0;
        // Without marks the run is passed over, which also blocks it if the engine fails here.
        marks = undefined;
        connector = memo.connector(id);
        marks = viewer.listing(connector);
        if (marks === undefined) continue;
        granted = viewer.grantedNames(connector);
        code = memo.toolCode(connector, name);
      }
    } catch (error) {
      viewer.fail(error);
      continue;
    }
    const both = code < marks.length ? (marks[code] as number) : ASK | (ASK << 2);
    let mark = granted !== undefined && granted.has(name) ? both >> 2 : both & 3;
    if (mark === ASK) mark = MARKS[viewer.listedDecision(tool, id, name)];
    // Counting, where a branch would do, spares the processor a wrong guess at every other tool.
    tools[kept] = tool;
    kept += mark & 1;
    approvals += mark >> 1;
  }
  tools.length = kept;
  return { permitted: tools, approvals };
}

/** A copy of the list. A missing one, or anything else that is no list, holds no tools. */
export function listOf<T>(tools: Iterable<T>): T[] {
  return typeof tools === "object" && tools !== null && Symbol.iterator in tools ? [...tools] : [];
}
