import { PolicyError } from "../errors.js";
import { CompiledPolicy, type Policy } from "../policy.js";
import { policyText } from "../source.js";
import { POLICY_KEY, type StoredRecord } from "../stores/store.js";
import { UndecodablePolicy } from "../stores/undecodable.js";
import { type Home, shortDigest } from "./stored.js";

/** The policy that the store holds, valid or not. */
export interface Stored extends StoredRecord {
  readonly digest: string;
  readonly policy: Policy | PolicyError;
  /** Whether the text lost bytes that were not UTF-8. */
  readonly lossy: boolean;
}

/** Reads one installation's policy afresh, and compiles each text once. */
export class StoredPolicy {
  readonly #home: Home;
  readonly #builtins: string;
  #last: { record: StoredRecord; stored: Stored } | undefined;
  #written: Policy | undefined;

  constructor(home: Home, builtins: string) {
    this.#home = home;
    this.#builtins = builtins;
  }

  async read(): Promise<Stored | undefined> {
    const last = this.#last;
    let record: StoredRecord | undefined;
    try {
      record = await this.#home.store.read(this.#home.installation, POLICY_KEY, last?.record);
    } catch (error) {
      if (!(error instanceof UndecodablePolicy)) throw error;
      return { ...error.record, digest: shortDigest(error.record.text), policy: error, lossy: true };
    }
    if (record === undefined) return undefined;
    const { revision, text } = record;
    const stored =
      last?.record.text === text
        ? { ...last.stored, revision }
        : { revision, text, digest: shortDigest(text), policy: this.tryCompile(text), lossy: false };
    this.#last = { record, stored };
    return stored;
  }

  write(policy: Policy, expected: string | undefined): Promise<boolean> {
    this.#written = policy;
    return this.#home.store.write(this.#home.installation, POLICY_KEY, policy.text, expected);
  }

  compile(source: unknown): Policy {
    return new CompiledPolicy(policyText(source), this.#builtins);
  }

  tryCompile(text: string): Policy | PolicyError {
    try {
      return this.#written?.text === text ? this.#written : this.compile(text);
    } catch (error) {
      if (error instanceof PolicyError) return error;
      throw error;
    }
  }
}
