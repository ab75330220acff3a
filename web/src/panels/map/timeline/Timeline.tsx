/** The strip under the map: the query's hours or counts by day, and the playback of its tracks. */

import "./timeline.css";
import { FoldHorizontal, UnfoldHorizontal } from "lucide-react";
import type { MapLibreMap } from "maplibre-gl";
import { useState } from "react";
import type { PanelProps } from "../../contract";
import { explanationOf } from "../controls/explanations";
import { Button, IconButton } from "../controls/parts";
import { hadNoData, isLoading } from "../data/findings";
import type { Group } from "../data/generated";
import { typesOfEffort, typesOfEvents } from "../data/search";
import type { Results } from "../data/useResults";
import type { Asking } from "../data/useSearch";
import { hoursText } from "../effort/describeCell";
import type { Period } from "../state/periods";
import {
  type EventType,
  hasOtherTypes,
  MEASURES,
  type Query,
  type Timeline as Settings,
} from "../state/schema";
import { useWords, type Words } from "../words";
import * as format from "../words/formats";
import { Chart } from "./Chart";
import { daysOf, hadData, type Series, type Subject, widened } from "./days";
import { Player } from "./Player";
import { useDays } from "./useDays";
import { usePlayback } from "./usePlayback";
import { type TimelineWords, useTimelineWords } from "./words";

interface Props {
  map: MapLibreMap | null;
  asking: Asking;
  subject: Subject;
  query: Query;
  settings: Settings;
  results: Results;
  update: PanelProps["update"];
}

export function Timeline({ map, asking, subject, query, settings, results, update }: Props) {
  const words = useWords();
  const own = useTimelineWords();
  const [retries, setRetries] = useState(0);
  const attempt = asking.attempt + retries;
  // The API answers a user's requests in turn, and the map comes first.
  const days = useDays({ ...asking, attempt }, subject, query, isLoading(results));
  const set = (changes: Settings) => update({ timeline: { ...settings, ...changes } });
  const playback = usePlayback(map, results.tracks.result?.items, settings, set);

  const counted = subject === "effort" ? "events" : subject;
  const types = subject === "effort" ? typesOfEffort(query.filters) : typesOfEvents(query.filters);
  const hasHours =
    counted === "events" && days.hasHours && (!types?.length || hasOtherTypes(types));
  // Hours of several types, added up, are easily taken for hours of fishing.
  const usual = subject === "effort" || types?.length === 1 ? "hours" : "count";
  const measure = hasHours ? (settings.measure ?? usual) : "count";
  const axis = daysOf(days.frame, days.around);
  const canWiden = axis && (days.frame.from || days.frame.to);

  function amount(value: number): string {
    if (measure === "hours") return hoursText(words, value);
    return own.counts[counted](format.number(words, value), value === 1);
  }
  function figureOf(series: Series | undefined, day: number): string {
    if (!series) return days.loading ? "…" : "–";
    const [group, heard] = [series.groups.get(day), hadData(series, day)];
    // An event, such as a gap, can go on through a day on which nothing was heard.
    if (group) return amount(group[measure] ?? 0) + (heard === false ? `; ${own.noPositions}` : "");
    if (heard === undefined) return own.unknown;
    return heard ? amount(0) : own.noData;
  }
  function totalOf(total: Group | null | undefined): string {
    if (!days.result) return days.loading ? "…" : "–";
    return hadNoData(days.result) ? "–" : own.total(amount(total?.[measure] ?? 0));
  }
  function choose(time: Period) {
    days.keepFrameFor(time);
    update({ time });
  }

  return (
    <section className="map-timeline" aria-label={own.timeline} aria-busy={days.loading}>
      <p className="timeline-title">
        <span>{own.byDay(nameOf(subject, types, words, own))}</span>{" "}
        <b>{totalOf(days.result?.total)}</b>
      </p>
      <div className="timeline-tools" data-repeatable>
        {hasHours && (
          <fieldset aria-label={own.measure}>
            {MEASURES.map((each) => (
              <Button
                key={each}
                aria-pressed={each === measure}
                onClick={() => set({ measure: each })}
              >
                {own.measures[each]}
              </Button>
            ))}
          </fieldset>
        )}
        <IconButton
          icon={UnfoldHorizontal}
          label={own.wider}
          aria-disabled={!canWiden}
          onClick={() => canWiden && days.showFrame(widened(days.frame, axis, Date.now()))}
        />
        <IconButton
          icon={FoldHorizontal}
          label={own.narrower}
          aria-disabled={!days.isWider}
          onClick={() => days.showFrame(query.time)}
        />
      </div>
      {axis && !days.problem ? (
        <Chart
          {...{ axis, measure, amount, figureOf }}
          period={query.time}
          around={days.around}
          inside={days.inside}
          playhead={playback?.at}
          onChoose={choose}
        />
      ) : (
        <p
          className="timeline-empty map-note"
          title={days.problem && explanationOf(days.problem, words)}
        >
          {days.problem ? own.failed : !days.loading && own.noDays}
          {days.problem && <Button onClick={() => setRetries(retries + 1)}>{own.retry}</Button>}
        </p>
      )}
      {playback && <Player playback={playback} />}
    </section>
  );
}

function nameOf(
  subject: Subject,
  types: EventType[] | undefined,
  words: Words,
  own: TimelineWords,
): string {
  if (subject === "tracks" || subject === "vessels") return words.counted[subject];
  const [first, ...others] = types ?? [];
  if (!first) return own.mixed.any;
  return others.length ? own.mixed.several : words.events[first];
}
