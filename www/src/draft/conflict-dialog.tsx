import { Download } from "lucide-react";
import { useMemo, useState } from "react";
import type { Policy } from "toolrank";
import type { Saved } from "../backend/api.js";
import { download } from "../ui/browser.js";
import { Button } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { count } from "../ui/format.js";
import { EntryText } from "../ui/policy-text.js";
import { Notice } from "../ui/surfaces.js";
import { ChangeList } from "./change-list.js";
import { textLike } from "./combine.js";
import { rebase, textOf, useDraft, versionOf } from "./draft.js";
import { compare, type Clash, clashesOf, merge } from "./merge.js";

type Side = "mine" | "theirs";

/** Puts the draft's changes on top of someone else's save. Nothing is saved here. */
export function ConflictDialog(props: { newer: Saved; onCombined: () => void; onClose: () => void }) {
  const { newer } = props;
  const draft = useDraft();
  const [base, mine] = [draft.base.policy.document, draft.policy.document];
  const theirs = useMemo(() => versionOf(newer.text), [newer]);
  const changes = useMemo(() => compare(base, theirs.policy.document), [base, theirs]);
  const clashes = useMemo(() => clashesOf(base, mine, theirs.policy.document), [base, mine, theirs]);
  const [chosen, setChosen] = useState<ReadonlyMap<string, Side>>(new Map());
  const open = clashes.filter(({ key }) => !chosen.has(key));
  const downloadMine = (
    <Button kind="ghost" icon={Download} onClick={() => download("policy-draft.json", textOf(draft))}>
      Download my draft
    </Button>
  );
  const finish = (text: string) => {
    rebase(newer, text);
    props.onCombined();
  };

  if (theirs.typed) {
    return (
      <Dialog
        title="The saved policy is no longer valid"
        description="It was changed outside the console while you were editing, so the two cannot be combined."
        action={{ label: "Replace it with my draft", danger: true, run: () => finish(textOf(draft)) }}
        secondary={
          <Button kind="ghost" icon={Download} onClick={() => download("policy-saved.json", newer.text)}>
            Download theirs
          </Button>
        }
        onClose={props.onClose}
      >
        <Notice tone="block">{theirs.typed.issues[0]?.message}</Notice>
      </Dialog>
    );
  }

  const combine = () => {
    const yielded = new Set([...chosen].flatMap(([key, side]) => (side === "theirs" ? [key] : [])));
    finish(textLike(theirs.policy, merge(base, mine, theirs.policy.document, yielded)));
  };
  const chooseAll = (side: Side) => setChosen(new Map(clashes.map(({ key }) => [key, side])));

  return (
    <Dialog
      title="Someone else saved while you were editing"
      description="Their save stands, and your draft is intact. Combine the two, then review the result before you save."
      action={{
        label: "Combine changes",
        run: combine,
        disabled: open.length > 0 || draft.typed !== undefined,
      }}
      secondary={downloadMine}
      onClose={props.onClose}
    >
      {draft.typed && <Notice tone="block">Your draft's JSON has errors. Fix or discard them first.</Notice>}
      <div className="stack tight">
        <h3>What they changed</h3>
        {changes.length === 0 ? (
          <p className="muted">Only the order or the layout of the file.</p>
        ) : (
          <ChangeList label="Their changes" policy={theirs.policy} changes={changes} />
        )}
      </div>
      {clashes.length > 0 && (
        <div className="row wrap">
          <h3 className="grow">You both changed {count(clashes.length, "thing")}. Choose which to keep.</h3>
          {clashes.length > 2 && (
            <>
              <Button compact onClick={() => chooseAll("theirs")}>
                All theirs
              </Button>
              <Button compact onClick={() => chooseAll("mine")}>
                All mine
              </Button>
            </>
          )}
        </div>
      )}
      {clashes.map((clash) => (
        <ClashChoice
          key={clash.key}
          clash={clash}
          policy={draft.policy}
          side={chosen.get(clash.key)}
          onChoose={(side) => setChosen(new Map(chosen).set(clash.key, side))}
        />
      ))}
    </Dialog>
  );
}

function ClashChoice(props: {
  clash: Clash;
  policy: Policy;
  side: Side | undefined;
  onChoose: (side: Side) => void;
}) {
  const { clash, policy } = props;
  return (
    <div className="stack tight" role="radiogroup" aria-label="Which change to keep">
      {(["theirs", "mine"] as const).map((side) => (
        <label key={side} className="choice">
          <input
            type="radio"
            name={clash.key}
            checked={props.side === side}
            onChange={() => props.onChoose(side)}
          />
          <span>
            <strong>{side === "mine" ? "Mine" : "Theirs"}: </strong>
            {clash[side].length === 0 && "remove it"}
            {clash[side].slice(0, 5).map((entry, index) => (
              <span key={index}>
                {index > 0 && "; "}
                <EntryText policy={policy} list={clash.list} entry={entry} />
              </span>
            ))}
          </span>
        </label>
      ))}
    </div>
  );
}
