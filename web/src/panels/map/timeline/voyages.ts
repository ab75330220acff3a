/** Where each vessel was at a moment, by the same rules as those that draw its track. */

import type { Feature } from "geojson";
import type { Position } from "../data/generated";
import { feature } from "../geo/features";
import { nearest, type Point } from "../geo/longitudes";
import { type Fix, kindOfStep, trusted } from "../geo/tracks";

export const HOUR_MS = 3_600_000;
const MOST_WAKE_POINTS = 300;

/** Returns each vessel's positions in order of time. Suspect ones are left out. */
export function voyagesOf(positions: Position[]): Fix[][] {
  const voyages: Fix[][] = [];
  for (const fix of trusted(positions)) {
    const open = voyages.at(-1);
    if (open?.[0]?.vessel === fix.vessel) open.push(fix);
    else voyages.push([fix]);
  }
  return voyages;
}

/**
 * Returns a vessel's mark at that hour, and its wake since another.
 *
 * It moves only where its track is solid. In a silence it stays where it was last heard, marked
 * as silent, since it may have gone anywhere. Before its first position it has no mark.
 */
export function vesselAt(fixes: Fix[], hour: number, since: number): Feature[] {
  const index = countUntil(fixes, hour) - 1;
  const [last, next] = [fixes[index], fixes[index + 1]];
  if (!last) return [];
  const sailing = next && kindOfStep(last, next) === "sailed";
  const here = sailing ? between(last, next, hour) : last.point;

  const wake = [here];
  for (let back = index; wake.length < MOST_WAKE_POINTS; back--) {
    const [before, fix] = [fixes[back - 1], fixes[back] as Fix];
    wake.push([nearest(fix.point[0], here[0]), fix.point[1]]);
    if (!before || before.hour < since || kindOfStep(before, fix) !== "sailed") break;
  }
  const mark = sailing || last.hour === hour ? "heard" : "silent";
  return [
    feature({ type: "LineString", coordinates: wake }, { mark: "wake" }),
    feature({ type: "Point", coordinates: here }, { mark }),
  ];
}

function between(from: Fix, to: Fix, hour: number): Point {
  const share = (hour - from.hour) / (to.hour - from.hour);
  const [lon, lat] = from.point;
  return [lon + share * (nearest(to.point[0], lon) - lon), lat + share * (to.point[1] - lat)];
}

/** Counts the fixes up to that hour, by bisection. */
function countUntil(fixes: Fix[], hour: number): number {
  let [low, high] = [0, fixes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((fixes[middle] as Fix).hour <= hour) low = middle + 1;
    else high = middle;
  }
  return low;
}
