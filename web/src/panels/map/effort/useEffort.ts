/** Draws the effort layer. Unless the query fixes the cells' size, the grid follows the zoom. */

import type { MapLibreMap } from "maplibre-gl";
import { useEffect, useMemo, useState } from "react";
import { useLargeSource } from "../canvas/useMap";
import type { Group } from "../data/generated";
import type { Cell, Result } from "../data/records";
import { conditionsOf } from "../data/search";
import { type Asking, useSearch } from "../data/useSearch";
import { feature, ringOf } from "../geo/features";
import type { Box } from "../geo/longitudes";
import type { Query } from "../state/schema";
import { asGrid, fieldsOf, type Look, lookFor, zoomToSee } from "./grids";
import { breaksFor, shadeOf } from "./scale";

/** How long the camera must rest, so that several steps of zoom make one request. */
const REST_MS = 150;

export interface Effort {
  /** The grid that is drawn. */
  grid: Result<Cell> | undefined;
  breaks: number[];
  /** The state of the grid for this zoom. Until it comes, the one before stays. */
  status: "off" | "loading" | "failed" | "done";
  retry: () => void;
}

export function useEffort(
  map: MapLibreMap | null,
  { upstream, attempt }: Asking,
  query: Query | null,
  whole: Result<Cell> | undefined,
): Effort {
  const isFixed = !!query?.filters.cell;
  const look = useLook(map, isFixed ? undefined : whole);
  const [retries, setRetries] = useState(0);
  const request = query && look && { ...conditionsOf("effort", query), ...fieldsOf(look) };
  const asking = { upstream, attempt: attempt + retries };
  const { status, result } = useSearch<Group>(asking, "effort", request);

  const fetched = useMemo(() => result && asGrid(result), [result]);
  const [last, setLast] = useState({ whole, grid: whole });
  const grid = fetched ?? (status === "loading" && last.whole === whole ? last.grid : whole);
  if (last.whole !== whole || last.grid !== grid) setLast({ whole, grid });

  const { breaks, features } = useMemo(() => shaded(grid?.items ?? [], isFixed), [grid, isFixed]);
  useLargeSource(map, "effort", features);
  return { grid, breaks, status, retry: () => setRetries(retries + 1) };
}

function useLook(map: MapLibreMap | null, whole: Result<Cell> | undefined): Look | null {
  const [chosen, setChosen] = useState<{ whole: Result<Cell>; look: Look | null }>();
  useEffect(() => {
    if (!map || !whole) return;
    let look: Look | null = null;
    let timer: number | undefined;
    const choose = () => {
      const { clientWidth: width, clientHeight: height } = map.getCanvas();
      if (!width || !height || map.isMoving()) return;
      look = lookFor(whole, { box: map.getBounds().toArray().flat() as Box, width, height }, look);
      setChosen({ whole, look });
    };
    const chooseSoon = () => {
      clearTimeout(timer);
      timer = window.setTimeout(choose, REST_MS);
    };
    const moves = map.on("moveend", chooseSoon);
    chooseSoon();
    return () => {
      moves.unsubscribe();
      clearTimeout(timer);
    };
  }, [map, whole]);
  return chosen && chosen.whole === whole ? chosen.look : null;
}

/** A cell of a fixed size can be too small to see, so it also gets a dot for those zooms. */
function shaded(cells: Cell[], isFixed: boolean) {
  const breaks = breaksFor(cells.map(({ hours }) => hours));
  const features = cells.flatMap((cell, index) => {
    const properties = { index, hours: cell.hours, shade: shadeOf(cell.hours, breaks) };
    const square = feature({ type: "Polygon", coordinates: [ringOf(cell)] }, properties);
    if (!isFixed) return square;
    const dot = { ...properties, dotBelowZoom: zoomToSee(cell.size) };
    return [square, feature({ type: "Point", coordinates: [cell.lon, cell.lat] }, dot)];
  });
  return { breaks, features };
}
