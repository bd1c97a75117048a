import { postgresStore } from "toolrank/postgres";
import { startPostgres } from "../support/postgres.js";

/** An empty PostgreSQL database that lasts as long as the site, and a store on it. */
export async function startDatabase(site) {
  const database = await startPostgres();
  site.onEnd(() => database.close());
  const url = await database.createDatabase();
  const store = postgresStore(url);
  site.onEnd(() => store.close());
  return { url, store };
}
