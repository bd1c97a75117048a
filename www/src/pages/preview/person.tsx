import { EyeOff, MousePointerClick } from "lucide-react";
import { useMemo, useState } from "react";
import type { Tool } from "toolrank";
import { useDraft } from "../../draft/draft.js";
import { useInstallation } from "../../installation.js";
import { builtinTools, connectorLabel, someone, toolKey } from "../../model.js";
import { useMedia } from "../../ui/browser.js";
import { SearchBox, Segments, Select } from "../../ui/controls.js";
import { countDecisions, DecisionBadge, Meter, Tally } from "../../ui/decisions.js";
import { Dialog } from "../../ui/dialog.js";
import { count, matcher, number } from "../../ui/format.js";
import { Table } from "../../ui/lists.js";
import { ToolName } from "../../ui/policy-text.js";
import { Empty, NoMatch } from "../../ui/surfaces.js";
import { Line } from "../../ui/text.js";
import { Ladder, REASONS } from "./ladder.js";
import { PersonPicker, usePerson } from "./picker.js";

type View = "offered" | "hidden";

export function PersonPreview() {
  const policy = useDraft((draft) => draft.policy);
  const catalog = useInstallation((state) => state.tools);
  const { roles, grants, connector, tool: selected } = usePerson();
  const [view, setView] = useState<View>("offered");
  const [search, setSearch] = useState("");
  const wide = useMedia("(width >= 1380px)");

  const tools = useMemo(() => [...catalog, ...builtinTools(policy.builtins)], [catalog, policy.builtins]);
  const connectors = useMemo(() => [...new Set(tools.map((tool) => tool.connector))], [tools]);
  const access = useMemo(() => policy.for(someone(roles, grants)), [policy, roles, grants]);
  const { offered, counts } = useMemo(
    () => ({
      offered: access.filter(tools),
      counts: countDecisions(tools, (tool) => access.decide(tool).decision),
    }),
    [access, tools],
  );
  const shown = useMemo(() => {
    const matches = matcher(search);
    const inView =
      view === "offered" ? offered : tools.filter((tool) => access.decide(tool).decision === "block");
    return inView.filter(
      (tool) =>
        (connector === "" || tool.connector === connector) &&
        matches(tool.name, tool.connector, connectorLabel(policy, tool.connector)),
    );
  }, [access, connector, offered, policy, search, tools, view]);
  const connectorFilter = useMemo(
    () => (
      <Select
        label="Connector"
        value={connector}
        onChange={(id) => usePerson.setState({ connector: id })}
        options={[
          ["", "All connectors"],
          ...connectors.map((id) => [id, connectorLabel(policy, id)] as const),
        ]}
      />
    ),
    [connector, connectors, policy],
  );

  const select = (tool: Tool | undefined) => usePerson.setState({ tool: tool && toolKey(tool) });
  const tool = useMemo(() => selected && tools.find((each) => toolKey(each) === selected), [selected, tools]);
  const why = tool && {
    title: <ToolName policy={policy} tool={{ connector: tool.connector, tool: tool.name }} />,
    ladder: <Ladder policy={policy} explanation={access.explain(tool)} />,
  };

  return (
    <>
      <section className="card" aria-label="Person">
        <PersonPicker />
        <div className="outcome">
          <div className="row wrap">
            <output className="grow">
              <strong>
                The model gets {number(offered.length)} of {count(tools.length, "tool")}
              </strong>
            </output>
            <Tally counts={counts} words />
          </div>
          <Meter counts={counts} />
        </div>
      </section>

      <div className="toolbar">
        <Segments
          label="Tools to list"
          value={view}
          onChange={setView}
          segments={[
            { value: "offered", label: "Sent to the model" },
            { value: "hidden", label: "Hidden from it" },
          ]}
        />
        <SearchBox label="Search tools" value={search} onChange={setSearch} />
        {connectorFilter}
      </div>

      <div className={wide ? "beside" : undefined}>
        <div className="card">
          {shown.length > 0 ? (
            <Table
              label={view === "offered" ? "Tools sent to the model" : "Tools hidden from the model"}
              className="preview-tools"
              head={
                <>
                  <th>Tool</th>
                  <th className="end">Decision</th>
                </>
              }
              items={shown}
              rowHeight={59}
              keyOf={toolKey}
              isCurrent={(each) => each === tool}
            >
              {(each) => {
                const { decision, reason } = access.decide(each);
                return (
                  <>
                    <td>
                      <button type="button" className="row-link mono" onClick={() => select(each)}>
                        <Line>{each.name}</Line>
                      </button>
                      <Line className="muted small">{`${connectorLabel(policy, each.connector)} · ${REASONS[reason]}`}</Line>
                    </td>
                    <td className="end">
                      <DecisionBadge decision={decision} />
                    </td>
                  </>
                );
              }}
            </Table>
          ) : (view === "offered" ? offered.length : counts.block) > 0 ? (
            <NoMatch
              things="tools"
              onClear={() => {
                setSearch("");
                usePerson.setState({ connector: "" });
              }}
            />
          ) : (
            <Empty icon={EyeOff} title={view === "offered" ? "The model gets no tools" : "Nothing is hidden"}>
              {view === "offered"
                ? "Pick a role above, or open a connector for one on the Roles page."
                : "This person gets every known tool. Block tools on the Connectors page."}
            </Empty>
          )}
        </div>
        {wide && (
          <section className="card why stack" aria-label="Why" tabIndex={0}>
            {why ? (
              <>
                <h2>{why.title}</h2>
                {why.ladder}
              </>
            ) : (
              <Empty icon={MousePointerClick} title="Select a tool">
                See every rule that matches it, which one decides, and why the others do not.
              </Empty>
            )}
          </section>
        )}
      </div>
      {!wide && why && (
        <Dialog sheet title={why.title} onClose={() => select(undefined)}>
          {why.ladder}
        </Dialog>
      )}
    </>
  );
}
