// The draft: the policy as edited here, the saved one that it started from, and the way back.
import { type Builtin, compile, type Edit, edit, type Issue, type Policy, PolicyError } from "toolrank";
import { create } from "zustand";
import { EMPTY_POLICY, type Saved } from "../backend/api.js";
import { messageOf } from "../ui/format.js";
import { complain } from "../ui/toast.js";
import { DraftStorage, type Reading } from "./storage.js";

/** Text that is no valid policy. */
export interface Typed {
  readonly text: string;
  readonly issues: readonly Issue[];
}

export interface Version {
  /** The latest valid policy, which every page shows. */
  readonly policy: Policy;
  readonly typed: Typed | undefined;
}

/** Undo keeps text, since a compiled policy holds the engine's memory. */
interface Step {
  readonly text: string;
  readonly typed?: string | undefined;
}

export interface Draft extends Version {
  readonly base: Saved & Version;
  /** What someone else has saved since `base`. */
  readonly newer: Saved | undefined;
  readonly past: readonly Step[];
  readonly future: readonly Step[];
  /** Why the draft would not outlast this tab. */
  readonly unkept: { readonly status: "refused" } | Extract<Reading, { raw: string }> | undefined;
}

const UNDO_STEPS = 200;
const UNDO_CHARACTERS = 50_000_000;
/** Keystrokes closer together than this are one step of undo. */
const TYPING_MS = 1500;
const KEEP_MS = 500;

/** Filled by `openDraft`, before anything renders. */
export const useDraft = create<Draft>(() => ({}) as Draft);
const current = useDraft.getState;

let builtins: readonly Builtin[] = [];
let storage: DraftStorage;
let pendingWrite: ReturnType<typeof setTimeout> | undefined;
let lastTyped = 0;

export function textOf({ policy, typed }: Version): string {
  return typed?.text ?? policy.text;
}

export function isDirty(draft: Draft): boolean {
  return textOf(draft) !== draft.base.text;
}

/** Compiles a text. If it is not valid, `fallback` stands in for it. */
export function versionOf(text: string, fallback?: Policy): Version {
  try {
    return { policy: compile(text, { builtins }), typed: undefined };
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    return { policy: fallback ?? compile(EMPTY_POLICY, { builtins }), typed: { text, issues: error.issues } };
  }
}

function restore({ text, typed }: Step): Version {
  const valid = versionOf(text);
  return typed === undefined ? valid : versionOf(typed, valid.policy);
}

function stepOf({ policy, typed }: Version): Step {
  return { text: policy.text, typed: typed?.text };
}

/** Starts afresh from a saved policy. Older steps go, since undoing to one would revert that save. */
function startFrom(saved: Saved, step?: Step): void {
  const start = versionOf(saved.text);
  useDraft.setState({
    ...(step ? restore(step) : start),
    base: { ...saved, ...start },
    newer: undefined,
    past: step ? [stepOf(start)] : [],
    future: [],
  });
}

function change(version: Version, { sameStep = false } = {}): void {
  const draft = current();
  if (textOf(version) === textOf(draft)) return;
  const depth = Math.min(UNDO_STEPS, Math.ceil(UNDO_CHARACTERS / (textOf(draft).length + 1)));
  const past = sameStep && draft.past.length > 0 ? draft.past : [...draft.past, stepOf(draft)].slice(-depth);
  useDraft.setState({ ...version, past, future: [] });
  lastTyped = 0;
  keepSoon();
}

/** Applies edits as one step. Gives the reason if they are refused. */
export function tryEdits(edits: readonly Edit[]): string | undefined {
  followOtherTabs();
  const { policy, typed, base } = current();
  if (typed) return "The policy's JSON has errors. Fix or discard them on the Rules page first.";
  try {
    const edited = edit(policy, edits);
    change({ policy: edited.text === base.policy.text ? base.policy : edited, typed: undefined });
    return undefined;
  } catch (error) {
    return error instanceof PolicyError ? error.issues[0]?.message : messageOf(error);
  }
}

/** As `tryEdits`, and tells the administrator of a refusal. */
export function apply(...edits: Edit[]): boolean {
  const refusal = tryEdits(edits);
  if (refusal !== undefined) complain(refusal);
  return refusal === undefined;
}

export function replaceText(text: string): void {
  followOtherTabs();
  change(versionOf(text, current().policy));
}

export function typeText(text: string): void {
  change(versionOf(text, current().policy), { sameStep: Date.now() - lastTyped < TYPING_MS });
  lastTyped = Date.now();
}

export function discardTyped(): void {
  change({ policy: current().policy, typed: undefined });
}

export function discard(): void {
  const { policy, typed } = current().base;
  change({ policy, typed });
}

function travel(from: "past" | "future", to: "past" | "future"): void {
  const draft = current();
  const step = draft[from].at(-1);
  if (step === undefined) return;
  useDraft.setState({
    ...restore(step),
    [from]: draft[from].slice(0, -1),
    [to]: [...draft[to], stepOf(draft)],
  });
  lastTyped = 0;
  keepSoon();
}

export const undo = (): void => travel("past", "future");
export const redo = (): void => travel("future", "past");

/** Takes note of what is saved now. A draft with changes is never replaced. */
export function noticeSaved(saved: Saved): void {
  followOtherTabs();
  const draft = current();
  if (saved.text === draft.base.text) {
    if (saved.revision === draft.base.revision && draft.newer === undefined) return;
    useDraft.setState({ base: { ...draft.base, revision: saved.revision }, newer: undefined });
  } else if (saved.text === textOf(draft)) rebase(saved);
  else if (!isDirty(draft)) startFrom(saved);
  else if (saved.revision !== draft.newer?.revision) useDraft.setState({ newer: saved });
}

/** Moves the draft onto another saved policy, with `text` as its new content. */
export function rebase(saved: Saved, text = saved.text): void {
  startFrom(saved, text === saved.text ? undefined : { text: saved.text, typed: text });
  keep();
}

/** After a save of `sent`. Whatever was edited while it was under way stays in the draft. */
export function markSaved(sent: string, saved: Saved): void {
  const text = textOf(current());
  rebase(saved, text === sent ? saved.text : text);
}

export function setBuiltins(list: readonly Builtin[]): void {
  if (JSON.stringify(list) === JSON.stringify(builtins)) return;
  builtins = list;
  const draft = current();
  useDraft.setState({ ...restore(stepOf(draft)), base: { ...draft.base, ...versionOf(draft.base.text) } });
}

/** A click does not wait for storage. Leaving the tab writes at once. */
function keepSoon(): void {
  pendingWrite ??= setTimeout(keep, KEEP_MS);
}

function keep(): void {
  clearTimeout(pendingWrite);
  pendingWrite = undefined;
  const draft = current();
  if (draft.unkept && draft.unkept.status !== "refused") return;
  const base = { text: draft.base.text, revision: draft.base.revision };
  const kept = storage.write(isDirty(draft) ? { version: 1, base, ...stepOf(draft) } : undefined);
  if (kept !== (draft.unkept === undefined))
    useDraft.setState({ unkept: kept ? undefined : { status: "refused" } });
}

export function dropUnreadableDraft(): void {
  useDraft.setState({ unkept: undefined });
  keep();
}

/** Tabs share one draft. */
export function followOtherTabs(): void {
  const draft = current();
  // What this tab has not stored exists nowhere else.
  if (pendingWrite !== undefined || (draft.unkept && isDirty(draft))) return;
  const reading = storage.news();
  if (reading === undefined) return;
  if ("raw" in reading) {
    useDraft.setState({ unkept: reading });
    return;
  }
  if (reading.status === "read" && reading.draft.base.text !== draft.base.text) {
    startFrom(reading.draft.base, reading.draft);
  } else {
    const { policy, typed } = reading.status === "read" ? restore(reading.draft) : draft.base;
    useDraft.setState({ policy, typed, past: [...draft.past.slice(-UNDO_STEPS), stepOf(draft)], future: [] });
  }
  useDraft.setState({ unkept: undefined });
}

/** Calls `listener` when another tab writes the draft. */
export function onOtherTabs(listener: () => void): void {
  addEventListener("storage", ({ key }) => key === storage.key && listener());
}

export function openDraft(scope: string, saved: Saved, hostBuiltins: readonly Builtin[]): void {
  builtins = hostBuiltins;
  storage = new DraftStorage(scope);
  startFrom(saved);
  noticeSaved(saved);
  const flush = () => pendingWrite !== undefined && keep();
  addEventListener("pagehide", flush);
  addEventListener("blur", flush);
  document.addEventListener("visibilitychange", flush);
  addEventListener("beforeunload", (event) => {
    flush();
    if (current().unkept && isDirty(current())) event.preventDefault();
  });
}
