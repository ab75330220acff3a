/** Plays the tracks back. The moving time is kept here, and the state learns where it stops. */

import type { MapLibreMap } from "maplibre-gl";
import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { useSource } from "../canvas/useMap";
import type { Position } from "../data/generated";
import { firstMoment } from "../state/periods";
import type { Timeline } from "../state/schema";
import { DAY_MS, within } from "./days";
import { HOUR_MS, vesselAt, voyagesOf } from "./voyages";

/** How long the tracks take to play, whatever their length. */
const WHOLE_MS = 30_000;
const FRAME_MS = 50;
/** The share of the whole time that a wake shows. */
const WAKE = 1 / 12;

/** Times are in milliseconds since 1970. */
export interface Playback {
  span: [first: number, last: number];
  at: number | undefined;
  playing: boolean;
  /** Whether no vessel has a position at that time. */
  silent: boolean;
  toggle: () => void;
  /** Shows a time while the slider is held. `seek` then keeps it. */
  preview: (at: number) => void;
  seek: (at: number) => void;
}

export const momentOf = (time: number) => new Date(time).toISOString().replace(".000", "");

/** Returns null if there is no track to play. */
export function usePlayback(
  map: MapLibreMap | null,
  positions: Position[] | undefined,
  settings: Timeline,
  set: (changes: Timeline) => void,
): Playback | null {
  const span = useMemo(() => spanOf(positions ?? []), [positions]);
  const [played, setPlayed] = useState<number>();
  const [held, setHeld] = useState<number>();
  const rest =
    span && settings.at ? onTrack(Date.parse(firstMoment(settings.at)), span) : undefined;
  const playing = !!span && !!settings.playing;
  const at = span ? (held ?? played ?? rest) : undefined;

  const finish = useEffectEvent((end: number) => set({ playing: false, at: momentOf(end) }));
  useEffect(() => {
    if (!span || !playing) return;
    const [first, last] = span;
    const start = rest !== undefined && rest < last ? rest : first;
    const began = performance.now();
    setPlayed(start);
    const timer = setInterval(() => {
      const passed = ((performance.now() - began) / WHOLE_MS) * (last - first);
      const now = start + Math.round(passed / 1000) * 1000;
      if (now < last) setPlayed(now);
      else finish(last);
    }, FRAME_MS);
    return () => {
      clearInterval(timer);
      setPlayed(undefined);
    };
  }, [span, playing, rest]);

  // Sorting many positions takes a while, so it waits until they are played.
  const shown = at !== undefined;
  const voyages = useMemo(() => (shown ? voyagesOf(positions ?? []) : []), [shown, positions]);
  const features = useMemo(() => {
    if (!span || at === undefined) return [];
    const since = at - (span[1] - span[0]) * WAKE;
    return voyages.flatMap((fixes) => vesselAt(fixes, at / HOUR_MS, since / HOUR_MS));
  }, [voyages, span, at]);
  useSource(map, "playback", features);

  if (!span) return null;
  return {
    span,
    at,
    playing,
    silent: shown && !features.some(({ properties }) => properties?.mark === "heard"),
    toggle: () => set({ playing: !playing, ...(shown && { at: momentOf(at) }) }),
    preview: (time) => setHeld(within(time, span)),
    seek(time) {
      set({ playing: false, at: momentOf(within(time, span)) });
      setHeld(undefined);
    },
  };
}

function spanOf(positions: Position[]): Playback["span"] | null {
  let [first, last] = [Infinity, -Infinity];
  for (const { time, suspect } of positions) {
    if (suspect) continue;
    const moment = Date.parse(time);
    first = Math.min(first, moment);
    last = Math.max(last, moment);
  }
  return first < last ? [first, last] : null;
}

/** A time just outside the tracks means their nearer end. One far outside is another search's. */
function onTrack(time: number, span: Playback["span"]): number | undefined {
  const nearest = within(time, span);
  return Math.abs(nearest - time) <= DAY_MS ? nearest : undefined;
}
