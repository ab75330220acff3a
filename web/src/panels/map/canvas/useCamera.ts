/**
 * Keeps the camera and the state in step. With no `view` the map fits the results, and only a move
 * by the user writes one. `visible` always says what is on the screen.
 */

import type { MapLibreMap } from "maplibre-gl";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { Json, PanelProps } from "../../contract";
import { clearance } from "../controls/clearance";
import { isOutOfSight, sightOf } from "../controls/sight";
import type { Results } from "../data/useResults";
import { type Box, onMap, rounded, wrapped } from "../geo/longitudes";
import { areaOfBox } from "../geo/outlines";
import { queryText, type View } from "../state/schema";

const BY_THE_STATE = { byTheState: true };
/** Pass it with a move that the map makes by itself. A map that fits its results goes on so. */
export const BY_THE_MAP = { byTheMap: true };
const CLOSEST_FIT = 11;

/** Returns a function that fits the map to the results. `sheet` names the one that covers a part. */
export function useCamera(
  map: MapLibreMap | null,
  view: View,
  results: Results,
  extent: Box | null,
  sheet: string | null,
  { state, amend, byAgent }: Pick<PanelProps, "state" | "amend" | "byAgent">,
): () => void {
  const [visible, setVisible] = useState<string>();
  const ownView = useRef<string>(undefined);
  const wanted = JSON.stringify(view);
  const write = useEffectEvent(amend);
  const isFitting = useEffectEvent(() => wanted === "{}");

  const obey = useEffectEvent((map: MapLibreMap) => {
    // The user may already be moving on from the view that they wrote.
    if (wanted === ownView.current) return;
    ownView.current = undefined;
    const fitted = extent && fitting(map, extent);
    map.jumpTo({ ...fitted, ...view }, BY_THE_STATE);
  });

  useEffect(() => {
    if (!map) return;
    const moved = map.on("moveend", (event) => {
      setVisible(JSON.stringify(areaOfBox(map.getBounds().toArray().flat() as Box)));
      if ("byTheState" in event || ("byTheMap" in event && isFitting())) return;
      ownView.current = JSON.stringify(viewOf(map));
      write({ view: viewOf(map) });
    });
    let frame = 0;
    const sizes = new ResizeObserver(([entry]) => {
      if (!entry?.contentRect.width || !entry.contentRect.height) return;
      map.resize(BY_THE_STATE);
      obey(map);
      // By then the legend has folded or unfolded for the new size.
      frame = requestAnimationFrame(() => obey(map));
    });
    sizes.observe(map.getContainer());
    return () => {
      cancelAnimationFrame(frame);
      moved.unsubscribe();
      sizes.disconnect();
    };
  }, [map]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a change of either moves the camera.
  useEffect(() => void (map && obey(map)), [map, wanted, String(extent)]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a sheet changes the room for a fit.
  useEffect(() => {
    const frame = requestAnimationFrame(() => map && isFitting() && obey(map));
    return () => cancelAnimationFrame(frame);
  }, [map, sheet]);

  // The agent cannot see the screen. If it changes the query and leaves the view, and all that it
  // finds is out of sight, the view is given up.
  const asked = queryText(state);
  const last = useRef({ asked, wanted, leftOver: false });
  useEffect(() => {
    const before = last.current;
    const changed = asked !== before.asked;
    const leftOver = wanted === before.wanted && (changed ? byAgent : before.leftOver);
    last.current = { asked, wanted, leftOver: leftOver && !extent };
    if (!leftOver || !map || !extent) return;
    if (!sightOf(map)(extent) || isOutOfSight(map, results)) write({ view: null });
  }, [map, asked, wanted, results, extent, byAgent]);

  // A replay brings back the area of another screen, and the agent may overwrite it.
  const stale = visible !== undefined && !sameArea(state.visible, JSON.parse(visible));
  useEffect(() => {
    if (stale && visible) write({ visible: JSON.parse(visible) });
  }, [stale, visible]);

  // The map may have panned to a record while the state still asks it to fit.
  return () =>
    map && wanted === "{}"
      ? map.jumpTo({ ...(extent && fitting(map, extent)) }, BY_THE_STATE)
      : amend({ view: null });
}

function sameArea(held: Json | undefined, area: { type: string; coordinates: Json }): boolean {
  const { type, coordinates } = Object(held);
  return JSON.stringify([type, coordinates]) === JSON.stringify([area.type, area.coordinates]);
}

function viewOf(map: MapLibreMap) {
  const { lng, lat } = map.getCenter();
  return {
    center: [rounded(wrapped(lng)), rounded(lat)],
    zoom: Math.max(0, rounded(map.getZoom())),
  };
}

function fitting(map: MapLibreMap, [west, south, east, north]: Box) {
  const box: Box = [west, onMap(south), east, onMap(north)];
  const [low, high] = [map.project([box[0], box[1]]), map.project([box[2], box[3]])];
  // A point or a line needs some room in both directions.
  const aspect = Math.min(4, Math.max(1 / 4, (high.x - low.x) / (low.y - high.y) || 1));
  return map.cameraForBounds(box, { padding: clearance(map, aspect), maxZoom: CLOSEST_FIT });
}
