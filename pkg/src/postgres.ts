export type { PostgresClient, PostgresPool } from "./stores/postgres/connection.js";
export { type PostgresOptions, type PostgresStore, postgresStore } from "./stores/postgres/store.js";
