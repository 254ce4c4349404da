// The page scrolls inside <main>, and its content comes late, so the browser cannot restore a place by itself.

interface Place {
  /** The scroll position of each of `scrollers`. */
  tops: number[];
  /** The link by which the page was left. */
  link?: string;
}

const places = new Map<string, Place>();
const patience = 10_000;
let restoring: AbortController | undefined;

const scrollers = () => [...document.querySelectorAll<HTMLElement>("main, .session, .virtual")];

/** Notes where the reader is in this entry of the history. */
export function keepPlace(entry: string, link?: string): void {
  if (!restoring)
    places.set(entry, { tops: scrollers().map(({ scrollTop }) => scrollTop), link: link ?? places.get(entry)?.link });
}

/** Goes to the place kept for an entry as soon as the page has grown that far, or else to the top. */
export function restorePlace(entry: string): void {
  restoring?.abort();
  const { tops, link } = places.get(entry) ?? { tops: [0] };
  restoring = new AbortController();
  const abort = restoring;
  const { signal } = abort;
  signal.addEventListener("abort", () => {
    restoring = undefined;
  });
  for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, () => abort.abort(), { signal });
  const deadline = performance.now() + patience;
  // The keyboard starts from the new content, unless the reader is at work in it.
  const main = document.querySelector("main");
  if (!main?.contains(document.activeElement)) main?.focus({ preventScroll: true });

  function attempt() {
    if (signal.aborted) return;
    const found = scrollers();
    const reached = tops.map((top, i) => {
      found[i]?.scrollTo({ top });
      return Math.abs((found[i]?.scrollTop ?? 0) - top) < 1;
    });
    const anchor = [...document.querySelectorAll<HTMLAnchorElement>("main a")].find(({ href }) => href === link);
    anchor?.focus({ preventScroll: true });
    if ((reached.every(Boolean) && (anchor || !link)) || performance.now() > deadline) abort.abort();
    else requestAnimationFrame(attempt);
  }
  attempt();
}
