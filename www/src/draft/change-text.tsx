// One of the engine's changes, with the display names that administrators know.
import { Fragment, useState } from "react";
import type { Change, Policy, Shift, ToolChange, Witness } from "toolrank";
import { BUILTIN, connectorLabel, roleLabel } from "../model.js";
import { LOOKS } from "../ui/decisions.js";
import { count, number } from "../ui/format.js";
import { Name } from "../ui/text.js";

const ROLES_NAMED = 3;
const TOOLS_NAMED = 3;
const MORE_TOOLS = 200;

function shiftText({ before, after }: Shift): string {
  return `${LOOKS[before].state} → ${LOOKS[after].state.toLowerCase()}`;
}

function Roles(props: { policy: Policy; roles: readonly string[]; total: number; joint: "and" | "or" }) {
  const named = props.roles.slice(0, ROLES_NAMED);
  const others = props.total - named.length;
  return (
    <>
      {named.map((role, index) => (
        <Fragment key={role}>
          {index > 0 && (index === named.length - 1 && others === 0 ? ` ${props.joint} ` : ", ")}
          <Name>{roleLabel(props.policy, role)}</Name>
        </Fragment>
      ))}
      {others > 0 && ` ${props.joint} ${count(others, "other role")}`}
    </>
  );
}

export function ChangeText({ policy, change, widens }: { policy: Policy; change: Change; widens: boolean }) {
  const { audience, roles, roleCount, connector, tools, otherTools, byPin, witness } = change;
  const everyone = audience === "everyone" || audience === "access";
  const plural = !everyone && roleCount > 1;
  const shifts = [...tools, ...(otherTools ? [otherTools] : [])];
  const onlyApproval = shifts.every(({ before, after }) => before !== "block" && after !== "block");
  const verb = onlyApproval ? (widens ? "no longer need" : "now need") : widens ? "gain" : "lose";
  // A pin can change what happens to a definition that no server sends today.
  const hypothetical = byPin && !tools.some(({ inCatalog }) => inCatalog);
  const amount =
    tools.length === 0
      ? "future tools"
      : `${hypothetical ? "other versions of " : ""}${count(tools.length, "tool")}`;
  const groups = Map.groupBy(tools, shiftText);
  const roleNames = <Roles policy={policy} roles={roles} total={roleCount} joint="and" />;

  return (
    <div className="grow">
      <p>
        <strong>{audience === "access" ? "Everyone with access" : everyone ? "Everyone" : roleNames}</strong>{" "}
        {verb}
        {plural ? "" : "s"} {onlyApproval && "approval for "}
        {connector === BUILTIN ? (
          <strong>{amount.replace("tool", "built-in tool")}</strong>
        ) : (
          <>
            {amount} in{" "}
            <strong>
              <Name>{connectorLabel(policy, connector)}</Name>
            </strong>
          </>
        )}
        {audience === "role_with_access" && ", where another role or a grant opens them"}
      </p>
      <div className="particulars muted small">
        {audience === "access" && roleCount > 0 && <p>That includes {roleNames}.</p>}
        {[...new Set(shifts.map(shiftText))].map((shift) => (
          <ToolNames
            key={shift}
            shift={shift}
            tools={groups.get(shift) ?? []}
            later={otherTools !== null && shiftText(otherTools) === shift}
          />
        ))}
        {byPin && (
          <p>
            {hypothetical
              ? "Only if the server sends a different definition from today's."
              : "Because a pin changes."}
          </p>
        )}
        {widens && (
          <WitnessText
            policy={policy}
            witness={witness}
            known={tools.some(({ name }) => name === witness.tool.name)}
          />
        )}
      </div>
    </div>
  );
}

function ToolNames({ shift, tools, later }: { shift: string; tools: readonly ToolChange[]; later: boolean }) {
  const [shown, setShown] = useState(TOOLS_NAMED);
  return (
    <p>
      <span className="shift">{shift}</span>
      {tools.slice(0, shown).map(({ name }, index) => (
        <Fragment key={index}>
          {index > 0 && ", "}
          <code>
            <Name>{name}</Name>
          </code>
        </Fragment>
      ))}
      {tools.length > shown && (
        <>
          {later ? ", " : " and "}
          <button type="button" className="link" onClick={() => setShown(shown + MORE_TOOLS)}>
            {number(tools.length - shown)} more
          </button>
        </>
      )}
      {later && (tools.length > 0 ? " and any added later" : "Any tool added later")}
    </p>
  );
}

function WitnessText({ policy, witness, known }: { policy: Policy; witness: Witness; known: boolean }) {
  const { roles, grants } = witness.identity;
  return (
    <p className="witness">
      For example, someone with{" "}
      {roles.length === 0 ? (
        "no role"
      ) : (
        <>
          the {roles.length > 1 ? "roles" : "role"}{" "}
          <Roles policy={policy} roles={roles} total={roles.length} joint="and" />
        </>
      )}
      {grants.length > 0 && " and a grant"} can use{" "}
      {known ? (
        <code>
          <Name>{witness.tool.name}</Name>
        </code>
      ) : (
        "a new tool"
      )}
      {witness.after.decision === "approval" && " with approval"}
      {witness.before.decision === "approval" && " without approval"}.
    </p>
  );
}
