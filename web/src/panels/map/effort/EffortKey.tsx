/** The effort layer's part of the legend: its total, its scale, and how much of it is drawn. */

import "./effort.css";
import { Button } from "../controls/parts";
import { hadNoData } from "../data/findings";
import type { Cell } from "../data/records";
import type { Outcome } from "../data/useSearch";
import type { EventType } from "../state/schema";
import { useWords, type Words } from "../words";
import * as format from "../words/formats";
import { degreesText, hoursText } from "./describeCell";
import { sizeOf } from "./grids";
import { RAMP } from "./scale";
import type { Effort } from "./useEffort";
import { effortWords } from "./words";

interface Props {
  whole: Outcome<Cell>;
  effort: Effort;
  types: EventType[];
}

export function EffortKey({ whole, effort: { grid, breaks, status, retry }, types }: Props) {
  const words = useWords();
  const own = effortWords(words);
  const isPart = grid && (!!grid.query.cells_in || grid.items.length < grid.count);
  const isFishing = types.every((type) => type === "fishing");
  const drawnHours = grid?.items.reduce((sum, { hours }) => sum + hours, 0) ?? 0;
  return (
    <ul className="effort-key" aria-busy={whole.status === "loading" || status === "loading"}>
      <li className="map-total">
        {isFishing ? own.fishing : own.otherHours} <b>{totalOf(whole, words)}</b>
      </li>
      {isPart && (
        <li className="map-total effort-part">
          {own.part} <b>{hoursText(words, drawnHours)}</b>
        </li>
      )}
      {!!grid?.count && <Scale breaks={breaks} />}
      {!!grid?.count && (
        <li className="map-note map-essential">{own.perCell(degreesText(words, sizeOf(grid)))}</li>
      )}
      {!isFishing && (
        <li className="map-note">{types.map((type) => words.events[type]).join(", ")}</li>
      )}
      {status === "loading" && <li className="map-note">{words.loading}</li>}
      {status === "failed" && (
        <li className="map-total effort-part effort-failure" role="status">
          {own.failed}
          <Button onClick={retry}>{own.retry}</Button>
        </li>
      )}
    </ul>
  );
}

/** A search that failed, or had no data to search, has no total: zero would be a finding. */
function totalOf({ status, result }: Outcome<Cell>, words: Words): string {
  if (!result) return status === "loading" ? "…" : "–";
  return hadNoData(result) ? "–" : hoursText(words, result.total?.hours ?? 0);
}

function Scale({ breaks }: { breaks: number[] }) {
  const words = useWords();
  // Each language's own short form, such as "mil", is too wide for a step.
  const short = (hours: number) =>
    hours < 1000 ? format.number(words, hours, "", 2) : `${format.number(words, hours / 1000)}k`;
  const label = effortWords(words).scale(breaks.map(short).join("; "));
  return (
    <li className="map-scale">
      <div className="effort-ramp" role="img" aria-label={label}>
        {RAMP.map((shade, index) => (
          <span key={shade[0]} style={{ borderColor: `light-dark(${shade.join()})` }}>
            <small>{short(breaks[index - 1] ?? 0)}</small>
          </span>
        ))}
        <small>h</small>
      </div>
    </li>
  );
}
