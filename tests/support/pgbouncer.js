import { spawn } from "node:child_process";
import { chmodSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { skipWithout } from "../../scripts/programs.js";
import { onPath } from "../../scripts/shell.js";
import { freePort, runSql, unprivileged } from "./postgres.js";
import { scratch } from "./scratch.js";
import { until } from "./until.js";

const program = onPath("pgbouncer") ?? ["/usr/sbin/pgbouncer"].find(existsSync);

export const withoutPgBouncer = () =>
  skipWithout(program, "Install PgBouncer (Debian: apt install pgbouncer).");

/** Pools by transaction, with its default settings, in front of a database. Gives the URL that leads through it. */
export async function startPgBouncer(t, url) {
  const { hostname, port, username, password } = new URL(url);
  const [folder, ownPort] = [scratch(), await freePort()];
  chmodSync(folder, 0o755);
  writeFileSync(join(folder, "users"), `"${username}" "${password}"\n`);
  const settings = [
    ["[databases]", `* = host=${hostname} port=${port}`],
    ["[pgbouncer]", "listen_addr = 127.0.0.1", `listen_port = ${ownPort}`, "unix_socket_dir ="],
    ["pool_mode = transaction", "auth_type = plain", "auth_file = users"],
  ];
  writeFileSync(join(folder, "pgbouncer.ini"), `${settings.flat().join("\n")}\n`);
  const child = spawn(program, ["pgbouncer.ini"], { ...unprivileged(), cwd: folder, stdio: "ignore" });
  t.after(() => child.kill("SIGKILL"));
  const pooled = url.replace(`:${port}/`, `:${ownPort}/`);
  await until(() => runSql(pooled, "SELECT").catch(() => false));
  return pooled;
}
