// The parts of a policy, in words.
import type { ReactNode } from "react";
import type { Policy, Rule, Target, ToolRef } from "toolrank";
import type { Entry, List } from "../draft/merge.js";
import { connectorLabel, EXTERNAL, partsOf, roleLabel, roleOf } from "../model.js";
import { href } from "../shell/route.js";
import { LOOKS } from "./decisions.js";
import { Name } from "./text.js";

export function ToolName({ policy, tool }: { policy: Policy; tool: ToolRef }) {
  return (
    <>
      <code>
        <Name>{tool.tool}</Name>
      </code>{" "}
      <span className="muted">
        in <Name>{connectorLabel(policy, tool.connector)}</Name>
      </span>
    </>
  );
}

export function TargetText({ policy, target }: { policy: Policy; target: Target }) {
  const { category, connector = "", tool } = partsOf(target);
  if (tool !== undefined) return <ToolName policy={policy} tool={{ connector, tool }} />;
  if (category === EXTERNAL) return <>every connector</>;
  return (
    <>
      {category === undefined ? "all of " : "the category "}
      <strong>
        <Name>{category ?? connectorLabel(policy, connector)}</Name>
      </strong>
    </>
  );
}

const VERBS = { allow: "Allow", approval: "Require approval for", block: "Block" };

export function RuleText({ policy, rule }: { policy: Policy; rule: Rule }) {
  const role = roleOf(rule);
  return (
    <>
      {VERBS[rule.decision]} <TargetText policy={policy} target={rule.target} />
      {rule.decision === "approval" ? ", for " : " for "}
      {role === undefined ? (
        "everyone"
      ) : (
        <strong>
          <Name>{roleLabel(policy, role)}</Name>
        </strong>
      )}
    </>
  );
}

/** People count rules from 1. */
export function RuleLink({ index, children }: { index: number; children?: ReactNode }) {
  return (
    <a className="link" href={href("rules", { rule: index + 1 })}>
      {children ?? `rule ${index + 1}`}
    </a>
  );
}

export function EntryText({ policy, list, entry }: { policy: Policy; list: List; entry: Entry }) {
  if ("scope" in entry) {
    return (
      <>
        <RuleText policy={policy} rule={entry} />
        {entry.note && (
          <span className="muted">
            {" "}
            (<Name>{entry.note}</Name>)
          </span>
        )}
      </>
    );
  }
  if ("tool" in entry) {
    return (
      <>
        {list === "pins" ? "Pin" : "Open to everyone:"} <ToolName policy={policy} tool={entry} />
        {"fingerprint" in entry && <code className="muted"> {entry.fingerprint.slice(0, 11)}</code>}
      </>
    );
  }
  const details = [
    entry.label && `id ${entry.id}`,
    "system" in entry && entry.system && "system role",
    "categories" in entry && entry.categories?.length && `in ${entry.categories.join(", ")}`,
    "unreviewed" in entry && entry.unreviewed && `unreviewed: ${LOOKS[entry.unreviewed].choice}`,
  ].filter((detail) => typeof detail === "string" && detail !== "") as string[];
  return (
    <>
      {list === "roles" ? "Role" : "Connector"}{" "}
      <strong>
        <Name>{entry.label || entry.id}</Name>
      </strong>
      {details.map((detail) => (
        <span key={detail} className="muted">
          , <Name>{detail}</Name>
        </span>
      ))}
    </>
  );
}
