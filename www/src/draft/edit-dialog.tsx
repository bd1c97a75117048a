import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Edit } from "toolrank";
import { Button } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Notice } from "../ui/surfaces.js";
import { visibleProse } from "../ui/text.js";
import { tryEdits } from "./draft.js";

interface Action {
  edits: readonly Edit[];
  after?: () => void;
}

interface EditDialogProps extends Action {
  title: string;
  description?: ReactNode;
  action: string;
  removal?: (Action & { label: string }) | undefined;
  onClose: () => void;
  children: ReactNode;
}

/** A form that edits the draft. If the engine refuses, it stays open and shows why. */
export function EditDialog({ removal, onClose, ...props }: EditDialogProps) {
  const [refusal, setRefusal] = useState<string>();
  const run = ({ edits, after }: Action) => {
    const reason = tryEdits(edits);
    setRefusal(reason);
    if (reason !== undefined) return;
    onClose();
    after?.();
  };
  return (
    <Dialog
      title={props.title}
      description={props.description}
      action={{ label: props.action, run: () => run(props) }}
      secondary={
        removal && (
          <Button kind="ghost" icon={Trash2} onClick={() => run(removal)}>
            {removal.label}
          </Button>
        )
      }
      onClose={onClose}
    >
      {props.children}
      {refusal && <Notice tone="block">{visibleProse(refusal)}</Notice>}
    </Dialog>
  );
}
