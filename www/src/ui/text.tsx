// Names and descriptions come from outside servers. Characters that hide or reorder text are spelled out.

const UNSEEN_IN_NAMES = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
/** Prose keeps its line breaks, and the joiners that emoji and some scripts need. */
const UNSEEN_IN_PROSE = new RegExp(`(?![\\t\\n\\r]|\\u200c|\\u200d|\\ufe0f)${UNSEEN_IN_NAMES.source}`, "gu");
/** More than any one line shows. */
const LINE_LENGTH = 300;

function spell(character: string): string {
  return `‹U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`;
}

export function visibleName(text: string): string {
  return text.replace(UNSEEN_IN_NAMES, spell);
}

export function visibleProse(text: string): string {
  return text.replace(UNSEEN_IN_PROSE, spell);
}

/** Outside text within a sentence. */
export function Name({ children }: { children: string }) {
  const text = visibleName(children);
  return <bdi>{text.length > 80 ? `${text.slice(0, 79).toWellFormed()}…` : text}</bdi>;
}

/** An outside name on a line of its own, cut to fit. */
export function Line({ children, className = "" }: { children: string; className?: string }) {
  const text = visibleName(children.slice(0, 512));
  return (
    <span className={`truncate ${className}`} title={text.length > 24 ? text : undefined}>
      <bdi>{text}</bdi>
    </span>
  );
}

/** The start of an outside description, on one line. */
export function Excerpt({ children }: { children: string }) {
  return (
    <span className="truncate muted small">
      <bdi>{visibleProse(children.slice(0, LINE_LENGTH))}</bdi>
    </span>
  );
}

/** Outside text or data in full, in a box that scrolls. */
export function Code({ children, label, prose }: { children: string; label: string; prose?: boolean }) {
  return (
    <section className={`code mono ${prose ? "text" : ""}`} tabIndex={0} aria-label={label}>
      {visibleProse(children)}
    </section>
  );
}
