import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { type Params, withQuery } from "./api";
import { useEvent } from "./live";
import { keepPlace, restorePlace } from "./place";

/** Names the current entry of the history. It changes when the reader goes somewhere, even to the same address. */
export const visit = (): string => history.state?.visit ?? "first";

export function navigate(url: string, replace = false): void {
  const { href } = new URL(url, location.href);
  if (replace) history.replaceState(history.state, "", url);
  else {
    const leftBy = [...document.querySelectorAll<HTMLAnchorElement>("main a")].some((link) => link.href === href);
    keepPlace(visit(), leftBy ? href : undefined);
    history[href === location.href ? "replaceState" : "pushState"]({ visit: String(Math.random()) }, "", url);
  }
  dispatchEvent(new PopStateEvent("popstate"));
}

export const query = (): Record<string, string | undefined> => Object.fromEntries(new URLSearchParams(location.search));

/** The one parameter that may be repeated. */
export const whereParams = (): string[] => new URLSearchParams(location.search).getAll("where");

/** Changes some parameters of the current URL; an empty value removes one. */
export function setQuery(params: Params, replace = true): void {
  navigate(withQuery(location.pathname, { ...query(), where: whereParams(), ...params }), replace);
}

export const sessionUrl = (ref: string, params: Params = {}): string => withQuery(`/sessions/${encodeURIComponent(ref)}`, params);

/** Opens a run or one of its steps, with `find` unfolded and marked in it. */
export const runUrl = (run: { ref: string; session_ref: string }, step?: string, find?: string): string =>
  sessionUrl(run.session_ref, { run: run.ref, step, find });

/** Renders again on navigation, makes links navigate in place, and gives the path's segments. */
export function useRoute(): string[] {
  const [, setAddress] = useState("");
  const shown = visit();
  useEvent(window, "popstate", () => setAddress(visit() + location.href));
  useEvent(document, "click", (event: MouseEvent) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (!link || link.origin !== location.origin || event.button || event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    navigate(link.href);
  });
  useLayoutEffect(() => {
    restorePlace(shown);
    const abort = new AbortController();
    addEventListener("scroll", () => shown === visit() && keepPlace(shown), { capture: true, signal: abort.signal });
    return () => abort.abort();
  }, [shown]);
  try {
    return location.pathname.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return ["unknown"];
  }
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · agentcol`;
  }, [title]);
}
