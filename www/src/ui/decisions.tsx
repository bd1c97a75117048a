// A decision always has its icon and its word, so that colour never carries it alone.
import { Ban, Check, Hand } from "lucide-react";
import type { ReactNode } from "react";
import type { Decision } from "toolrank";
import { Segments } from "./controls.js";
import { number } from "./format.js";
import { Badge } from "./surfaces.js";

export const DECISIONS = ["allow", "approval", "block"] as const;

export const LOOKS = {
  allow: { icon: Check, choice: "Allow", state: "Allowed" },
  approval: { icon: Hand, choice: "Approval", state: "Needs approval" },
  block: { icon: Ban, choice: "Block", state: "Blocked" },
} as const;

export type Counts = Record<Decision, number>;

export function countDecisions<T>(items: Iterable<T>, decisionOf: (item: T) => Decision): Counts {
  const counts = { allow: 0, approval: 0, block: 0 };
  for (const item of items) counts[decisionOf(item)]++;
  return counts;
}

export function DecisionBadge({ decision, as = "state" }: { decision: Decision; as?: "choice" | "state" }) {
  return (
    <Badge tone={decision} icon={LOOKS[decision].icon}>
      {LOOKS[decision][as]}
    </Badge>
  );
}

interface DecisionControlProps {
  label: string;
  value: Decision | undefined;
  inherited?: Decision | undefined;
  choices?: readonly Decision[];
  onChange: (decision: Decision) => void;
}

export function DecisionControl({ choices = DECISIONS, ...rest }: DecisionControlProps) {
  const segments = choices.map((value) => ({
    value,
    tone: value,
    label: LOOKS[value].choice,
    icon: LOOKS[value].icon,
  }));
  return <Segments segments={segments} {...rest} />;
}

export function Tally({ counts, words }: { counts: Counts; words?: boolean }) {
  return (
    <span className="tally">
      {DECISIONS.filter((decision) => words || counts[decision] > 0).map((decision) => {
        const { icon: Icon, state } = LOOKS[decision];
        return (
          <span key={decision} data-tone={decision}>
            <Icon aria-hidden />
            {number(counts[decision])}
            <span className={words ? undefined : "visually-hidden"}>
              {" "}
              {(counts[decision] === 1 ? state : state.replace("Needs", "Need")).toLowerCase()}{" "}
            </span>
          </span>
        );
      })}
    </span>
  );
}

/** Says what the icons in tallies mean. */
export function Legend({ children }: { children?: ReactNode }) {
  return (
    <span className="row wrap">
      {DECISIONS.map((decision) => (
        <DecisionBadge key={decision} decision={decision} />
      ))}
      {children}
    </span>
  );
}

export function Meter({ counts }: { counts: Counts }) {
  return (
    <span className="meter" aria-hidden>
      {DECISIONS.filter((decision) => counts[decision] > 0).map((decision) => (
        <span key={decision} data-tone={decision} style={{ flexGrow: counts[decision] }} />
      ))}
    </span>
  );
}
