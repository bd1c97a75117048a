// Long lists render only what is in view.
import { useVirtualizer, useWindowVirtualizer } from "@tanstack/react-virtual";
import { memo, type ReactNode, useCallback, useEffect, useLayoutEffect, useRef, useState } from "react";

interface TableProps<T> {
  label: string;
  /** Names the class that sets the columns. */
  className: string;
  head: ReactNode;
  items: readonly T[];
  rowHeight: number;
  keyOf: (item: T) => string | number;
  isCurrent?: (item: T) => boolean;
  /** The index of a row to bring into view. */
  reveal?: number | undefined;
  children: (item: T) => ReactNode;
}

/** Scrolling renders only the rows that enter. */
const Cells = memo(({ item, render }: { item: unknown; render: (item: unknown) => ReactNode }) =>
  render(item),
);

/** A table that scrolls with the page. */
export function Table<T>(props: TableProps<T>) {
  const { items, keyOf, reveal, rowHeight } = props;
  const body = useRef<HTMLTableSectionElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    // What lies above the table can grow, and the page's height then changes too.
    const measure = () => setTop(Math.round((body.current?.getBoundingClientRect().top ?? 0) + scrollY));
    const observer = new ResizeObserver(measure);
    observer.observe(body.current?.closest(".page") ?? document.body);
    measure();
    return () => observer.disconnect();
  }, []);
  const rows = useWindowVirtualizer({
    count: items.length,
    estimateSize: useCallback(() => rowHeight, [rowHeight]),
    scrollMargin: top,
    overscan: 4,
    useFlushSync: false,
  });
  useEffect(() => {
    if (reveal !== undefined && reveal >= 0 && top > 0) rows.scrollToIndex(reveal, { align: "center" });
  }, [reveal, rows, top]);

  return (
    <table className={`table ${props.className}`} aria-label={props.label} aria-rowcount={items.length + 1}>
      <thead>
        <tr aria-rowindex={1}>{props.head}</tr>
      </thead>
      <tbody ref={body} style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index, start }) => {
          const item = items[index] as T;
          return (
            <tr
              key={keyOf(item)}
              ref={rows.measureElement}
              data-index={index}
              data-current={props.isCurrent?.(item) || undefined}
              aria-rowindex={index + 2}
              style={{ transform: `translateY(${start - top}px)` }}
            >
              <Cells item={item} render={props.children as (item: unknown) => ReactNode} />
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

/** A list in a box of its own that scrolls, for dialogs. */
export function ScrollList<T>(props: {
  label: string;
  items: readonly T[];
  children: (item: T) => ReactNode;
}) {
  const box = useRef<HTMLElement>(null);
  const rows = useVirtualizer({
    count: props.items.length,
    getScrollElement: () => box.current,
    estimateSize: () => 35,
    overscan: 12,
    useFlushSync: false,
  });
  return (
    <section ref={box} className="scroll-list" tabIndex={0} aria-label={props.label}>
      <ul style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index, start }) => (
          <li
            key={index}
            ref={rows.measureElement}
            data-index={index}
            aria-setsize={props.items.length}
            aria-posinset={index + 1}
            style={{ transform: `translateY(${start}px)` }}
          >
            {props.children(props.items[index] as T)}
          </li>
        ))}
      </ul>
    </section>
  );
}
