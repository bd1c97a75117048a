import { Ban, Layers } from "lucide-react";
import { memo } from "react";
import type { Connector, Policy, Role } from "toolrank";
import { apply } from "../../draft/draft.js";
import { toolsByConnector, useInstallation } from "../../installation.js";
import { roleOf, someone, standingOf } from "../../model.js";
import { href } from "../../shell/route.js";
import { Switch } from "../../ui/controls.js";
import { countDecisions, Tally } from "../../ui/decisions.js";
import { count } from "../../ui/format.js";
import { RuleLink, TargetText } from "../../ui/policy-text.js";
import { Remark, Tile } from "../../ui/surfaces.js";
import { Line, visibleName } from "../../ui/text.js";

export const AccessRow = memo(function AccessRow(props: {
  policy: Policy;
  role: Role;
  connector: Connector;
}) {
  const { policy, role, connector } = props;
  const tools = toolsByConnector(useInstallation((state) => state.tools)).get(connector.id) ?? [];
  const label = connector.label || connector.id;
  const { open, block, byCategory } = standingOf(policy, role, connector.id);
  const access = policy.for(someone([role.id]));
  const counts = countDecisions(tools, (tool) => access.decide(tool).decision);
  const usable = counts.allow + counts.approval;
  const pair = { role: role.id, connector: connector.id };

  return (
    <>
      <td>
        <div className="row named">
          <Tile id={connector.id} label={label} />
          <div>
            <a href={href("connectors", { id: connector.id })}>
              <strong>
                <Line>{label}</Line>
              </strong>
            </a>
            {block ? (
              <Remark tone="block" icon={Ban}>
                Blocked for {roleOf(block.rule) === undefined ? "everyone" : "this role"} by{" "}
                <RuleLink index={block.index} /> on <TargetText policy={policy} target={block.rule.target} />
                {roleOf(block.rule) !== undefined && ", whatever other roles a person has"}
              </Remark>
            ) : byCategory && !role.system ? (
              <Remark tone="accent" icon={Layers}>
                Opened by <RuleLink index={byCategory.index} /> on{" "}
                <TargetText policy={policy} target={byCategory.rule.target} />
              </Remark>
            ) : (
              <p className="muted small">
                {open
                  ? "Open"
                  : usable > 0
                    ? `Closed, except ${count(usable, "tool")} open to everyone`
                    : "Closed"}
              </p>
            )}
          </div>
        </div>
      </td>
      <td>{usable > 0 ? <Tally counts={counts} /> : <span className="muted small">None</span>}</td>
      <td className="end">
        <Switch
          label={visibleName(label)}
          value={open}
          // A blocked connector can still be closed, but opening it would do nothing.
          disabled={role.system || byCategory !== undefined || (block !== undefined && !open)}
          onChange={(wanted) =>
            apply(
              wanted
                ? { op: "open_connector", ...pair }
                : { op: "close_connector", ...pair, discardNotes: true },
            )
          }
        />
      </td>
    </>
  );
});
