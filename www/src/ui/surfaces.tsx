import { CircleAlert, CircleCheck, Info, type LucideIcon, SearchX, TriangleAlert } from "lucide-react";
import { type CSSProperties, type ReactNode, useEffect } from "react";
import type { Decision } from "toolrank";
import { Button } from "./controls.js";
import { dateAndTime, fromNow, number } from "./format.js";
import { Line, visibleName } from "./text.js";

export type Tone = Decision | "accent" | "neutral";

export const TONE_ICONS: Record<Tone, LucideIcon> = {
  allow: CircleCheck,
  approval: TriangleAlert,
  block: CircleAlert,
  accent: Info,
  neutral: Info,
};

interface Toned {
  tone?: Tone;
  icon?: LucideIcon;
  children?: ReactNode;
}

export function Badge({ tone = "neutral", icon: Icon, children }: Toned) {
  return (
    <span className="badge" data-tone={tone}>
      {Icon && <Icon aria-hidden />}
      {children}
    </span>
  );
}

/** One in the tone of a block is an error, and is announced, unless it is `quiet`. */
export function Notice(props: Toned & { title?: ReactNode; actions?: ReactNode; quiet?: boolean }) {
  const { tone = "neutral", icon: Icon = TONE_ICONS[tone], title, actions, children } = props;
  return (
    <div className="notice" data-tone={tone} role={tone === "block" && !props.quiet ? "alert" : undefined}>
      <Icon aria-hidden />
      <div className="notice-text">
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
      {actions && <div className="row wrap">{actions}</div>}
    </div>
  );
}

/** A short line of explanation under a row. */
export function Remark({ tone = "neutral", icon: Icon = TONE_ICONS[tone], children }: Toned) {
  return (
    <p className="remark" data-tone={tone}>
      <Icon aria-hidden />
      <span>{children}</span>
    </p>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children: ReactNode; actions?: ReactNode }) {
  return (
    <div className="empty">
      <props.icon aria-hidden />
      <h2>{props.title}</h2>
      <p>{props.children}</p>
      {props.actions && <div className="row wrap">{props.actions}</div>}
    </div>
  );
}

export function NoMatch({ things, onClear }: { things: string; onClear: () => void }) {
  return (
    <Empty
      icon={SearchX}
      title={`No ${things} match`}
      actions={<Button onClick={onClear}>Clear filters</Button>}
    >
      Try other words, or clear the filters to see them all.
    </Empty>
  );
}

export function Setting({
  title,
  hint,
  children,
}: {
  title: ReactNode;
  hint: ReactNode;
  children: ReactNode;
}) {
  return (
    <div className="setting">
      <div>
        <strong>{title}</strong>
        <div className="muted small">{hint}</div>
      </div>
      {children}
    </div>
  );
}

/** A connector's initial, in a colour that its id fixes. */
export function Tile({ id, label, large }: { id: string; label: string; large?: boolean }) {
  let hue = 0;
  for (let index = 0; index < id.length; index++) hue = (hue * 31 + id.charCodeAt(index) * 137) % 359;
  return (
    <span className={`tile ${large ? "large" : ""}`} style={{ "--hue": hue } as CSSProperties} aria-hidden>
      {/[\p{L}\p{N}]/u.exec(label)?.[0].toUpperCase() ?? "?"}
    </span>
  );
}

export function PageHead(props: {
  title: string;
  lead?: ReactNode;
  children: ReactNode;
  actions?: ReactNode;
}) {
  useEffect(() => {
    document.title = `${visibleName(props.title.slice(0, 80))} · toolrank`;
  }, [props.title]);
  return (
    <header className="page-head">
      {props.lead}
      <div className="grow">
        <h1>
          <Line>{props.title}</Line>
        </h1>
        <p className="muted">{props.children}</p>
      </div>
      {props.actions && <div className="row wrap">{props.actions}</div>}
    </header>
  );
}

export interface Tab {
  href: string;
  label: string;
  current: boolean;
  count?: number;
}

export function Tabs({ label, tabs }: { label: string; tabs: readonly Tab[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a key={tab.href} href={tab.href} aria-current={tab.current ? "page" : undefined}>
          {tab.label}
          {tab.count !== undefined && <Badge>{number(tab.count)}</Badge>}
        </a>
      ))}
    </nav>
  );
}

export function Time({ at }: { at: number }) {
  return (
    <time dateTime={new Date(at).toISOString()} title={dateAndTime(at)}>
      {fromNow(at)}
    </time>
  );
}
