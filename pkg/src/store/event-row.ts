import type { EventFields, NewEvent } from "./store.js";
import { shortDigest } from "./stored.js";

/** The fields of an audit event, or of a filter, that the trail is searched by. */
export interface Searchable {
  readonly type?: string | undefined;
  readonly person?: string | null | undefined;
  readonly connector?: string | null | undefined;
  readonly tool?: string | null | undefined;
  readonly outcome?: string | undefined;
  readonly by?: string | undefined;
  readonly approvedBy?: string | undefined;
  readonly approvalId?: string | undefined;
}

/** Text that an index can hold as it is. A "*" is left out, since it marks a digest. */
const PLAIN = /^[^*\p{Cc}\p{Cs}]{0,128}$/u;

function indexed(value: unknown): string | undefined {
  if (typeof value !== "string") return undefined;
  return PLAIN.test(value) ? value : `*${shortDigest(JSON.stringify(value))}`;
}

export function fieldsOf(event: Searchable): EventFields {
  const { at: _at, text: _text, ...fields } = eventRow({ ...event, at: 0 }, "");
  return fields;
}

/** An audit event as a store takes it. */
export function eventRow(
  event: Searchable & { readonly at: number },
  text = JSON.stringify(event),
): NewEvent {
  return {
    type: indexed(event.type) as string,
    person: indexed(event.person),
    connector: indexed(event.connector),
    tool: indexed(event.tool),
    outcome: indexed(event.outcome),
    approver: indexed(event.by ?? event.approvedBy),
    approval: indexed(event.approvalId),
    at: Math.floor(event.at),
    text,
  };
}
