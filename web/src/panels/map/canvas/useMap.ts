/** Creates and removes the MapLibre map, and passes features to it. */

import type { Feature } from "geojson";
import { type GeoJSONSource, LngLat, MapLibreMap, setWorkerUrl } from "maplibre-gl";
import { type RefObject, useEffect, useState } from "react";
import type { PanelProps } from "../../contract";
import { collection } from "../geo/features";
import { onMap } from "../geo/longitudes";
import { MAX_ZOOM } from "../state/schema";
import { MARKS, type Mark, painted } from "./marks";
import { type SourceName, styleWith } from "./style";

setWorkerUrl(MAP_WORKER_URL);

const MARK_PIXEL_RATIO = 2;
const MIN_ZOOM = -1;

/** `map` is null until it can take data, and for good if the browser has no WebGL. */
export function useMap(
  container: RefObject<HTMLElement | null>,
  { tiles, dark, language }: Pick<PanelProps, "tiles" | "dark" | "language">,
): { map: MapLibreMap | null; unsupported: boolean } {
  const [map, setMap] = useState<MapLibreMap | null>(null);
  const [unsupported, setUnsupported] = useState(false);
  const tilesUrl = tiles?.url;

  useEffect(() => {
    if (!container.current) return;
    try {
      const made = create(container.current, tilesUrl, setMap);
      return () => {
        setMap(null);
        made.remove();
      };
    } catch {
      setUnsupported(true);
    }
  }, [container, tilesUrl]);

  useEffect(() => {
    map?.setGlobalStateProperty("dark", dark).setGlobalStateProperty("language", language);
  }, [map, dark, language]);

  return { map, unsupported };
}

function create(
  container: HTMLElement,
  tiles: string | undefined,
  onReady: (map: MapLibreMap) => void,
): MapLibreMap {
  const map = new MapLibreMap({
    container,
    style: styleWith(tiles),
    zoom: 1,
    maxZoom: MAX_ZOOM,
    // By default the world must fill the height, so a tall panel could never show all of it.
    transformConstrain: ({ lng, lat }, zoom) => ({
      center: new LngLat(lng, onMap(lat)),
      zoom: Math.max(MIN_ZOOM, Math.min(MAX_ZOOM, zoom)),
    }),
    fadeDuration: 0,
    // North stays up and the map flat, so that the visible area is a box.
    dragRotate: false,
    maxPitch: 0,
    // MapLibre's own control would read a credit as HTML.
    attributionControl: false,
    // It would take a hidden panel for a small one. The camera watches the size instead.
    trackResize: false,
  });
  map.touchZoomRotate.disableRotation();
  map.keyboard.disableRotation();
  map.once("style.load", () => {
    for (const mark of Object.keys(MARKS) as Mark[]) {
      map.addImage(mark, painted(mark, MARK_PIXEL_RATIO), { pixelRatio: MARK_PIXEL_RATIO });
    }
    onReady(map);
  });
  // Lets a test, or a developer's console, ask what is really drawn.
  Object.assign(container, { map });
  return map;
}

export function useSource(map: MapLibreMap | null, name: SourceName, features: Feature[]): void {
  useEffect(() => {
    map?.getSource<GeoJSONSource>(name)?.setData(collection(features));
  }, [map, name, features]);
}

let turns = Promise.resolve();

/**
 * Does as `useSource`, for features that may be many. MapLibre copies them on the page's thread,
 * so the sources take turns, and the page catches up in between.
 */
export function useLargeSource(map: MapLibreMap | null, name: SourceName, features: Feature[]) {
  useEffect(() => {
    const send = () => map?.getSource<GeoJSONSource>(name)?.setData(collection(features));
    if (!features.length) return void send();
    let current = true;
    turns = turns
      .then(() => new Promise((resume) => setTimeout(resume)))
      .then(() => void (current && send()))
      .catch(reportError);
    return () => {
      current = false;
    };
  }, [map, name, features]);
}
