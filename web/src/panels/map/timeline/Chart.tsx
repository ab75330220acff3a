/** A bar for each day. A day with data has at least a line, and one without is hatched. */

import { useId, useMemo } from "react";
import type { Period } from "../state/periods";
import type { Measure } from "../state/schema";
import { useWords } from "../words";
import * as format from "../words/formats";
import { blanksOf, DAY_MS, type Days, dateOf, dayOf, type Series, within } from "./days";
import { ticksOf } from "./ticks";
import { useBrush } from "./useBrush";
import { useTimelineWords } from "./words";

/** The least height of a bar, in percent, so that little never looks like nothing. */
const LEAST_HEIGHT = 5;
/** A bar's share of its day, and the most that it may take of the whole chart. */
const WIDTH = { ofDay: 0.76, ofChart: 0.06 };

interface Props {
  axis: Days;
  period: Period;
  /** The figures of the whole axis, and those of the period, which win within it. */
  around: Series | undefined;
  inside: Series | undefined;
  measure: Measure;
  playhead: number | undefined;
  amount: (value: number) => string;
  figureOf: (series: Series | undefined, day: number) => string;
  onChoose: (period: Period) => void;
}

export function Chart(props: Props) {
  const { axis, period, around, inside, measure, playhead, amount, figureOf, onChoose } = props;
  const words = useWords();
  const own = useTimelineWords();
  const id = useId();
  const [first, last] = axis;
  const length = last - first + 1;
  const from = within(period.from ? dayOf(period.from) : first, axis);
  const to = within(period.to ? dayOf(period.to) : last, axis);
  const brush = useBrush(axis, [from, to], period, onChoose);
  const { chosen, day } = brush;

  const { bars, most, blanks } = useMemo(
    () => shapesOf([first, last], [from, to], around, inside, measure),
    [first, last, from, to, around, inside, measure],
  );
  const ticks = useMemo(() => ticksOf([first, last], words.dateLocale), [first, last, words]);

  const percent = (days: number) => `${(100 * days) / length}%`;
  const over = ([start, end]: Days) => ({
    left: percent(start - first),
    width: percent(end - start + 1),
  });
  const dates = ([start, end]: Days) =>
    format.period(words, { from: dateOf(start), to: dateOf(end) });
  const figure = figureOf(from <= day && day <= to ? inside : around, day);
  const dayText = `${dates([day, day])}: ${figure}`;
  const tipAt = percent((brush.dragging ? (chosen[0] + chosen[1]) / 2 : day) + 0.5 - first);
  const played = playhead === undefined ? -1 : playhead / DAY_MS - first;
  const slider = { role: "slider", tabIndex: 0, "aria-valuemin": first, "aria-valuemax": last };

  return (
    <div className="timeline-chart" {...brush.pointer}>
      <div className="timeline-chosen" style={over(chosen)} />
      {blanks.map((days) => (
        <div key={days[0]} className="timeline-blank" style={over(days)}>
          <span>{own.noData}</span>
        </div>
      ))}
      {most > 0 && <small className="timeline-most">{amount(most)}</small>}
      <svg viewBox={`0 0 ${length} 100`} preserveAspectRatio="none" aria-hidden="true">
        <clipPath id={id}>
          <rect x={chosen[0] - first} width={chosen[1] - chosen[0] + 1} y={-5} height={110} />
        </clipPath>
        <path d={bars} />
        <path d={bars} className="timeline-bars" clipPath={`url(#${id})`} />
      </svg>
      <div className="timeline-ticks" aria-hidden="true">
        {ticks.map(({ day, label }) => (
          <small key={day} style={{ left: percent(day + 0.5 - first) }}>
            {label}
          </small>
        ))}
      </div>
      {played >= 0 && played <= length && (
        <div className="timeline-playhead" style={{ left: percent(played) }} />
      )}
      {brush.reading && <div className="timeline-read" style={over([day, day])} />}
      {(brush.reading || brush.dragging) && (
        // Shifted by the same share of its own width, it never leaves the chart.
        <p className="timeline-tip" style={{ left: tipAt, translate: `-${tipAt}` }}>
          {brush.dragging ? dates(chosen) : dayText}
        </p>
      )}
      <div
        className="timeline-days"
        {...{ ...slider, "aria-label": own.day, "aria-describedby": `${id}-hint` }}
        {...{ "aria-valuenow": day, "aria-valuetext": dayText }}
        {...brush.keysOfDay}
      />
      <span id={`${id}-hint`} hidden>
        {own.dayHint}
      </span>
      {(["from", "to"] as const).map((end, side) => {
        const at = chosen[side] as number;
        return (
          <div
            key={end}
            className="timeline-handle"
            data-end={end}
            style={{ left: percent(at + side - first) }}
            {...{ ...slider, "aria-label": own.ends[end] }}
            {...{ "aria-valuenow": at, "aria-valuetext": dates([at, at]) }}
            {...brush.keysOfEnd(end)}
          />
        );
      })}
    </div>
  );
}

/** Returns one path for all the bars, in days across and percent down, and the days to hatch. */
function shapesOf(
  axis: Days,
  [from, to]: Days,
  around: Series | undefined,
  inside: Series | undefined,
  measure: Measure,
) {
  const groups = new Map(around?.groups);
  if (inside) {
    for (const day of groups.keys()) if (from <= day && day <= to) groups.delete(day);
    for (const [day, group] of inside.groups) groups.set(day, group);
  }
  const values = [...groups].map(([day, group]) => ({ day, value: group[measure] ?? 0 }));
  const most = values.reduce((top, { value }) => Math.max(top, value), 0);
  const width = Math.min(WIDTH.ofDay, WIDTH.ofChart * (axis[1] - axis[0] + 1));
  const bars = values
    .filter(({ value }) => value > 0)
    .map(({ day, value }) => {
      const height = Math.max(LEAST_HEIGHT, (100 * value) / most);
      return `M${day - axis[0] + (1 - width) / 2} 100v${-height}h${width}V100Z`;
    });
  const lines = (around?.heard ?? []).map(
    ([start, end]) => `M${start - axis[0]} 100H${end + 1 - axis[0]}`,
  );
  return { bars: [...bars, ...lines].join(""), most, blanks: around ? blanksOf(around, axis) : [] };
}
