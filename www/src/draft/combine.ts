// Writes a merged policy as edits to the other administrator's text, which keeps its layout.
import {
  type Connector,
  type Edit,
  edit,
  type Pin,
  type Policy,
  type PolicyDocument,
  PolicyError,
  type Role,
  type Rule,
  type ToolRef,
} from "toolrank";
import { policyJson } from "../ui/format.js";
import { type Change, compare } from "./merge.js";

function removal({ list, before, after }: Change): Edit[] {
  if (list === "rules") return (before as Rule[]).map((rule) => ({ op: "remove_rule", rule }));
  if (after.length > 0) return [];
  if ("id" in (before[0] ?? {})) {
    return [{ op: list === "roles" ? "remove_role" : "remove_connector", id: (before[0] as Role).id }];
  }
  const { connector, tool } = before[0] as ToolRef;
  return [{ op: list === "pins" ? "unpin" : "remove_baseline", tools: [{ connector, tool }] }];
}

function addition({ list, before, after }: Change): Edit[] {
  if (after.length === 0) return [];
  const [connector, role] = [after[0] as Connector, after[0] as Role];
  switch (list) {
    case "rules":
      return (after as Rule[]).map((rule) => ({ op: "add_rule", rule }));
    case "pins":
      return [{ op: "pin", pins: after as Pin[] }];
    case "baseline":
      return [{ op: "add_baseline", tools: after as ToolRef[] }];
    case "roles":
      return [before.length > 0 ? { op: "update_role", ...role } : { op: "add_role", role }];
    case "connectors":
      return [
        before.length > 0 ? { op: "update_connector", ...connector } : { op: "add_connector", connector },
      ];
  }
}

/** The text of `merged`. Where edits cannot give exactly that policy, it is written afresh. */
export function textLike(theirs: Policy, merged: PolicyDocument): string {
  const changes = compare(theirs.document, merged);
  try {
    // Rules go before what they name, and come after it.
    const edited = edit(theirs, [...changes.toReversed().flatMap(removal), ...changes.flatMap(addition)]);
    const exact = compare(edited.document, merged).length === 0 && edited.document.$schema === merged.$schema;
    if (exact) return edited.text;
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
  }
  return policyJson(merged);
}
