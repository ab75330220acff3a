/** Records as GeoJSON. A feature carries only how to draw it and, if it is one record, its index. */

import type { Feature, FeatureCollection, Geometry } from "geojson";
import { markOfEvent } from "../canvas/marks";
import type { Position, Vessel, VesselEvent } from "../data/generated";
import type { Cell, Region } from "../data/records";
import { onMap, type Point } from "./longitudes";
import {
  type Area,
  asDrawn,
  edgesOf,
  isWide,
  polygonsOf,
  spansTheWorld,
  unwrappedPolygon,
} from "./outlines";
import { linesOf } from "./tracks";

export const feature = (geometry: Geometry, properties: object = {}): Feature => ({
  type: "Feature",
  geometry,
  properties,
});

export const collection = (features: Feature[]): FeatureCollection => ({
  type: "FeatureCollection",
  features,
});

/** The live source can say who a vessel is without saying where. */
export function placeOf({ lon, lat }: Pick<Vessel, "lon" | "lat">): Point | null {
  return typeof lon === "number" && typeof lat === "number" ? [lon, lat] : null;
}

// So many already cover a screen, and MapLibre places each again whenever the camera moves.
export const MOST_SHAPES = 3000;

/**
 * Returns a feature for each shape, and one for all the dots of a kind.
 *
 * Handing 100,000 features to MapLibre would block the page for a second.
 */
function marks<R extends Pick<Vessel, "lon" | "lat">>(records: R[], markOf: (each: R) => string) {
  const crowded = records.filter((each) => markOf(each) !== "position").length > MOST_SHAPES;
  const shapes: Feature[] = [];
  const dots: Record<string, Point[]> = {};
  records.forEach((record, index) => {
    const [mark, coordinates] = [markOf(record), placeOf(record)];
    if (!coordinates) return;
    if (crowded || mark === "position") {
      dots[mark] ??= [];
      dots[mark].push(coordinates);
    } else shapes.push(feature({ type: "Point", coordinates }, { index, mark, crowded }));
  });
  const crowds = Object.entries(dots).map(([mark, coordinates]) =>
    feature({ type: "MultiPoint", coordinates }, { mark, crowded: true }),
  );
  return [...crowds, ...shapes];
}

/** Fishing and matched detections are by far the commonest, so they go under the other marks. */
export function ofEvents(events: VesselEvent[]): Feature[] {
  const height = ({ properties }: Feature) =>
    Number(!["fishing", "matched"].includes(properties?.mark));
  return marks(events, markOfEvent).sort((a, b) => height(a) - height(b));
}

export const ofVessels = (vessels: Vessel[]) => marks(vessels, () => "vessel");

export const ofPositions = (positions: Position[]) =>
  marks(positions, ({ suspect }) => (suspect ? "suspect" : "position"));

export function ofTracks(positions: Position[]): Feature[] {
  return Object.entries(linesOf(positions)).flatMap(([mark, all]: [string, Point[][]]) =>
    all.map((coordinates) => feature({ type: "LineString", coordinates }, { mark })),
  );
}

/** A cell's outline. A grid can reach past the pole, where the map cannot. */
export function ringOf({ cell_lon: west, cell_lat, size }: Cell): Point[] {
  const [east, south, north] = [west + size, onMap(cell_lat), onMap(cell_lat + size)];
  return [
    [west, south],
    [east, south],
    [east, north],
    [west, north],
    [west, south],
  ];
}

export function ofRegions(regions: Region[]): Feature[] {
  return regions.flatMap(({ geometry, coarse }, index) =>
    filledAndEdged(polygonsOf(geometry), { index, mark: coarse ? "coarse" : "exact" }),
  );
}

export function ofDrawing(area: Area): Feature[] {
  const polygons = polygonsOf(area).map((rings) => {
    const [shell = []] = rings;
    const wide = isWide(shell);
    return unwrappedPolygon(
      rings,
      (ring, index) => (wide && ring === shell) || spansTheWorld(ring, index),
    );
  });
  return filledAndEdged(polygons, {});
}

function filledAndEdged(polygons: Point[][][], properties: object): Feature[] {
  const coordinates = asDrawn(polygons);
  return [
    feature({ type: "MultiPolygon", coordinates }, properties),
    feature({ type: "MultiLineString", coordinates: edgesOf(coordinates) }, properties),
  ];
}

/** The points that a view of these features must hold. A suspect position is not one. */
export function pointsOf(features: Feature[]): Point[] {
  const lists = features.map(({ geometry, properties }) => {
    if (properties?.mark === "suspect") return [];
    if (geometry.type === "MultiPolygon") return geometry.coordinates.flat(2);
    if (geometry.type === "MultiPoint") return geometry.coordinates;
    return geometry.type === "Point" ? [geometry.coordinates] : [];
  });
  return lists.flat() as Point[];
}
