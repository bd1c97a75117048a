import { useMemo, useState } from "react";
import type { ToolRef } from "toolrank";
import { useDraft } from "../draft/draft.js";
import { useInstallation } from "../installation.js";
import { connectorLabel, isRefTo, refOf } from "../model.js";
import { SearchBox } from "./controls.js";
import { Dialog } from "./dialog.js";
import { count, matcher } from "./format.js";
import { ScrollList } from "./lists.js";
import { ToolName } from "./policy-text.js";

interface ToolPickerProps {
  title: string;
  description: string;
  action: string;
  picked: readonly ToolRef[];
  onPick: (tools: readonly ToolRef[]) => void;
  onClose: () => void;
}

/** Picks any number of the catalog's tools. */
export function ToolPicker(props: ToolPickerProps) {
  const policy = useDraft((draft) => draft.policy);
  const tools = useInstallation((state) => state.tools);
  const [search, setSearch] = useState("");
  const [picked, setPicked] = useState(props.picked);
  const shown = useMemo(() => {
    const matches = matcher(search);
    return tools.filter(({ connector, name }) => matches(name, connector, connectorLabel(policy, connector)));
  }, [policy, search, tools]);
  const run = () => {
    props.onPick(picked);
    props.onClose();
  };

  return (
    <Dialog
      title={props.title}
      description={props.description}
      action={{ label: props.action, run }}
      secondary={<span className="muted">{count(picked.length, "tool")} selected</span>}
      onClose={props.onClose}
    >
      <div className="toolbar">
        <SearchBox label="Search tools" value={search} onChange={setSearch} />
      </div>
      {shown.length === 0 ? (
        <p className="muted">
          {tools.length === 0
            ? "No tools are known yet. See the Connectors page."
            : "No tools match. Try other words."}
        </p>
      ) : (
        <ScrollList label="Tools" items={shown}>
          {(tool) => {
            const others = picked.filter((ref) => !isRefTo(tool)(ref));
            const held = others.length < picked.length;
            return (
              <label className="row">
                <input
                  type="checkbox"
                  checked={held}
                  onChange={() => setPicked(held ? others : [...picked, refOf(tool)])}
                />
                <span>
                  <ToolName policy={policy} tool={refOf(tool)} />
                </span>
              </label>
            );
          }}
        </ScrollList>
      )}
    </Dialog>
  );
}
