/** Opens a policy file or a database. It loads only that store, since tests start many short-lived processes. */
export async function storeAt(place) {
  return place.startsWith("postgres:")
    ? (await import("toolrank/postgres")).postgresStore(place)
    : (await import("toolrank/files")).fileStore(place);
}
