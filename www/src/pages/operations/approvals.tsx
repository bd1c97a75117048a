import { Check, Inbox, X } from "lucide-react";
import { useEffect, useState } from "react";
import type { PendingApproval } from "toolrank";
import { useDraft } from "../../draft/draft.js";
import { refresh, useInstallation } from "../../installation.js";
import { connectorLabel } from "../../model.js";
import { Button } from "../../ui/controls.js";
import { messageOf, number, pretty } from "../../ui/format.js";
import { Empty, PageHead, Tile, Time } from "../../ui/surfaces.js";
import { Code, Name, visibleName } from "../../ui/text.js";
import { announce, complain } from "../../ui/toast.js";
import { Waiting } from "./remote.js";

const PAGE = 25;

export function ApprovalsPage() {
  const { approvals, failure } = useInstallation();
  const [shown, setShown] = useState(PAGE);
  useEffect(() => void refresh(), []);

  return (
    <>
      <PageHead title="Approvals">
        Calls that wait for a person, oldest first. An approval covers one call, with exactly these arguments.
      </PageHead>
      {!approvals?.length && (
        <div className="card">
          {approvals ? (
            <Empty icon={Inbox} title="Nothing is waiting">
              Calls appear here when an agent uses a tool that is set to Approval on the Connectors page.
            </Empty>
          ) : (
            <Waiting what="the approvals" failure={failure?.message} reload={refresh} />
          )}
        </div>
      )}
      {approvals?.slice(0, shown).map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
      {approvals && approvals.length > shown && (
        <Button onClick={() => setShown(shown + PAGE)}>
          Show more ({number(approvals.length - shown)} left)
        </Button>
      )}
    </>
  );
}

function ApprovalCard({ approval }: { approval: PendingApproval }) {
  const policy = useDraft((draft) => draft.base.policy);
  const { api, session } = useInstallation();
  const [busy, setBusy] = useState(false);
  const connector = connectorLabel(policy, approval.connector);
  const call = `${visibleName(approval.tool)} for ${visibleName(approval.person.slice(0, 80))}`;

  async function answer(verdict: "approve" | "reject") {
    setBusy(true);
    try {
      await api.answer(approval.id, verdict);
      announce(`${verdict === "approve" ? "Approved" : "Rejected"} ${call}.`);
    } catch (error) {
      complain(messageOf(error));
    }
    await refresh();
    setBusy(false);
    document.querySelector("main")?.focus({ preventScroll: true });
  }

  return (
    <article className="card padded stack tight" aria-label={call}>
      <div className="row named">
        <Tile id={approval.connector} label={connector} />
        <div>
          <h2>
            <code>
              <bdi>{visibleName(approval.tool)}</bdi>
            </code>{" "}
            <span className="muted">
              in <Name>{connector}</Name>
            </span>
          </h2>
          <p className="muted small">
            For{" "}
            <strong>
              <Name>{approval.person}</Name>
            </strong>{" "}
            · asked <Time at={approval.createdAt} /> · expires <Time at={approval.expiresAt} />
          </p>
        </div>
      </div>
      {approval.args === undefined ? (
        <p className="muted">This call has no arguments.</p>
      ) : (
        <Code label={`Arguments of ${call}`}>{pretty(approval.args)}</Code>
      )}
      <div className="row actions">
        <Button icon={X} disabled={busy || session.readOnly} onClick={() => answer("reject")}>
          Reject
        </Button>
        <Button
          kind="primary"
          icon={Check}
          disabled={busy || session.readOnly}
          onClick={() => answer("approve")}
        >
          Approve
        </Button>
      </div>
    </article>
  );
}
