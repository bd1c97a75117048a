// Data that a page fetches for itself.
import { CircleAlert, LoaderCircle } from "lucide-react";
import { useCallback, useEffect, useRef, useState } from "react";
import { Button } from "../../ui/controls.js";
import { messageOf } from "../../ui/format.js";
import { Empty } from "../../ui/surfaces.js";

export interface Remote<T> {
  readonly value?: T | undefined;
  readonly failure?: string | undefined;
  reload(): void;
}

/** `load` must keep its identity. A failed reload keeps the last value. */
export function useRemote<T>(load: () => Promise<T>, everyMs?: number): Remote<T> {
  const [state, setState] = useState<Omit<Remote<T>, "reload">>({});
  const latest = useRef(0);
  const reload = useCallback(() => {
    const turn = ++latest.current;
    load().then(
      (value) => turn === latest.current && setState({ value }),
      (error) => turn === latest.current && setState(({ value }) => ({ value, failure: messageOf(error) })),
    );
  }, [load]);
  useEffect(() => {
    reload();
    if (everyMs === undefined) return undefined;
    const timer = setInterval(() => document.hidden || reload(), everyMs);
    return () => clearInterval(timer);
  }, [everyMs, reload]);
  return { ...state, reload };
}

/** Stands in for data that has not arrived. */
export function Waiting({ what, failure, reload }: { what: string } & Remote<unknown>) {
  if (failure === undefined) {
    return (
      <output className="empty muted">
        <LoaderCircle className="spin" aria-hidden />
        Loading {what}. If this takes long, check your connection.
      </output>
    );
  }
  return (
    <Empty
      icon={CircleAlert}
      title={`Could not load ${what}`}
      actions={<Button onClick={reload}>Try again</Button>}
    >
      {failure}
    </Empty>
  );
}
