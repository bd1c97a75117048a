// Sends the notices that `src/call/ledger.rs` writes with each change to an approval.
//
// A notice's key starts with the time at which it is due. Before each attempt, a sender moves it to the
// time of the next one. That one commit keeps other senders away, schedules the retry in case this one
// dies, and takes a notice that keeps failing out of the way of the others.
import type { Approval } from "../../generated/types.js";
import { within } from "../core/deadline.js";
import { DAY_MS } from "../core/moment.js";
import { messageOf } from "../core/errors.js";
import { newId } from "../core/id.js";
import { type Expectation, HOST, type Write } from "../store/store.js";
import { parseStored } from "../store/stored.js";
import { resultOf, update } from "../store/transaction.js";
import type { PendingApproval } from "./approvals.js";
import type { Settings } from "./options.js";
import { linkInConsole, type WebhookOptions } from "./webhook-options.js";
import { type Notice, post, REQUEST_TIMEOUT_MS } from "./webhook-request.js";

/** The time that it is due, the attempts so far, and the name that it was written with, which starts with its time. */
const NOTICE_KEY = /^notice\/(?:\d+-attempt-(\d+)-)?((\d+)-.*)$/;
const SINCE_KEY = "webhook-since";
const POLL_MS = 1_000;
const PAGE = 100;
const AT_ONCE = 16;
const FIRST_RETRY_MS = 5_000;
const LONGEST_RETRY_MS = 3_600_000;
/** As `NOTICE_MS` in `src/call/ledger.rs`. */
const KEPT_MS = 3 * DAY_MS;
/** How far back a store's very first sender looks, for processes that started before it. */
const LOOK_BACK_MS = 300_000;
const FLUSH_MS = 30_000;

type WithArguments = (installation: string, approval: Approval) => Promise<PendingApproval | undefined>;

function keyAt(time: number): string {
  return `notice/${String(Math.ceil(time)).padStart(15, "0")}`;
}

export class WebhookSender {
  readonly #settings: Settings;
  readonly #webhook: WebhookOptions;
  readonly #withArguments: WithArguments;
  /** The attempts that are under way, by their notices' keys. None rejects. */
  readonly #attempts = new Map<string, Promise<void>>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #since: number | undefined;
  #stopped = false;
  #scans = 0;
  #isWanted = false;
  #storeIsDown = false;

  constructor(settings: Settings, webhook: WebhookOptions, withArguments: WithArguments) {
    this.#settings = settings;
    this.#webhook = webhook;
    this.#withArguments = withArguments;
    try {
      this.#scanIn(0);
    } catch {
      // Cloudflare Workers allow no timer outside a request. There, the first approval or flush starts it.
    }
  }

  /** This process has just stored a notice. */
  wake(): void {
    if (this.#scans > 0) this.#isWanted = true;
    else void this.#scan();
  }

  /** Makes one attempt at each notice that is due. Never rejects. */
  async flush(): Promise<void> {
    const sending = this.#scan().then(() => Promise.all(this.#attempts.values()));
    await Promise.resolve(within(FLUSH_MS, "Sending webhooks", sending)).catch(this.#settings.report);
  }

  /** Starts no further attempt, and waits for those that are under way. */
  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#timer);
    await Promise.all(this.#attempts.values());
  }

  #scanIn(milliseconds: number): void {
    clearTimeout(this.#timer);
    if (this.#stopped) return;
    this.#timer = setTimeout(() => this.wake(), milliseconds);
    (this.#timer as { unref?(): void }).unref?.();
  }

  async #scan(): Promise<void> {
    if (this.#stopped) return;
    this.#scans++;
    this.#isWanted = false;
    try {
      await this.#startDue();
      this.#storeIsDown = false;
    } catch (error) {
      if (!this.#storeIsDown && !this.#stopped) this.#settings.report(error);
      this.#storeIsDown = true;
    }
    this.#scans--;
    this.#scanIn(this.#isWanted ? 0 : POLL_MS);
  }

  async #startDue(): Promise<void> {
    const { store, timeoutMs } = this.#settings;
    const now = Date.now();
    // Every process writes notices, so a store holds days of them when webhooks are first switched on.
    this.#since ??= await within(
      timeoutMs,
      "Starting to send webhooks",
      update(store, HOST, SINCE_KEY, (stored) => {
        const text = stored ?? JSON.stringify({ version: 1, since: now - LOOK_BACK_MS });
        return { text, result: parseStored<{ version: 1; since: number }>(SINCE_KEY, text).since };
      }),
    );
    const tooLate = keyAt(now + 1);
    for (let after: string | undefined = keyAt(this.#since); after !== undefined && !this.#stopped;) {
      const listing = store.keys(HOST, "notice", { after, limit: PAGE, liveAt: now });
      const due: string[] = (await within(timeoutMs, "Listing notices", listing)).filter(
        (key) => key < tooLate,
      );
      for (const key of due) {
        while (this.#attempts.size >= AT_ONCE) await Promise.race(this.#attempts.values());
        if (this.#stopped || this.#attempts.has(key)) continue;
        const attempt = this.#attempt(key).catch(this.#settings.report);
        this.#attempts.set(
          key,
          attempt.finally(() => this.#attempts.delete(key)),
        );
      }
      after = due[PAGE - 1];
    }
  }

  async #attempt(key: string): Promise<void> {
    const { store, timeoutMs } = this.#settings;
    const record = await within(timeoutMs, "Reading a notice", store.read(HOST, key));
    const [, earlier = "0", name, time] = NOTICE_KEY.exec(key) ?? [];
    if (record === undefined || name === undefined) return;
    const [attempts, happenedAt] = [Number(earlier), Number(time)];
    const pause = Math.min(FIRST_RETRY_MS * 2 ** attempts, LONGEST_RETRY_MS) * (1 + Math.random() / 4);
    const [retryAt, expiresAt] = [Date.now() + REQUEST_TIMEOUT_MS + pause, happenedAt + KEPT_MS];
    const moved = `${keyAt(retryAt)}-attempt-${attempts + 1}-${name}`;
    const move = [{ key }, { key: moved, text: record.text, expiresAt }];
    if (!(await this.#commit(move, [{ key, revision: record.revision }]))) return;

    const id = `msg_${name}`;
    try {
      await this.#send(id, happenedAt, parseStored<{ version: 1; value: Notice }>(key, record.text).value);
    } catch (cause) {
      const next = retryAt < expiresAt ? "It will be sent again." : "That was its last attempt.";
      throw new Error(`The webhook ${id} was not delivered. ${messageOf(cause)} ${next}`, { cause });
    }
    await this.#commit([{ key: moved }]);
  }

  async #send(id: string, happenedAt: number, { installation, kind, approval }: Notice): Promise<void> {
    const { link, includeArguments } = this.#webhook;
    const isDetailed = includeArguments === true && kind === "opened";
    const data = {
      installation,
      // The arguments are removed with the answer, which may have come already.
      approval: isDetailed
        ? ((await this.#withArguments(installation, approval)) ?? { ...approval, argsOmitted: true as const })
        : approval,
      link:
        typeof link === "string"
          ? linkInConsole(link, approval.id)
          : await within(this.#settings.timeoutMs, "The link", link?.(installation, approval.id)),
    };
    await post(this.#webhook, id, {
      type: `approval.${kind}`,
      timestamp: new Date(happenedAt).toJSON(),
      data,
    });
  }

  async #commit(writes: Write[], expected: Expectation[] = []): Promise<boolean> {
    const { store, timeoutMs } = this.#settings;
    return resultOf(
      store.commit({ installation: HOST, id: newId(), expected, writes }, timeoutMs),
      timeoutMs,
    );
  }
}
