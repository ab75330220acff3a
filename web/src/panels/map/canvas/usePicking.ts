/** Finds the records under a click, or at the centre on Enter, and rings the selected one. */

import type { Feature } from "geojson";
import type { MapGeoJSONFeature, MapLibreMap } from "maplibre-gl";
import { useEffect, useEffectEvent, useMemo } from "react";
import { clearance } from "../controls/clearance";
import { keyOf } from "../controls/useSelection";
import { distinct, regionsOf } from "../data/findings";
import type { Position } from "../data/generated";
import type { Cell, Item } from "../data/records";
import type { Results } from "../data/useResults";
import { feature, placeOf, ringOf } from "../geo/features";
import { type Box, nearest, type Point } from "../geo/longitudes";
import { BY_THE_MAP } from "./useCamera";
import { useSource } from "./useMap";

/** A finger, or the cross that the arrow keys move, is less exact than a mouse. */
const REACH_PIXELS = { exact: 4, rough: 12 };
/** The radius of the largest dot. */
const DOT_PIXELS = 4;
// A click means the first of these that has anything under it.
const PICKED = [
  ["vessels", "events", "suspect"].flatMap((id) => [id, `${id}-crowd`]),
  ["positions"],
  ["effort", "effort-dots"],
  ["regions"],
];

type Pixel = { x: number; y: number };

/** `cells` are those of the effort layer that are drawn, which depend on the zoom. */
export function usePicking(
  map: MapLibreMap | null,
  results: Results,
  cells: Cell[] | undefined,
  onPick: ((items: Item[]) => void) | null,
): void {
  function itemsOf({ source, properties }: MapGeoJSONFeature, around: Box): Item[] {
    const layer = (source === "positions" ? "tracks" : source) as Item["layer"];
    const listed = layer === "regions" ? regionsOf(results) : results[layer].result?.items;
    const records: unknown[] = (layer === "effort" ? cells : listed) ?? [];
    // Dots share one feature, so their records are found by place.
    const found = properties.crowded
      ? records.filter((each) => isIn(around, placeOf(each as Position)))
      : records.slice(properties.index, properties.index + 1);
    return found.map((record) => ({ layer, record }) as Item);
  }

  const pick = useEffectEvent((map: MapLibreMap, at: Pixel, reach: number) => {
    if (!onPick) return;
    const corner = (sign: number): Point => [at.x + sign * reach, at.y + sign * reach];
    const under = (layers: string[]) =>
      map.queryRenderedFeatures([corner(-1), corner(1)], { layers });
    const hits = PICKED.map(under).find((each) => each.length) ?? [];
    const around = boxAt(map, at, reach + DOT_PIXELS);
    const found = distinct(
      hits,
      ({ source, properties }) => `${source} ${properties.index}`,
    ).flatMap((hit) => itemsOf(hit, around));
    const items = distinct(found, ({ record }) => record)
      .map((item) => ({ item, pixels: pixelsTo(item, map, at) }))
      .sort((a, b) => a.pixels - b.pixels)
      .map(({ item }) => item);
    // Cells do not hide each other, so only the nearest is meant.
    onPick(items[0]?.layer === "effort" ? items.slice(0, 1) : items);
  });

  useEffect(() => {
    if (!map) return;
    const clicks = map.on("click", ({ point, originalEvent }) => {
      const byFinger = (originalEvent as PointerEvent).pointerType === "touch";
      pick(map, point, byFinger ? REACH_PIXELS.rough : REACH_PIXELS.exact);
    });
    const onKey = ({ key }: KeyboardEvent) =>
      key === "Enter" && pick(map, map.project(map.getCenter()), REACH_PIXELS.rough);
    map.getCanvas().addEventListener("keydown", onKey);
    return () => {
      clicks.unsubscribe();
      map.getCanvas().removeEventListener("keydown", onKey);
    };
  }, [map]);
}

function boxAt(map: MapLibreMap, { x, y }: Pixel, pixels: number): Box {
  const corner = (sign: number) => map.unproject([x + sign * pixels, y - sign * pixels]).toArray();
  return [...corner(-1), ...corner(1)];
}

function isIn([west, south, east, north]: Box, place: Point | null): boolean {
  if (!place || place[1] < south || place[1] > north) return false;
  const lon = nearest(place[0], west);
  return west <= lon && lon <= east;
}

const placeOfItem = (item: Item) => (item.layer === "regions" ? null : placeOf(item.record));

function pixelsTo(item: Item, map: MapLibreMap, at: Pixel): number {
  const place = placeOfItem(item);
  if (!place) return 0;
  const { x, y } = map.project([nearest(place[0], map.unproject([at.x, at.y]).lng), place[1]]);
  return Math.hypot(x - at.x, y - at.y);
}

function ringAround(item: Item | undefined, place: Point | null | undefined): Feature[] {
  if (item?.layer === "effort") {
    return [feature({ type: "LineString", coordinates: ringOf(item.record) })];
  }
  return place ? [feature({ type: "Point", coordinates: place })] : [];
}

/** Rings the record, and brings it out if it is off the screen or under a control. */
export function useSelected(map: MapLibreMap | null, item: Item | undefined): void {
  const place = useMemo(() => item && placeOfItem(item), [item]);
  const ring = useMemo(() => ringAround(item, place), [item, place]);
  useSource(map, "selected", ring);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a renewed record must not pull the map.
  useEffect(() => {
    if (!map || !place) return;
    const center: Point = [nearest(place[0], map.getCenter().lng), place[1]];
    const { x, y } = map.project(center);
    const canvas = map.getCanvas().getBoundingClientRect();
    if (document.elementFromPoint(canvas.left + x, canvas.top + y) === map.getCanvas()) return;
    const { top, right, bottom, left } = clearance(map);
    map.easeTo({ center, offset: [(left - right) / 2, (top - bottom) / 2] }, BY_THE_MAP);
  }, [map, item && (keyOf(item) ?? item)]);
}
