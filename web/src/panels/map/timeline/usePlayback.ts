/** Plays the tracks back. The moving time is kept here, and the state learns where it stops. */

import type { MapLibreMap } from "maplibre-gl";
import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { useSource } from "../canvas/useMap";
import type { Position } from "../data/generated";
import type { Fix } from "../geo/tracks";
import { firstMoment } from "../state/periods";
import type { Timeline } from "../state/schema";
import { DAY_MS, within } from "./days";
import { featuresOf, fleetAt, HOUR_MS, voyagesOf } from "./voyages";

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
  const voyages = useMemo(() => voyagesOf(positions ?? []), [positions]);
  const span = useMemo(() => spanOf(voyages), [voyages]);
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

  const shown = at !== undefined;
  const fleet = useMemo(() => {
    if (!span || at === undefined) return [];
    const since = at - (span[1] - span[0]) * WAKE;
    return fleetAt(voyages, at / HOUR_MS, since / HOUR_MS);
  }, [voyages, span, at]);
  const features = useMemo(() => featuresOf(fleet), [fleet]);
  useSource(map, "playback", features);

  // The whole tracks fade meanwhile, so that the wakes stand out.
  const moving = playing || held !== undefined;
  useEffect(() => {
    map?.setGlobalStateProperty("moving", moving);
    return () => void (map?.style && map.setGlobalStateProperty("moving", false));
  }, [map, moving]);

  if (!span) return null;
  return {
    span,
    at,
    playing,
    silent: shown && !fleet.some(({ heard }) => heard),
    toggle: () => set({ playing: !playing, ...(shown && { at: momentOf(at) }) }),
    preview: (time) => setHeld(within(time, span)),
    seek(time) {
      set({ playing: false, at: momentOf(within(time, span)) });
      setHeld(undefined);
    },
  };
}

function spanOf(voyages: Fix[][]): Playback["span"] | null {
  let [first, last] = [Infinity, -Infinity];
  for (const { hour } of voyages.flatMap((fixes) => [fixes[0], fixes.at(-1)] as Fix[])) {
    first = Math.min(first, Math.round(hour * HOUR_MS));
    last = Math.max(last, Math.round(hour * HOUR_MS));
  }
  return first < last ? [first, last] : null;
}

/** A time just outside the tracks means their nearer end. One far outside is another search's. */
function onTrack(time: number, span: Playback["span"]): number | undefined {
  const nearest = within(time, span);
  return Math.abs(nearest - time) <= DAY_MS ? nearest : undefined;
}
