import { useEffect, useState } from "preact/hooks";
import { type Params, withQuery } from "./api";
import { useEvent } from "./live";

export function navigate(url: string, replace = false): void {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const query = (): Record<string, string | undefined> => Object.fromEntries(new URLSearchParams(location.search));

/** Changes some parameters of the current URL; an empty value removes one. */
export function setQuery(params: Params, replace = true): void {
  navigate(withQuery(location.pathname, { ...query(), ...params }), replace);
}

export const sessionUrl = (ref: string, params: Params = {}): string => withQuery(`/sessions/${encodeURIComponent(ref)}`, params);

export const runUrl = (run: { ref: string; session_ref: string }, step?: string): string =>
  sessionUrl(run.session_ref, { run: run.ref, step });

/** Renders again on navigation, makes links navigate in place, and gives the path's segments. */
export function useRoute(): string[] {
  const [, setHref] = useState(location.href);
  useEvent(window, "popstate", () => setHref(location.href));
  useEvent(document, "click", (event: MouseEvent) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (!link || link.origin !== location.origin || event.button || event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    navigate(link.href);
  });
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
