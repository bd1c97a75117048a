import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { bearerToken } from "../admin/authenticate.js";
import { type Admin, createAdmin } from "../admin/create.js";
import { type Installation, openInstallation } from "../manage/installation.js";
import { Failure } from "./failure.js";
import { messageOf } from "../core/errors.js";
import { DAY_MS } from "../core/moment.js";
import { failureIn, readBuiltinsFile, readFloorFile, readPlaybooksFile, systemMessage } from "./input.js";
import { hostnameOf, site } from "./serve-site.js";
import type { ServeOptions } from "./serve.js";
import { SourceFile } from "./source-file.js";
import { openStore } from "./store.js";
import { readCatalogOption } from "./subject.js";
import { print, warn } from "./terminal.js";
import { readWebhook } from "./webhook-options.js";
import { printable } from "../core/printable.js";

/** How often to look for a hand edit, so that each gets its own entry in the history. */
const WATCH_MS = 2_000;
const GRACE_MS = 5_000;
const REMOTE_TOKEN_CHARACTERS = 16;

function report(error: unknown): void {
  warn(`toolrank: ${printable(messageOf(error))}`);
}

/** Runs until the process is told to end. */
export async function serve(options: ServeOptions): Promise<void> {
  const given = process.env.TOOLRANK_TOKEN?.trim() || undefined;
  const token = given ?? randomBytes(24).toString("base64url");
  const isLoopback = /^(?:localhost|::1|127\.\d+\.\d+\.\d+)$/.test(options.host);
  if ((!isLoopback || options.origin) && token.length < REMOTE_TOKEN_CHARACTERS)
    throw new Failure(
      `Others can reach this server, so TOOLRANK_TOKEN needs ${REMOTE_TOKEN_CHARACTERS} characters or more.`,
    );

  const webhook = readWebhook(options);
  const builtins = await readBuiltinsFile(options.builtins);
  const loadFloor = async (): Promise<string> =>
    (await readFloorFile(options.floor, builtins))?.source.text ?? "";
  if (options.floor === "-") throw new Failure("--floor needs a file, since it is read again at each use.");
  await loadFloor();
  const playbooks = await readPlaybooksFile(options.playbooks);
  const saved = await readCatalogOption(options);
  const { store, installation: id, policyFile, close } = await openStore(options);
  try {
    const shared = {
      store,
      builtins,
      playbooks,
      loadFloor: options.floor === undefined ? undefined : loadFloor,
      onError: report,
      mcpCatalogUnseenDays: options.catalogUnseenDays,
    };
    const admin = createAdmin({
      ...shared,
      webhook,
      authenticate: bearerToken(token, { id: options.user, roles: options.role, installation: id }),
    });
    const installation = openInstallation({ ...shared, installation: id });
    await checkPolicy(installation, policyFile ?? `installation ${id}`);
    await installation.history({ limit: 0 }).catch(report);
    if (saved !== undefined) await installation.observe(saved.tools);

    const server = await listen(admin, options);
    const { address, port } = server.address() as AddressInfo;
    const url = `http://${["0.0.0.0", "::"].includes(address) ? "localhost" : hostnameOf(address)}:${port}`;
    print(`Admin API: ${url}/api`);
    // A token from the environment is kept out of logs.
    print(`Console:   ${url}/${given === undefined ? `#token=${token}` : "  (sign in with TOOLRANK_TOKEN)"}`);
    if (!isLoopback) warn("This is plain HTTP on a public address. Put it behind a proxy that adds TLS.");

    // Other installations in the store may have other servers, with other settings.
    const cleanUp = (): Promise<unknown> => admin.cleanUp({ installation: id });
    const chores = [
      repeat(DAY_MS, cleanUp),
      policyFile && repeat(WATCH_MS, () => installation.history({ limit: 0 })),
    ];
    await new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
    setTimeout(() => server.closeAllConnections(), GRACE_MS).unref();
    await Promise.all([once(server.close(), "close"), ...chores.map((stop) => stop && stop())]);
    await admin.close();
  } finally {
    await close();
  }
}

/** A policy that is missing or not valid can be repaired through the API, so it stops nothing. */
async function checkPolicy(installation: Installation, name: string): Promise<void> {
  const { text, issues } = await installation.policy().catch((cause: unknown) => {
    throw new Failure(`${name}: Cannot read the policy: ${systemMessage(cause)}`, { cause });
  });
  if (text === null) return warn(printable(`${name}: There is no policy yet. Saving one creates it.`));
  if (issues.length === 0) return;
  for (const line of failureIn(new SourceFile(name, text), issues).lines) warn(printable(line));
  warn("Every external tool is blocked until the policy is repaired or rolled back.");
}

async function listen(admin: Admin, { host, port, origin = [] }: ServeOptions): Promise<Server> {
  const server = createServer(getRequestListener(site(admin, host, origin).fetch));
  await once(server.listen(port, host), "listening").catch((cause: unknown) => {
    throw new Failure(
      `Cannot listen on ${host}, port ${port}: ${systemMessage(cause)}. Choose another --port or --host.`,
      { cause },
    );
  });
  return server;
}

/** Does the work now, and again after each pause. Gives what stops it. A lasting failure is told once. */
function repeat(pauseMs: number, work: () => Promise<unknown>): () => Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  let told: string | undefined;
  let running = run();
  async function run(): Promise<void> {
    const fault = await work().then(() => undefined, messageOf);
    if (fault !== undefined && fault !== told) report(fault);
    told = fault;
    timer = setTimeout(() => (running = run()), pauseMs);
  }
  return async () => {
    await running;
    clearTimeout(timer);
  };
}
