/** Finds the records under a click, and draws a ring around the selected one. */

import type { MapGeoJSONFeature, MapLibreMap, MapMouseEvent } from "maplibre-gl";
import { useEffect, useEffectEvent, useMemo } from "react";
import { distinct, regionsOf } from "../data/findings";
import type { Item } from "../data/records";
import type { Results } from "../data/useResults";
import { feature, placeOf } from "../geo/features";
import { nearest, type Point } from "../geo/longitudes";
import { useSource } from "./useMap";

const REACH_PIXELS = 4;
// A click means the first of these that has anything under it.
const PICKED = [
  ["vessels", "events", "suspect"].flatMap((id) => [id, `${id}-crowd`]),
  ["positions"],
  ["regions"],
];

export function usePicking(
  map: MapLibreMap | null,
  results: Results,
  onPick: ((items: Item[]) => void) | null,
): void {
  const pick = useEffectEvent((event: MapMouseEvent) => {
    if (!onPick) return;
    const hits = PICKED.map((layers) => under(event, layers)).find((each) => each.length) ?? [];
    const items = hits.flatMap((hit) => itemOf(hit, results));
    const byDistance = (a: Item, b: Item) => pixelsTo(a, event) - pixelsTo(b, event);
    onPick(distinct(items, ({ record }) => record).sort(byDistance));
  });
  useEffect(() => map?.on("click", (event) => pick(event)).unsubscribe, [map]);
}

function under({ target, point: { x, y } }: MapMouseEvent, layers: string[]) {
  const reach = (sign: number): Point => [x + sign * REACH_PIXELS, y + sign * REACH_PIXELS];
  return target.queryRenderedFeatures([reach(-1), reach(1)], { layers });
}

function itemOf({ source, properties }: MapGeoJSONFeature, results: Results): Item[] {
  const layer = source as Item["layer"];
  const records = layer === "regions" ? regionsOf(results) : results[layer].result?.items;
  const record = records?.[properties.index];
  return record ? [{ layer, record } as Item] : [];
}

const placeOfItem = (item: Item) => (item.layer === "regions" ? null : placeOf(item.record));

function pixelsTo(item: Item, { target, point, lngLat }: MapMouseEvent): number {
  const place = placeOfItem(item);
  return place ? target.project([nearest(place[0], lngLat.lng), place[1]]).dist(point) : 0;
}

/** Rings the record, and brings it out if it is off the screen or under a control. */
export function useSelected(map: MapLibreMap | null, item: Item | undefined): void {
  const place = useMemo(() => item && placeOfItem(item), [item]);
  const ring = useMemo(
    () => (place ? [feature({ type: "Point", coordinates: place })] : []),
    [place],
  );
  useSource(map, "selected", ring);

  useEffect(() => {
    if (!map || !place) return;
    const center: Point = [nearest(place[0], map.getCenter().lng), place[1]];
    const { x, y } = map.project(center);
    const { left, top, width, height } = map.getCanvas().getBoundingClientRect();
    if (document.elementFromPoint(left + x, top + y) === map.getCanvas()) return;
    // The sheet is at the right or at the bottom, so the upper left is always clear.
    map.easeTo({ center, offset: [-width / 6, -height / 4] });
  }, [map, place]);
}
