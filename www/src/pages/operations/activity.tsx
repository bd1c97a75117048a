import { Activity, Ban, Check, Hand, List, type LucideIcon, RefreshCw, X } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import type { AuditEvent, Policy, Reason } from "toolrank";
import { useDraft } from "../../draft/draft.js";
import { useInstallation } from "../../installation.js";
import { connectorLabel } from "../../model.js";
import { Button, SearchBox, Select } from "../../ui/controls.js";
import { LOOKS, Tally } from "../../ui/decisions.js";
import { count, matcher } from "../../ui/format.js";
import { Table } from "../../ui/lists.js";
import { RuleText, ToolName } from "../../ui/policy-text.js";
import { Badge, Empty, NoMatch, Notice, PageHead, Time, type Tone } from "../../ui/surfaces.js";
import { Line, Name } from "../../ui/text.js";
import { REASONS } from "../preview/ladder.js";
import { useRemote, Waiting } from "./remote.js";

const FILTERS = [
  ["all", "All events"],
  ["call", "Calls"],
  ["block", "Blocked or rejected"],
  ["answer", "Answers to approvals"],
  ["bind", "Tool lists"],
] as const;

interface Outcome {
  label: string;
  tone: Tone;
  icon: LucideIcon;
}

const CALLS: Record<string, Outcome> = {
  run: { label: "Ran", tone: "allow", icon: Check },
  pending: { label: "Asked", tone: "approval", icon: Hand },
  blocked: { label: "Blocked", tone: "block", icon: Ban },
};

function outcomeOf(event: AuditEvent): Outcome {
  switch (event.type) {
    case "call":
      return CALLS[event.outcome] as Outcome;
    case "decision": {
      const { decision } = event.verdict;
      return { label: LOOKS[decision].state, tone: decision, icon: LOOKS[decision].icon };
    }
    case "answer":
      return event.answer === "reject"
        ? { label: "Rejected", tone: "block", icon: X }
        : { label: "Approved", tone: "allow", icon: Check };
    default:
      return { label: "Listed", tone: "neutral", icon: List };
  }
}

function causeOf(policy: Policy, event: AuditEvent): ReactNode {
  if (event.type === "bind") return <Tally counts={event.counts} words />;
  if (event.type === "answer") {
    return (
      <>
        Answered{event.answer === "always" && " “Always allow”"} by <Name>{event.by}</Name>
      </>
    );
  }
  const reason: string = (event.type === "call" && event.reason) || event.verdict.reason;
  if (reason === event.verdict.reason && event.rule)
    return (
      <>
        Rule: <RuleText policy={policy} rule={event.rule} />
      </>
    );
  return (
    REASONS[reason as Reason] ?? reason.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase())
  );
}

export function ActivityPage() {
  const policy = useDraft((draft) => draft.base.policy);
  const remote = useRemote(useInstallation((state) => state.api).activity, 10_000);
  const [search, setSearch] = useState("");
  const [filter, setFilter] = useState<(typeof FILTERS)[number][0]>("all");
  const events = remote.value;
  const shown = useMemo(() => {
    const matches = matcher(search);
    return (events ?? [])
      .map((event, index) => ({ event, index }))
      .filter(({ event }) => filter === "all" || filter === event.type || filter === outcomeOf(event).tone)
      .filter(({ event }) => {
        const { connector, tool } = event.type === "bind" ? { connector: null, tool: null } : event;
        return matches(
          event.person ?? "",
          tool ?? "",
          connector ?? "",
          connectorLabel(policy, connector ?? ""),
        );
      });
  }, [events, filter, policy, search]);

  return (
    <>
      <PageHead
        title="Activity"
        actions={
          <Button icon={RefreshCw} onClick={remote.reload}>
            Refresh
          </Button>
        }
      >
        What agents asked for most recently, and what the saved policy answered.
      </PageHead>
      {events && remote.failure && (
        <Notice tone="approval">This list could not be refreshed. {remote.failure}</Notice>
      )}
      {Boolean(events?.length) && (
        <div className="toolbar">
          <SearchBox label="Search activity" value={search} onChange={setSearch} />
          <Select label="Filter events" value={filter} onChange={setFilter} options={FILTERS} />
        </div>
      )}
      <div className="card">
        {events === undefined ? (
          <Waiting what="the activity" {...remote} />
        ) : events.length === 0 ? (
          <Empty icon={Activity} title="No activity yet">
            Run an agent on this installation. Each tool list, call and answer then appears here.
          </Empty>
        ) : shown.length === 0 ? (
          <NoMatch
            things="events"
            onClear={() => {
              setSearch("");
              setFilter("all");
            }}
          />
        ) : (
          <Table
            label="Activity"
            className="activity"
            head={
              <>
                <th>Outcome</th>
                <th>What</th>
                <th>Person</th>
                <th className="end">When</th>
              </>
            }
            items={shown}
            rowHeight={60}
            keyOf={({ index }) => index}
          >
            {({ event }) => <EventRow policy={policy} event={event} />}
          </Table>
        )}
      </div>
    </>
  );
}

function EventRow({ policy, event }: { policy: Policy; event: AuditEvent }) {
  const { label, tone, icon } = outcomeOf(event);
  return (
    <>
      <td>
        <Badge tone={tone} icon={icon}>
          {label}
        </Badge>
      </td>
      <td>
        {event.type === "bind" ? (
          `${count(event.counts.allow + event.counts.approval, "tool")} sent to the model`
        ) : event.connector === null || event.tool === null ? (
          "A tool without a valid name"
        ) : (
          <ToolName policy={policy} tool={{ connector: event.connector, tool: event.tool }} />
        )}
        <p className="muted small">{causeOf(policy, event)}</p>
      </td>
      <td>
        <Line>{event.person ?? "Unknown"}</Line>
      </td>
      <td className="end muted small">
        <Time at={event.at} />
      </td>
    </>
  );
}
