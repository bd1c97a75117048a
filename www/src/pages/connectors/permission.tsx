// One tool's permission: what was chosen for it, and what overrides that.
import { Layers, Pin } from "lucide-react";
import type { CatalogEntry, Connector, Decision, Policy } from "toolrank";
import { apply } from "../../draft/draft.js";
import { clearMarks } from "../../installation.js";
import { refOf, whenOpen } from "../../model.js";
import { DecisionControl, LOOKS } from "../../ui/decisions.js";
import { RuleLink, TargetText } from "../../ui/policy-text.js";
import { Badge, Remark } from "../../ui/surfaces.js";
import { visibleName } from "../../ui/text.js";

export function setPermission(tools: readonly CatalogEntry[], decision: Decision): boolean {
  const applied = apply({ op: "set_tools", tools: tools.map(refOf), decision });
  if (applied) clearMarks(tools, "new");
  return applied;
}

export function resetPermission(tools: readonly CatalogEntry[]): boolean {
  const applied = apply({ op: "reset_tools", tools: tools.map(refOf), discardNotes: true });
  if (applied) clearMarks(tools, "new");
  return applied;
}

export function permissionOf(policy: Policy, connector: Connector, tool: CatalogEntry) {
  const verdict = whenOpen(policy, [tool]).explain(tool);
  const own = verdict.matches.find(({ rule }) => "tool" in rule.target)?.rule;
  return { verdict, own, inherited: connector.unreviewed ?? "allow" };
}

export type Permission = ReturnType<typeof permissionOf>;

export function PermissionControl({ tool, permission }: { tool: CatalogEntry; permission: Permission }) {
  return (
    <DecisionControl
      label={`Permission for ${visibleName(tool.name)}`}
      value={permission.own?.decision}
      inherited={permission.inherited}
      onChange={(decision) => setPermission([tool], decision)}
    />
  );
}

export function Override({ policy, permission }: { policy: Policy; permission: Permission }) {
  const { verdict, own, inherited } = permission;
  if (verdict.reason === "definition_changed") {
    return (
      <Remark tone="block" icon={Pin}>
        Blocked until you accept its changed definition
      </Remark>
    );
  }
  if (verdict.decision === (own?.decision ?? inherited)) return null;
  const winner = verdict.matches.find(({ outcome }) => outcome === "decided");
  return (
    <Remark tone={verdict.decision} icon={Layers}>
      {winner ? (
        <>
          {LOOKS[verdict.decision].state}: overridden by <RuleLink index={winner.index} /> on{" "}
          <TargetText policy={policy} target={winner.rule.target} />
        </>
      ) : (
        visibleName(verdict.summary)
      )}
    </Remark>
  );
}

export function Mark({ mark }: { mark: CatalogEntry["mark"] }) {
  if (mark === null) return null;
  return mark === "new" ? <Badge tone="accent">New</Badge> : <Badge tone="approval">Changed</Badge>;
}
