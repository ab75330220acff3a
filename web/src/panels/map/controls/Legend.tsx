/** Explains each symbol on the map, and counts the records behind it. Folded, it keeps the counts. */

import { ChevronDown, ChevronUp } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { markOfEvent } from "../canvas/marks";
import { COLOURS, DASHES } from "../canvas/style";
import { hadNoData, regionsOf, searched } from "../data/findings";
import type { Results } from "../data/useResults";
import { MOST_SHAPES } from "../geo/features";
import { LONGEST_STEP_HOURS } from "../geo/tracks";
import { EVENT_TYPES, LAYERS, type Layer, type Query, VERDICTS } from "../state/schema";
import { useWords, type Words } from "../words";
import * as format from "../words/formats";
import { unappliedTypes } from "./conditions";
import { MarkIcon } from "./parts";
import { useCramped } from "./useCramped";

interface Key {
  icon: ReactNode;
  text: string;
  count?: number;
}

function lineKey(text: string, colour: keyof typeof COLOURS, dashes?: number[]): Key {
  const stroke = `light-dark(${COLOURS[colour].join()})`;
  const pattern = dashes?.map((length) => length * 1.5).join(" ");
  const icon = (
    <svg className="map-key" width="16" height="16" aria-hidden="true">
      <path d="M0 8h16" style={{ stroke }} strokeWidth="2" strokeDasharray={pattern} />
    </svg>
  );
  return { icon, text };
}

function keysOf({ events, vessels, tracks }: Results, words: Words): Record<Layer, Key[]> {
  const marks = events.result?.items.map(markOfEvent);
  const names = { ...words.events, ...words.detections };
  const byType = [...EVENT_TYPES.filter((e) => e !== "detection"), ...VERDICTS].map((mark) => ({
    icon: <MarkIcon mark={mark} />,
    text: names[mark],
    count: marks?.filter((each) => each === mark).length,
  }));
  const suspect = tracks.result?.items.filter((position) => position.suspect).length;
  const ofTracks = [
    lineKey(words.keys.sailed, "track"),
    lineKey(words.keys.silent(LONGEST_STEP_HOURS), "track", DASHES.silent),
    { icon: <MarkIcon mark="suspect" />, text: words.keys.suspect, count: suspect },
  ];
  const vessel = { icon: <MarkIcon mark="vessel" />, text: words.keys.vessel };
  return {
    events: byType.filter(({ count }) => count),
    vessels: vessels.result?.count ? [vessel] : [],
    tracks: tracks.result?.count ? ofTracks.filter(({ count }) => count !== 0) : [],
    regions: [],
  };
}

function areaKeys(results: Results, drawn: boolean, words: Words): Key[] {
  const coarseness = regionsOf(results).map(({ coarse }) => coarse);
  return [
    coarseness.includes(false) && lineKey(words.keys.exact, "region"),
    coarseness.includes(true) && lineKey(words.keys.coarse, "region", DASHES.coarse),
    drawn && lineKey(words.drawn, "drawn"),
  ].filter((key) => key !== false);
}

/** A layer that failed, or had no data to search, has no count: zero would be a finding. */
function totalOf(outcome: Results[Layer], words: Words): string {
  const number = (value: number) => format.number(words, value);
  if (!outcome.result) return outcome.status === "loading" ? "…" : "–";
  const { items, count } = outcome.result;
  if (hadNoData(outcome.result)) return "–";
  return items.length < count ? words.someOf(number(items.length), number(count)) : number(count);
}

interface Props {
  results: Results;
  query: Query | null;
  drawn: boolean;
  /** The effort layer's total and scale. */
  children?: ReactNode;
}

export function Legend({ results, query, drawn, children }: Props) {
  const words = useWords();
  const keys = useMemo(() => keysOf(results, words), [results, words]);
  const [cramped, watchRoom] = useCramped(searched(results).length > 1);
  // The user's choice holds until the room changes.
  const [chosen, setChosen] = useState<{ folded: boolean; cramped: boolean }>();
  const folded = chosen?.cramped === cramped ? chosen.folded : cramped;
  const layers = LAYERS.filter((layer) => results[layer].status !== "off");
  if (!layers.length && !children) return null;
  const types = unappliedTypes("vessels", query, words);
  const hasUnmatched = keys.events.some(({ text }) => text === words.detections.unmatched);
  const crowded = [results.events, results.vessels].some(
    ({ result }) => (result?.items.length ?? 0) > MOST_SHAPES,
  );
  return (
    <section
      ref={watchRoom}
      className="map-legend map-card"
      aria-label={words.legend}
      data-folded={folded}
    >
      <button
        type="button"
        aria-expanded={!folded}
        onClick={() => setChosen({ folded: !folded, cramped })}
      >
        <span className={folded ? "visually-hidden" : undefined}>{words.legend}</span>
        {folded ? <ChevronUp size={14} /> : <ChevronDown size={14} />}
      </button>
      <div className="map-legend-keys">
        {children}
        {layers.map((layer) => (
          <ul key={layer}>
            <li className="map-total" aria-live="polite" aria-atomic>
              {words.counted[layer]} <b>{totalOf(results[layer], words)}</b>
            </li>
            {layer === "vessels" && types && (
              <li className="map-note map-essential">{words.keys.anyActivity(types)}</li>
            )}
            <Keys keys={keys[layer]} />
            {layer === "events" && hasUnmatched && (
              <li className="map-note map-essential">{words.keys.unmatched}</li>
            )}
          </ul>
        ))}
        <ul>
          <Keys keys={areaKeys(results, drawn, words)} />
        </ul>
        {crowded && <p className="map-note">{words.keys.crowded}</p>}
      </div>
    </section>
  );
}

function Keys({ keys }: { keys: Key[] }) {
  const words = useWords();
  return keys.map(({ icon, text, count }) => (
    <li key={text}>
      {icon}
      {text} {count !== undefined && <b>{format.number(words, count)}</b>}
    </li>
  ));
}
