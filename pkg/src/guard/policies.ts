import type { Rule, Verdict } from "../../generated/types.js";
import { Overdue, within } from "../core/deadline.js";
import { revisionOf } from "../core/digest.js";
import { withEngine } from "../core/engine/instance.js";
import type { Memo } from "../core/engine/memo.js";
import { InputError, PolicyError } from "../core/errors.js";
import { deepFreeze, isPlainObject, type JsonValue, sameData } from "../core/json.js";
import { CompiledPolicy } from "../core/policy.js";
import { SizedCache } from "../core/sized-cache.js";
import { copyPolicyData, policyText } from "../core/source.js";
import { POLICY_KEY, type StoredRecord } from "../store/store.js";
import type { Judgement } from "./judgement.js";
import type { Draft } from "./steps.js";
import type { Settings } from "./options.js";

/** The policy that one read gave, with the floor under it. */
export class PolicyInForce {
  readonly memo: Memo;
  /** The store's revision, or else a digest of the text. `null` if the read failed. */
  readonly revision: string | null;
  readonly floorRevision: string | undefined;
  /** The record that it came from, unless `loadPolicy` gave it. */
  readonly record: StoredRecord | undefined;
  /** Whether any test asks where a word came from. */
  readonly readsWords: boolean;
  /** What the engine made of a plain call with each verdict. See `judge`. */
  readonly plainDrafts = new Map<Verdict, Draft<Judgement>>();
  readonly #rules = new Map<number, Rule>();

  constructor(builtins: string, policy?: Loaded, floor?: Loaded) {
    this.memo = CompiledPolicy.memoOf(
      new CompiledPolicy(policy && policyText(policy.text), builtins, floor?.text),
    );
    this.revision = policy === undefined ? null : (policy.record?.revision ?? revisionOf(policy.text));
    this.floorRevision = floor && revisionOf(floor.text);
    this.record = policy?.record;
    this.readsWords = withEngine(() => this.memo.handle.load().readsWords());
  }

  /** `null` if the engine fails. The verdict stands, and its event still has the index and the revision. */
  rule(index: number | null): Rule | null {
    if (index === null) return null;
    try {
      if (!this.#rules.has(index))
        this.#rules.set(
          index,
          deepFreeze(JSON.parse(withEngine(() => this.memo.handle.load().rule(index))) as Rule),
        );
    } catch {
      return null;
    }
    return this.#rules.get(index) ?? null;
  }
}

/** A policy or a floor as its source gave it. */
interface Loaded {
  readonly text: string;
  readonly record?: StoredRecord;
  /** A copy of the object that the host gave, to notice changes made in place. */
  readonly copy?: JsonValue;
  /** That object itself, if nothing in it can change. */
  readonly frozen?: unknown;
}

interface Cached {
  policy: Loaded;
  readonly floorText: string | undefined;
  /** A text that is not valid stays so, and is not compiled again at every decision. */
  readonly outcome: PolicyInForce | PolicyError | InputError;
}

const CACHED_CHARACTERS = 128 << 20;

/** Reads each installation's policy and the floor afresh, and compiles them only when one has changed. */
export class Policies {
  readonly #settings: Settings;
  /** Decides while a policy cannot be read. */
  readonly unavailable: PolicyInForce;
  /** The same, when that is because the store did not answer in time. */
  readonly unanswered: PolicyInForce;
  readonly #cache: SizedCache<Cached>;
  /** Each policy takes at least this much of the cache's room, which bounds their number. */
  readonly #share: number;
  #floor: Loaded | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.unavailable = new PolicyInForce(settings.builtins);
    this.unanswered = new PolicyInForce(settings.builtins);
    this.#share = Math.ceil(CACHED_CHARACTERS / settings.maxCachedPolicies);
    this.#cache = new SizedCache(this.#share * settings.maxCachedPolicies, ({ outcome }) => {
      if (outcome instanceof PolicyInForce) outcome.memo.handle.release();
    });
  }

  /**
   * Never rejects. A failure gives the stand-in that blocks, and never an earlier policy.
   * @param record Spares the read from the store, for a caller whose commit checks that it is current.
   */
  async read(installation: string, record?: StoredRecord): Promise<PolicyInForce> {
    const { loadPolicy, loadFloor, store, timeoutMs, report } = this.#settings;
    let isReadingStore = false;
    try {
      const floor =
        loadFloor &&
        (this.#floor = load(await within(timeoutMs, "Reading the floor", loadFloor()), this.#floor, "floor"));
      let policy: Loaded;
      if (loadPolicy) {
        const source = await within(timeoutMs, "Reading the policy", loadPolicy(installation));
        policy = load(source, this.#cache.get(installation)?.policy, "policy");
      } else {
        const known = this.#cache.get(installation)?.policy.record;
        isReadingStore = true;
        record ??= await within(timeoutMs, "Reading the policy", store.read(installation, POLICY_KEY, known));
        if (record === undefined)
          throw new Error(`The installation ${JSON.stringify(installation)} has no policy yet.`);
        policy = { text: record.text, record };
      }
      const { outcome } = this.#compiled(installation, policy, floor);
      if (outcome instanceof PolicyInForce) return outcome;
      throw outcome;
    } catch (error) {
      report(error);
      return isReadingStore && error instanceof Overdue ? this.unanswered : this.unavailable;
    }
  }

  #compiled(installation: string, policy: Loaded, floor: Loaded | undefined): Cached {
    const cached = this.#cache.get(installation);
    if (
      cached?.policy.text === policy.text &&
      cached.policy.record?.revision === policy.record?.revision &&
      cached.floorText === floor?.text
    ) {
      cached.policy = policy;
      return cached;
    }
    let outcome: Cached["outcome"];
    try {
      outcome = new PolicyInForce(this.#settings.builtins, policy, floor);
    } catch (error) {
      if (!(error instanceof PolicyError || error instanceof InputError)) throw error;
      outcome = error;
    }
    const compiled = { policy, floorText: floor?.text, outcome };
    const characters = policy.text.length + (floor?.text.length ?? 0);
    this.#cache.set(installation, compiled, Math.max(this.#share, characters));
    return compiled;
  }
}

/** Gives `earlier` again if the source is unchanged, so that texts then compare by address. */
function load(source: unknown, earlier: Loaded | undefined, what: "policy" | "floor"): Loaded {
  try {
    if (!isPlainObject(source)) {
      const text = earlier !== undefined && source === earlier.text ? earlier.text : policyText(source);
      return earlier?.text === text ? earlier : { text };
    }
    if (earlier?.copy !== undefined && (earlier.frozen === source || sameData(source, earlier.copy)))
      return earlier;
    const copy = copyPolicyData(source);
    return { text: JSON.stringify(copy), copy, frozen: isImmutable(source) ? source : undefined };
  } catch (error) {
    if (what === "policy" || !(error instanceof PolicyError)) throw error;
    throw new InputError(error.issues.map((issue) => ({ ...issue, path: `/floor${issue.path}` })));
  }
}

function isImmutable(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return true;
  if (!Object.isFrozen(value)) return false;
  return Object.values(Object.getOwnPropertyDescriptors(value)).every(
    (field) => "value" in field && isImmutable(field.value),
  );
}
