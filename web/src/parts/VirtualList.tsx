import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

interface Props<T> {
  label: string;
  role: "tree" | "list";
  /** Stays at the top, as wide as the rows whatever the scroll bar takes. */
  head: ComponentChildren;
  rows: T[];
  /** The key of a row to bring into view, once, as soon as it exists. */
  reveal?: string;
  onKeyDown?(event: KeyboardEvent): void;
  children(row: T): ComponentChildren;
}

const overscan = 300;

/** The index of the row that covers `y`. */
function rowAt(tops: Float64Array, y: number): number {
  let low = 0;
  for (let high = tops.length - 2; low < high; ) {
    const middle = (low + high + 1) >> 1;
    if ((tops[middle] ?? 0) <= y) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Draws only the rows in view. When rows come or go above them, those stay where they are. */
export function VirtualList<T extends { key: string; height: number }>({
  label,
  role,
  head,
  rows,
  reveal,
  onKeyDown,
  children,
}: Props<T>) {
  const scroller = useRef<HTMLDivElement>(null);
  const [view, setView] = useState({ top: 0, height: innerHeight });
  const tops = useMemo(() => {
    const tops = new Float64Array(rows.length + 1);
    rows.forEach((row, i) => {
      tops[i + 1] = (tops[i] ?? 0) + row.height;
    });
    return tops;
  }, [rows]);
  const measure = useRef(() => {
    if (scroller.current) setView({ top: scroller.current.scrollTop, height: scroller.current.clientHeight });
  }).current;
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, [measure]);

  const before = useRef({ rows, tops });
  const revealed = useRef<string | undefined>(undefined);
  // Read before the list changes height, which can clamp it.
  const scrolled = useRef(0);
  scrolled.current = scroller.current?.scrollTop ?? 0;
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const old = before.current;
    before.current = { rows, tops };
    if (old.rows !== rows && scrolled.current > 0) {
      const anchor = rowAt(old.tops, scrolled.current);
      const now = rows.findIndex((row) => row.key === old.rows[anchor]?.key);
      const shift = now < 0 ? 0 : (tops[now] ?? 0) - (old.tops[anchor] ?? 0);
      if (shift !== 0) element.scrollTop = scrolled.current + shift;
    }
    const target = reveal === revealed.current ? -1 : rows.findIndex((row) => row.key === reveal);
    if (target >= 0 || !reveal) revealed.current = reveal;
    if (target >= 0) {
      const [top = 0, bottom = 0] = tops.subarray(target);
      const room = element.clientHeight - (element.firstElementChild?.clientHeight ?? 0);
      const nearest = Math.min(top, Math.max(element.scrollTop, bottom - room));
      // A step away scrolls a little; a jump puts the row among its neighbours.
      element.scrollTop = Math.abs(nearest - element.scrollTop) > 120 ? top - room / 3 : nearest;
    }
    measure();
  }, [rows, tops, reveal, measure]);

  const first = rowAt(tops, view.top - overscan);
  const last = rowAt(tops, view.top + view.height + overscan);
  return (
    <div ref={scroller} class="virtual" onScroll={measure}>
      <header>{head}</header>
      <div {...{ role, "aria-label": label, tabIndex: 0, onKeyDown }} style={{ height: `${tops[rows.length]}px` }}>
        {rows.slice(first, last + 1).map((row, i) => (
          <div key={row.key} class="slot" role="none" style={{ top: `${tops[first + i]}px`, height: `${row.height}px` }}>
            {children(row)}
          </div>
        ))}
      </div>
    </div>
  );
}
