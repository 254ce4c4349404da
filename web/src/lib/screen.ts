import { useMemo, useState } from "preact/hooks";
import { useEvent } from "./live";

function useMedia(condition: string): boolean {
  const media = useMemo(() => matchMedia(condition), [condition]);
  const [matches, setMatches] = useState(media.matches);
  useEvent(media, "change", () => setMatches(media.matches));
  return matches;
}

/** The width below which the style sheets lay a page out for a phone. */
export const usePhone = (): boolean => useMedia("(width < 640px)");

/** The width below which there is no room for a second column, such as a panel. */
export const useOneColumn = (): boolean => useMedia("(width < 1000px)");

/** Gives text that is cut short, such as a `.clip`, a tooltip with the whole of it. */
export function useWholeTexts(): void {
  useEvent(document, "pointerover", ({ target }: PointerEvent) => {
    const cut = target instanceof Element ? target.closest<HTMLElement>(".clip, .clamp") : null;
    if (!cut || (cut.title && !("whole" in cut.dataset))) return;
    cut.dataset.whole = "";
    cut.title = cut.scrollWidth > cut.clientWidth || cut.scrollHeight > cut.clientHeight + 1 ? cut.textContent : "";
  });
}
