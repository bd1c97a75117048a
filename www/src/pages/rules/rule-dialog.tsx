import { useState } from "react";
import type { Decision, Edit, Rule, Target } from "toolrank";
import { useDraft } from "../../draft/draft.js";
import { EditDialog } from "../../draft/edit-dialog.js";
import { toolsByConnector, useInstallation } from "../../installation.js";
import { categoriesOf, connectorLabel, connectorsOf, EXTERNAL, partsOf, roleOf } from "../../model.js";
import { Segments, SelectField, TextField } from "../../ui/controls.js";
import { DecisionControl } from "../../ui/decisions.js";
import { Remark } from "../../ui/surfaces.js";
import { announce } from "../../ui/toast.js";

type Kind = "tool" | "connector" | "category";

const KINDS = [
  { value: "tool", label: "One tool" },
  { value: "connector", label: "A connector" },
  { value: "category", label: "A category" },
] as const;

/** Adds a rule, or replaces the one given. The engine says whether the result is a valid rule. */
export function RuleDialog({ rule, onClose }: { rule?: Rule; onClose: () => void }) {
  const policy = useDraft((draft) => draft.policy);
  const catalog = toolsByConnector(useInstallation((state) => state.tools));
  const old = rule ? partsOf(rule.target) : {};
  const connectors = [
    ...new Set([...connectorsOf(policy).keys(), ...(old.connector ? [old.connector] : [])]),
  ];
  const categories = [...new Set([...categoriesOf(policy), EXTERNAL])];

  const [role, setRole] = useState((rule && roleOf(rule)) ?? "");
  const [kind, setKind] = useState<Kind>(old.tool ? "tool" : old.category ? "category" : "connector");
  const [connector, setConnector] = useState(old.connector ?? connectors[0] ?? "");
  const [category, setCategory] = useState(old.category ?? categories[0] ?? EXTERNAL);
  const [tool, setTool] = useState(old.tool ?? "");
  const [decision, setDecision] = useState<Decision>(rule?.decision ?? "block");
  const [note, setNote] = useState(rule?.note ?? "");

  const targets: Record<Kind, Target> = {
    tool: { connector, tool },
    connector: { connector },
    category: { category },
  };
  const next: Rule = { scope: role === "" ? "global" : { role }, target: targets[kind], decision };
  const text = note.trim();
  const add: Edit = { op: "add_rule", rule: { ...next, ...(text && { note: text }) } };
  const onlyNote =
    rule?.decision === decision &&
    (roleOf(rule) ?? "") === role &&
    (["tool", "connector", "category"] as const).every((part) => partsOf(next.target)[part] === old[part]);
  const edits: Edit[] = !rule
    ? [add]
    : onlyNote
      ? [{ op: "set_note", rule, note: text }]
      : [{ op: "remove_rule", rule }, add];
  const known = catalog.get(connector)?.map(({ name }) => name);

  return (
    <EditDialog
      title={rule ? "Edit rule" : "Add a rule"}
      action={rule ? "Apply" : "Add rule"}
      edits={edits}
      after={() => announce(rule ? "Rule changed in the draft." : "Rule added to the draft.")}
      onClose={onClose}
    >
      <SelectField
        label="Who"
        value={role}
        onChange={(id) => {
          setRole(id);
          if (id === "") return;
          if (kind === "tool") setKind("connector");
          if (decision === "approval") setDecision("block");
        }}
        options={[
          ["", "Everyone"],
          ...(policy.document.roles ?? []).map(({ id, label }) => [id, label || id] as const),
        ]}
      />
      <fieldset className="field">
        <legend>What</legend>
        <Segments
          label="Kind of target"
          value={kind}
          onChange={setKind}
          segments={role === "" ? KINDS : KINDS.slice(1)}
        />
      </fieldset>
      {kind === "category" ? (
        <SelectField
          label="Category"
          value={category}
          onChange={setCategory}
          options={categories.map((id) => [id, id === EXTERNAL ? "Every connector (external)" : id])}
        />
      ) : connectors.length === 0 ? (
        <Remark tone="approval">Add a connector on the Connectors page first.</Remark>
      ) : (
        <SelectField
          label="Connector"
          value={connector}
          onChange={setConnector}
          options={connectors.map((id) => [id, connectorLabel(policy, id)])}
        />
      )}
      {kind === "tool" && (
        <TextField
          label="Tool"
          required
          value={tool}
          onChange={setTool}
          suggestions={known}
          hint={
            tool &&
            known &&
            !known.includes(tool) &&
            "No tool of this name has been seen. Names must match exactly."
          }
        />
      )}
      <fieldset className="field">
        <legend>Decision</legend>
        <DecisionControl
          label="Decision"
          value={decision}
          onChange={setDecision}
          choices={role === "" ? undefined : ["allow", "block"]}
        />
        <p className="muted small">{HINTS[role === "" ? "global" : "role"][decision]}</p>
      </fieldset>
      <TextField
        label="Note"
        value={note}
        onChange={setNote}
        hint="Optional. Tells the next administrator why."
      />
    </EditDialog>
  );
}

const HINTS: Record<"global" | "role", Partial<Record<Decision, string>>> = {
  global: {
    allow: "Opens nothing by itself. On one tool, it marks that tool as reviewed.",
    approval: "A person must confirm each call. Playbooks cannot use these tools.",
    block: "Nobody gets these tools, administrators included.",
  },
  role: {
    allow: "Opens these tools to people who have the role.",
    block: "People who have the role lose these tools, whatever their other roles open.",
  },
};
