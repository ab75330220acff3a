/** Drawing a polygon, corner by corner, with a pointer or with the keyboard. */

import type { Feature } from "geojson";
import type { LngLat, MapLibreMap, MapMouseEvent } from "maplibre-gl";
import { useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { feature } from "../geo/features";
import { type Flaw, flawOf } from "../geo/flaws";
import { nearest, type Point } from "../geo/longitudes";
import { type Area, areaWithin, asDrawn } from "../geo/outlines";
import { useSource } from "./useMap";

const SNAP_PIXELS = 8;
const OWN_KEYS = "input, textarea, select, dialog, [role=dialog]";

export interface Sketch {
  active: boolean;
  complete: boolean;
  /** Why the corners were not taken as an area. They stay, so that they can be corrected. */
  flaw: Flaw | null;
  start: () => void;
  finish: () => void;
  /** Takes back the last corner. */
  undo: () => void;
  cancel: () => void;
}

export function useSketch(map: MapLibreMap | null, onDrawn: (area: Area) => void): Sketch {
  const [corners, setCorners] = useState<Point[] | null>(null);
  const [refused, setRefused] = useState<{ corners: Point[]; flaw: Flaw }>();
  const active = corners !== null;
  const complete = active && corners.length >= 3;
  const features = useMemo(() => (corners?.length ? featuresOf(corners) : []), [corners]);
  useSource(map, "sketch", features);

  const cancel = () => setCorners(null);
  const undo = () => setCorners(corners?.slice(0, -1) ?? null);
  function finish() {
    if (!complete || !map) return;
    const flaw = flawOf(corners.map((each) => map.project(each)).map(({ x, y }) => [x, y]));
    if (flaw) return setRefused({ corners, flaw });
    onDrawn(areaWithin(corners));
    cancel();
  }
  function add(map: MapLibreMap, { lng, lat }: LngLat) {
    const snaps = (corner?: Point) =>
      corner &&
      map.project([nearest(corner[0], lng), corner[1]]).dist(map.project([lng, lat])) < SNAP_PIXELS;
    if (snaps(corners?.[0]) || snaps(corners?.at(-1))) finish();
    else setCorners([...(corners ?? []), [lng, lat]]);
  }

  const onClick = useEffectEvent(({ target, lngLat }: MapMouseEvent) => add(target, lngLat));
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    // A zoom button may have the focus. Enter and Space are then its own, as all keys are a form's.
    const onCanvas = event.target === map?.getCanvas();
    if (event.target instanceof Element && event.target.closest(OWN_KEYS)) return;
    if (event.key === "Escape") cancel();
    else if (event.key === "Backspace") undo();
    else if (event.key === "Enter" && onCanvas) finish();
    else if (event.key === " " && onCanvas && map) add(map, map.getCenter());
    else return;
    event.preventDefault();
  });

  useEffect(() => {
    if (!map || !active) return;
    const listening = new AbortController();
    const clicks = map.on("click", (event) => onClick(event));
    document.addEventListener("keydown", (event) => onKey(event), listening);
    map.getCanvas().focus();
    map.doubleClickZoom.disable();
    return () => {
      listening.abort();
      clicks.unsubscribe();
      map.doubleClickZoom.enable();
    };
  }, [map, active]);

  useNoZoomOnFinishing(map, active);

  const flaw = refused && refused.corners === corners ? refused.flaw : null;
  return { active, complete, flaw, start: () => setCorners([]), finish, undo, cancel };
}

/** Keeps the double click that ends a drawing from zooming: by then, the drawing is over. */
function useNoZoomOnFinishing(map: MapLibreMap | null, active: boolean): void {
  const begunInDrawing = useRef(false);
  const onPress = useEffectEvent(({ originalEvent }: MapMouseEvent) => {
    if (originalEvent.detail <= 1) begunInDrawing.current = active;
  });
  useEffect(() => {
    if (!map) return;
    const presses = map.on("mousedown", (event) => onPress(event));
    const doubles = map.on("dblclick", (event) => begunInDrawing.current && event.preventDefault());
    return () => {
      presses.unsubscribe();
      doubles.unsubscribe();
    };
  }, [map]);
}

function featuresOf(corners: Point[]): Feature[] {
  const edges = asDrawn([[[...corners, ...corners.slice(0, 1)]]]).flat();
  return [
    feature({ type: "MultiLineString", coordinates: edges }),
    feature({ type: "MultiPoint", coordinates: corners }),
  ];
}
