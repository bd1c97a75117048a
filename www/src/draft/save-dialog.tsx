import { Download } from "lucide-react";
import { useMemo, useState } from "react";
import { save, useInstallation } from "../installation.js";
import { download } from "../ui/browser.js";
import { Button } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { count, messageOf } from "../ui/format.js";
import { Notice } from "../ui/surfaces.js";
import { visibleProse } from "../ui/text.js";
import { announce } from "../ui/toast.js";
import { ChangeList } from "./change-list.js";
import { isDirty, useDraft } from "./draft.js";
import { type Difference, Effects } from "./effects.js";
import { compare } from "./merge.js";

export function SaveDialog({ difference, onClose }: { difference: Difference; onClose: () => void }) {
  const draft = useDraft();
  const { policy, base } = draft;
  const { standalone, session } = useInstallation();
  const [state, setState] = useState<{ busy?: boolean; failure?: string }>({});
  const changes = useMemo(() => compare(base.policy.document, policy.document), [base, policy]);

  async function run() {
    setState({ busy: true });
    try {
      // On a conflict the panel replaces this dialog.
      if (!(await save())) return;
      announce(
        standalone
          ? "Saved in this browser. Export the policy to use it."
          : "Saved. Agents follow it from now on.",
      );
      onClose();
    } catch (error) {
      setState({ failure: messageOf(error) });
    }
  }

  return (
    <Dialog
      title="Review and save"
      description={
        standalone
          ? "This saves in your browser only. Export the policy to give it to an agent."
          : "Running agents follow the saved policy from their next decision."
      }
      action={{
        label: state.busy ? "Saving…" : state.failure ? "Try again" : "Save changes",
        run,
        disabled: state.busy || !isDirty(draft) || draft.typed !== undefined || session.readOnly,
      }}
      secondary={
        <Button kind="ghost" icon={Download} onClick={() => download("policy.json", policy.text)}>
          Download
        </Button>
      }
      onClose={onClose}
    >
      {state.failure && (
        <Notice tone="block" title="The save did not go through">
          {visibleProse(state.failure)} Your draft is safe.
        </Notice>
      )}
      <Effects difference={difference} policy={policy} />
      {changes.length > 0 && (
        <div className="effects">
          <h3>{count(changes.length, "edit")} to the policy</h3>
          <ChangeList label="Edits to the policy" policy={policy} changes={changes} />
        </div>
      )}
    </Dialog>
  );
}
