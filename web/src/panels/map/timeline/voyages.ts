/** Where each vessel was at a moment, by the same rules as those that draw its track. */

import type { Feature } from "geojson";
import type { Position } from "../data/generated";
import { feature } from "../geo/features";
import { nearest, type Point } from "../geo/longitudes";
import { type Fix, kindOfStep, trusted } from "../geo/tracks";

export const HOUR_MS = 3_600_000;
/** The points of one wake, and of all together, which are drawn anew many times a second. */
const MOST_WAKE_POINTS = { each: 300, all: 5000 };
const MOST_LABELS = 20;

/** A vessel at one moment. Its wake runs back in time from its place. */
export interface Sighting {
  vessel: string;
  heard: boolean;
  place: Point;
  wake: Point[];
}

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

/** Returns where the vessels were at that hour, with their wakes since another. */
export function fleetAt(voyages: Fix[][], hour: number, since: number): Sighting[] {
  const points = Math.min(MOST_WAKE_POINTS.each, MOST_WAKE_POINTS.all / voyages.length);
  return voyages.flatMap((fixes) => vesselAt(fixes, hour, since, points) ?? []);
}

/** Draws a fleet. Its vessels are labelled if there are several, but few enough to read. */
export function featuresOf(fleet: Sighting[]): Feature[] {
  if (!fleet.length) return [];
  const marks = (mark: string, heard: boolean) => {
    const coordinates = fleet.filter((each) => each.heard === heard).map(({ place }) => place);
    return coordinates.length ? [feature({ type: "MultiPoint", coordinates }, { mark })] : [];
  };
  const wakes = fleet.map(({ wake }) => wake).filter((wake) => wake.length > 1);
  const labelled = fleet.length > 1 && fleet.length <= MOST_LABELS ? fleet : [];
  return [
    feature({ type: "MultiLineString", coordinates: wakes }, { mark: "wake" }),
    ...marks("silent", false),
    ...marks("heard", true),
    ...labelled.map(({ vessel, place }) =>
      feature({ type: "Point", coordinates: place }, { mark: "label", vessel }),
    ),
  ];
}

/**
 * Returns a vessel's place at that hour, and a wake of at most that many points.
 *
 * It moves only where its track is solid. In a silence it stays where it was last heard, marked
 * as silent, since it may have gone anywhere. Before its first position it has no mark.
 */
function vesselAt(fixes: Fix[], hour: number, since: number, points: number): Sighting | null {
  const index = countUntil(fixes, hour) - 1;
  const [last, next] = [fixes[index], fixes[index + 1]];
  if (!last) return null;
  const sailing = next && kindOfStep(last, next) === "sailed";
  const here = sailing ? between(last, next, hour) : last.point;

  const wake = [here];
  for (let back = index; wake.length < points; back--) {
    const [before, fix] = [fixes[back - 1], fixes[back] as Fix];
    wake.push([nearest(fix.point[0], here[0]), fix.point[1]]);
    if (!before || before.hour < since || kindOfStep(before, fix) !== "sailed") break;
  }
  return { vessel: last.vessel, heard: !!sailing || last.hour === hour, place: here, wake };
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
