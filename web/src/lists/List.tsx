import { ChevronLeft, ChevronRight } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { getPage, withQuery } from "../lib/api";
import { count, words } from "../lib/format";
import { useKeys } from "../lib/live";
import { query, setQuery } from "../lib/router";
import { Empty, Notice } from "../parts/basics";
import { type Column, Table } from "../parts/Table";
import { Filters, filterParams, isFiltered } from "./Filters";
import { useRangeLoad } from "./TimeRange";
import { Welcome } from "./Welcome";

const pageSize = 50;

/** Lets j and k move the focus among the page's `a.row-link` elements. */
export function useRowKeys(): void {
  function move(by: number) {
    const links = [...document.querySelectorAll<HTMLElement>("a.row-link")];
    links[Math.max(0, links.indexOf(document.activeElement as HTMLElement) + by)]?.focus();
  }
  useKeys({ j: () => move(1), k: () => move(-1) });
}

interface Props<T> {
  what: "sessions" | "runs";
  heading: ComponentChildren;
  columns: Column<T>[];
  href(item: T): string;
}

/** A live table whose filters, order and page are in the URL. */
export function List<T extends { ref: string }>({ what, heading, columns, href }: Props<T>) {
  const { sort = "recent", order, page } = query();
  const pageNumber = Math.max(1, Math.floor(Number(page)) || 1);
  const offset = (pageNumber - 1) * pageSize;
  const url = withQuery(`/api/${what}`, { ...filterParams(), sort, order, limit: pageSize, offset });
  const { data, error, stale, fault } = useRangeLoad(url, getPage<T>);
  useRowKeys();

  if (data?.items.length === 0 && !stale && !isFiltered() && offset === 0) return <Welcome />;
  const sortBy = (key: string) => setQuery({ sort: key, order: key === sort && !order ? "asc" : "", page: "" });
  return (
    <div class="page">
      <header class="page-head">{heading}</header>
      <Filters />
      <Notice tone="bad">{fault ?? error}</Notice>
      {data && (
        <div class="sheet" aria-busy={stale}>
          <Table
            label={words(what)}
            columns={columns}
            items={data.items}
            keyOf={({ ref }) => ref}
            href={href}
            order={{ by: sort, ascending: order === "asc", onSort: sortBy }}
          />
          {data.items.length === 0 && <Empty title={`No ${what} match`}>Try a wider time range or fewer filters.</Empty>}
        </div>
      )}
      {data && (data.next || offset > 0) && (
        <footer class="pager">
          <span class="muted">{data.items.length > 0 && `${count(offset + 1)}–${count(offset + data.items.length)}`}</span>
          <button type="button" disabled={offset === 0} onClick={() => setQuery({ page: pageNumber - 1 }, false)}>
            <ChevronLeft />
            Previous
          </button>
          <button type="button" disabled={!data.next} onClick={() => setQuery({ page: pageNumber + 1 }, false)}>
            Next
            <ChevronRight />
          </button>
        </footer>
      )}
    </div>
  );
}
