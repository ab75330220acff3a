/** Tells whether the results are on the screen, since a count over an empty sea misleads. */

import type { MapLibreMap } from "maplibre-gl";
import { useEffect, useState } from "react";
import { isLoading } from "../data/findings";
import type { Results } from "../data/useResults";
import { placeOf } from "../geo/features";
import { type Box, nearest } from "../geo/longitudes";
import { idOf } from "./descriptions";

/** Returns a test of whether any part of a box is on the screen as it is now. */
export function sightOf(map: MapLibreMap): (box: Box) => boolean {
  const [left, bottom, right, top] = map.getBounds().toArray().flat() as Box;
  const middle = (left + right) / 2;
  return ([west, south, east, north]) => {
    const apart = Math.abs(nearest((west + east) / 2, middle) - middle);
    return apart <= (east - west + right - left) / 2 && south <= top && north >= bottom;
  };
}

/** Whether records were found that have a place, and none of them is on the screen. */
export function isOutOfSight(map: MapLibreMap, results: Results): boolean {
  const inSight = sightOf(map);
  let placed = false;
  for (const box of boxesOf(results)) {
    if (inSight(box)) return false;
    placed = true;
  }
  return placed;
}

export function useOutOfSight(map: MapLibreMap | null, results: Results): boolean {
  const [outOfSight, setOutOfSight] = useState(false);
  useEffect(() => {
    if (!map) return;
    const look = () => setOutOfSight(!isLoading(results) && isOutOfSight(map, results));
    look();
    return map.on("moveend", look).unsubscribe;
  }, [map, results]);
  return outOfSight;
}

function* boxesOf({ events, vessels, tracks, regions, effort }: Results): Generator<Box> {
  for (const { result } of [events, vessels]) {
    for (const record of result?.items ?? []) {
      const place = placeOf(record);
      if (place) yield [...place, ...place];
    }
  }
  for (const { cell_lon, cell_lat, size } of effort.result?.items ?? []) {
    yield [cell_lon, cell_lat, cell_lon + size, cell_lat + size];
  }
  for (const { bounds } of regions.result?.items ?? []) {
    const [west, south, east, north] = bounds as Box;
    yield [west, south, east < west ? east + 360 : east, north];
  }
  // A track can cross the screen between two of its positions.
  const positions = tracks.result?.items ?? [];
  for (const [index, to] of positions.entries()) {
    const before = positions[index - 1];
    const from = before && idOf(before) === idOf(to) ? before : to;
    const [lons, lats] = [
      [nearest(from.lon, to.lon), to.lon],
      [from.lat, to.lat],
    ];
    yield [Math.min(...lons), Math.min(...lats), Math.max(...lons), Math.max(...lats)];
  }
}
