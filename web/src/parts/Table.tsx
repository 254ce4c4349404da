import { ArrowDown, ArrowUp } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { navigate } from "../lib/router";

export interface Column<T> {
  label: string;
  /** Classes that set the column's width and alignment: main, text, state, number (narrow, wide), share, pick or act. */
  layout: string;
  sort?: string;
  cell(item: T): ComponentChildren;
}

export interface Order {
  by: string;
  ascending: boolean;
  onSort(by: string): void;
}

interface Props<T> {
  label: string;
  columns: Column<T>[];
  items: T[];
  keyOf(item: T): string;
  /** Where a click anywhere in the row leads. One of its cells must hold the same link, for the keyboard. */
  href?(item: T): string;
  order?: Order;
  dense?: boolean;
}

/** A table for a `.sheet`. Where that is narrow, each row becomes a card of labelled values. */
export function Table<T>({ label, columns, items, keyOf, href, order, dense }: Props<T>) {
  function open(event: MouseEvent, item: T) {
    if (href && !(event.target as Element).closest("a, button, label") && getSelection()?.isCollapsed !== false)
      navigate(href(item));
  }
  return (
    <table class={dense ? "list dense" : "list"} aria-label={label}>
      <thead>
        <tr>
          {columns.map((column) => (
            <Heading key={column.label + column.layout} column={column} order={order} />
          ))}
        </tr>
      </thead>
      <tbody>
        {items.map((item) => (
          <tr key={keyOf(item)} class={href && "link"} onClick={(event) => open(event, item)}>
            {columns.map(({ label, layout, cell }) => (
              <td key={label + layout} class={layout} data-label={label}>
                {cell(item)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Heading<T>({ column: { label, layout, sort }, order }: { column: Column<T>; order: Order | undefined }) {
  if (!sort || !order) return <th class={layout}>{label}</th>;
  const chosen = sort === order.by;
  return (
    <th class={layout} aria-sort={chosen ? (order.ascending ? "ascending" : "descending") : undefined}>
      <button type="button" onClick={() => order.onSort(sort)}>
        {label}
        {chosen && (order.ascending ? <ArrowUp /> : <ArrowDown />)}
      </button>
    </th>
  );
}
