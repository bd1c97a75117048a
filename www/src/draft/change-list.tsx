import type { Policy } from "toolrank";
import { ScrollList } from "../ui/lists.js";
import { EntryText } from "../ui/policy-text.js";
import { Badge } from "../ui/surfaces.js";
import type { Change } from "./merge.js";

/** Edits to a policy's entries, one a line. */
export function ChangeList({ label, policy, changes }: { label: string; policy: Policy; changes: Change[] }) {
  return (
    <ScrollList label={label} items={changes}>
      {({ list, before, after }) => (
        <div className="change">
          <Badge>{before.length === 0 ? "Added" : after.length === 0 ? "Removed" : "Changed"}</Badge>
          <div>
            {(after.length > 0 ? after : before).slice(0, 5).map((entry, index) => (
              <p key={index}>
                <EntryText policy={policy} list={list} entry={entry} />
              </p>
            ))}
            {after.length > 0 &&
              before.slice(0, 5).map((entry, index) => (
                <p key={index} className="muted small">
                  Was: <EntryText policy={policy} list={list} entry={entry} />
                </p>
              ))}
          </div>
        </div>
      )}
    </ScrollList>
  );
}
