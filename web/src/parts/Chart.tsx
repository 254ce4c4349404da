import { useState } from "preact/hooks";
import { withQuery } from "../lib/api";
import { duration, percent, plural } from "../lib/format";
import { whereParams } from "../lib/router";
import type { Kind } from "../lib/types";
import { roundStep } from "../timeline/axis";

interface Period {
  at: string;
  until: string;
}

interface ChartProps<Point> {
  title: string;
  /** Lends its colour. */
  kind: Kind;
  overview: { series: Point[] | null; bucket_seconds: number };
  /** What a bar's runs meet, besides the conditions in the URL. */
  where?: string[];
  /** The least that the scale reaches, for charts that share one. */
  peak?: number;
  value(point: NoInfer<Point>): number;
  text(point: NoInfer<Point>): string;
  scale(value: number): string;
  /** Set for a count, whose scale has no fractions. */
  whole?: boolean;
}

/** Lets the arrow keys move from bar to bar. */
export function moveAlong({ key, currentTarget: bar }: KeyboardEvent & { currentTarget: HTMLElement }) {
  const next = { ArrowLeft: bar.previousElementSibling, ArrowRight: bar.nextElementSibling }[key];
  (next as HTMLElement | null | undefined)?.focus();
}

/** One figure of an overview over time. Each bar leads to its runs, and the arrow keys move along them. */
export function Chart<Point extends Period>(props: ChartProps<Point>) {
  const { title, kind, overview, where = [], value, text, scale, whole } = props;
  const series = overview.series ?? [];
  const [pointed, setPointed] = useState(-1);
  const peak = Math.max(props.peak ?? 0, ...series.map(value)) || 1;
  const step = roundStep(Math.max(peak / 5, whole ? 1 : 0));
  const max = Math.ceil(peak / step) * step;
  const daily = overview.bucket_seconds >= 86_400;
  const when = (point?: Point) =>
    point &&
    new Date(point.at).toLocaleString(undefined, daily ? { dateStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" });
  const period = daily
    ? plural(+(overview.bucket_seconds / 86_400).toFixed(1), "day")
    : duration(overview.bucket_seconds * 1000).replace(/ 0.$/, "");
  const shown = series[pointed];
  const runsIn = ({ at, until }: Point) =>
    withQuery("/runs", { since: at, until, where: [...new Set([...whereParams(), ...where])] });
  return (
    <figure class="chart" data-kind={kind} aria-label={`${title} over time`} onMouseLeave={() => setPointed(-1)}>
      <figcaption class="line">
        <h3 class="grow">{title}</h3>
        <span class="muted">{shown ? `${when(shown)}: ${text(shown)}` : `per ${period}`}</span>
      </figcaption>
      <div class="scale">
        <span>{scale(max)}</span>
        <span>0</span>
      </div>
      <div class="plot" style={{ "--line": percent(step, max) }}>
        {series.map((point, i) => (
          <a
            key={point.at}
            href={runsIn(point)}
            tabIndex={i === (pointed < 0 ? series.length - 1 : pointed) ? 0 : -1}
            onFocus={() => setPointed(i)}
            onKeyDown={moveAlong}
            aria-label={`${when(point)}: ${text(point)}`}
            onMouseEnter={() => setPointed(i)}
          >
            {value(point) > 0 && <i style={{ height: percent(value(point), max) }} />}
          </a>
        ))}
      </div>
      <div class="dates">
        <span>{when(series[0])}</span>
        <span>{series.length > 1 && when(series.at(-1))}</span>
      </div>
    </figure>
  );
}
