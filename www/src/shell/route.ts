// Routes live in the fragment, so any static host serves them. Ids go in the query, where any text is safe.
import { useMemo, useSyncExternalStore } from "react";

export type Query = Record<string, string | number | readonly string[] | undefined>;

export function href(path: string, query: Query = {}): string {
  const search = new URLSearchParams();
  for (const [key, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) search.append(key, String(value));
  }
  return `#/${path}${search.size > 0 ? `?${search}` : ""}`;
}

export function navigate(to: string, options?: { replace: boolean }): void {
  history[options?.replace ? "replaceState" : "pushState"](null, "", to);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

function subscribe(notify: () => void): () => void {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

export function useRoute(): { path: string; query: URLSearchParams } {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => {
    const [, path, search] = /^#\/([^?]*)\??(.*)$/.exec(hash) ?? [];
    return { path: path || "connectors", query: new URLSearchParams(search) };
  }, [hash]);
}
