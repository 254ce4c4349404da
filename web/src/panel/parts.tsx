import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { count } from "../lib/format";
import { query } from "../lib/router";
import type { Totals } from "../lib/types";
import { revealMark, WithPhrase } from "./phrase";

export function Frame({
  label,
  heading,
  busy,
  onClose,
  children,
}: {
  label: string;
  heading: ComponentChildren;
  /** Set while the content is still that of the previous selection. */
  busy?: boolean;
  onClose(): void;
  children: ComponentChildren;
}) {
  const body = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = body.current;
    const tree = () => document.querySelector<HTMLElement>("[role=tree]");
    // On a narrow screen the panel covers the timeline, which can then not keep the focus.
    if (tree()?.checkVisibility({ visibilityProperty: true }) === false) element?.focus();
    return () => {
      if (element?.parentElement?.contains(document.activeElement))
        requestAnimationFrame(() =>
          (document.querySelector<HTMLElement>(".panel-body") ?? tree())?.focus({ preventScroll: true }),
        );
    };
  }, []);
  // Content comes late, and may push the mark out of view again until the reader takes over.
  const { find } = query();
  useLayoutEffect(() => {
    const element = body.current;
    if (!find || !element) return;
    const observer = new MutationObserver(() => revealMark(element));
    observer.observe(element, { childList: true, subtree: true });
    for (const type of ["wheel", "pointerdown", "keydown"])
      element.addEventListener(type, () => observer.disconnect(), { once: true });
    return () => observer.disconnect();
  }, [find]);
  return (
    <aside class="panel" aria-label={label} aria-busy={busy}>
      <header class="line">
        {heading}
        <span class="grow" />
        <button type="button" class="icon" aria-label="Close panel" title="Close (Esc)" onClick={onClose}>
          <X />
        </button>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which the keyboard must be able to do. */}
      <div ref={body} class="panel-body" tabIndex={0}>
        <WithPhrase>{children}</WithPhrase>
      </div>
    </aside>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="stack" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

/** Labelled values; those that are empty are left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(of).map(([label, value]) =>
        value ? (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

export function usageFacts(usage: Partial<Totals>): Record<string, string> {
  const including = (total = 0, parts: Record<string, number | undefined>) => {
    const known = Object.entries(parts).flatMap(([name, n]) => (n ? [`${count(n)} ${name}`] : []));
    return count(total) + (known.length > 0 ? ` (${known.join(", ")})` : "");
  };
  return {
    "Prompt tokens": including(usage.input_tokens, {
      cached: usage.cache_read_tokens,
      "written to cache": usage.cache_write_tokens,
    }),
    "Completion tokens": including(usage.output_tokens, { reasoning: usage.reasoning_tokens }),
    "Total tokens": count(usage.total_tokens ?? 0),
  };
}
