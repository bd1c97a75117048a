import type { Command } from "commander";
import { checkName } from "../core/tool.js";
import { createGuard } from "../guard/create.js";
import type { Guard } from "../guard/guard.js";
import { DEFAULT_INSTALLATION, POLICY_KEY, type Store } from "../store/store.js";
import { Failure, reportFailure } from "./failure.js";

/** Longer than for a call, since a command may be the first to open the store after an upgrade. */
const COMMAND_TIMEOUT_MS = 30_000;

/** What `addStoreOptions` reads. */
export interface StoreOptions {
  readonly policy?: string | undefined;
  readonly state?: string | undefined;
  readonly database?: string | undefined;
  readonly installation?: string | undefined;
}

export interface OpenedStore {
  readonly store: Store;
  readonly installation: string;
  /** The file that holds this installation's policy, if people edit it by hand. */
  readonly policyFile: string | undefined;
  close(): Promise<void>;
}

export function addStoreOptions(command: Command): Command {
  return command
    .option("--policy <file>", "the policy file; other state is kept in FILE.state beside it")
    .option("--state <folder>", "another place for that state, such as when the policy's folder is read-only")
    .option("--database <url>", "a postgres:// URL, in place of --policy (or set TOOLRANK_DATABASE_URL)")
    .option("--installation <id>", "the installation within the store", DEFAULT_INSTALLATION);
}

/** Nothing is read yet, so a missing policy or a database that is down shows at first use. */
export async function openStore(options: StoreOptions): Promise<OpenedStore> {
  const installation = checkName("An installation", options.installation ?? DEFAULT_INSTALLATION);
  if (options.policy !== undefined) {
    if (options.database !== undefined) throw new Failure("Give --policy or --database, and not both.");
    const { fileStore } = await import("../store/files/store.js");
    const policyFile = installation === DEFAULT_INSTALLATION ? options.policy : undefined;
    const store = fileStore(options.policy, { state: options.state });
    return { store, installation, policyFile, close: () => store.close() };
  }
  if (options.state !== undefined) throw new Failure("--state goes with --policy FILE.");
  // The environment keeps a password out of the list of processes.
  const url = options.database ?? process.env.TOOLRANK_DATABASE_URL;
  if (!url) throw new Failure("Give --policy FILE, or --database URL.");
  const { postgresStore } = await import("../store/postgres/store.js");
  const store = postgresStore(url);
  return { store, installation, policyFile: undefined, close: () => store.close() };
}

/** Runs a command on the guard of a store that has a policy. */
export async function withGuard(options: StoreOptions, work: (guard: Guard) => Promise<void>): Promise<void> {
  const { store, installation, policyFile, close } = await openStore(options);
  const guard = createGuard({ store, installation, onError: reportFailure, timeoutMs: COMMAND_TIMEOUT_MS });
  try {
    // A mistyped path must not read as "nothing waits", or as "nothing happened".
    if ((await store.read(installation, POLICY_KEY).catch(() => "unreadable")) === undefined) {
      if (policyFile !== undefined || !(await store.installations()).includes(installation))
        throw new Failure(`${policyFile ?? `installation ${installation}`}: There is no such policy.`);
    }
    await work(guard);
  } finally {
    await guard.flush();
    await close();
  }
}
