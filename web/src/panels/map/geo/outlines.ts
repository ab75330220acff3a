/** Areas as the API reads them: an edge is straight in degrees, and mostly goes the short way round. */

import type { MultiPolygon, Polygon } from "geojson";
import { type Box, divided, nearest, type Point, pairs, rounded, wrapped } from "./longitudes";

export type Area = Polygon | MultiPolygon;

// Such an edge is a curve on a Mercator map, which pieces of this length follow to some 100 m.
const DRAWN_DEGREES = 0.5;
// Well short of 180, beyond which an edge would be taken to go round the other way.
const LONGEST_DEGREES = 120;
// Outside a box, an edge of this many degrees always crosses 180.
const WIDE_DEGREES = 270;

const onSeam = (point?: Point) => point !== undefined && Math.abs(point[0]) === 180;
const alongSeam = (a?: Point, b?: Point) => onSeam(a) && a?.[0] === b?.[0];

export function polygonsOf(area: Area): Point[][][] {
  return (area.type === "Polygon" ? [area.coordinates] : area.coordinates) as Point[][][];
}

/** Whether the edge that ends at that index really goes the long way round. */
type LongEdge = (ring: Point[], index: number) => boolean;

/** Lets longitude run on past 180, so that no edge jumps across the map. */
function unwrapped(ring: Point[], isLong: LongEdge, near = ring[0]?.[0] ?? 0): Point[] {
  const first = ring[0]?.[0] ?? 0;
  let shift = nearest(first, near) - first;
  const points = ring.map(([lon, lat], index): Point => {
    const step = lon - (ring[index - 1]?.[0] ?? lon);
    if (Math.abs(step) > 180 && !isLong(ring, index)) shift -= 360 * Math.sign(step);
    return [lon + shift, lat];
  });
  const [start, end] = [points[0], points.at(-1)];
  if (!start || !end || Math.abs(start[0] - end[0]) < 180) return points;
  const pole = 90 * Math.sign(ring.reduce((sum, [, lat]) => sum + lat, 0));
  return [...points, [end[0], pole], [start[0], pole], start];
}

/** A band round the world does have an edge from -180 to 180, and then turns along the seam. */
export function spansTheWorld(ring: Point[], index: number): boolean {
  const [before, from, to, after] = [-2, -1, 0, 1].map((offset) => ring[index + offset]);
  return onSeam(from) && onSeam(to) && (alongSeam(before, from) || alongSeam(to, after));
}

/** Whether a shell keeps its edges of over 180 degrees, because it runs anticlockwise as written. */
export function isWide(shell: Point[]): boolean {
  const edges = [...pairs(shell)];
  const isBox = edges.length === 4 && edges.every(([a, b]) => a[0] === b[0] || a[1] === b[1]);
  const doubtful = isBox || edges.every(([a, b]) => Math.abs(a[0] - b[0]) < WIDE_DEGREES);
  return doubtful && edges.reduce((sum, [a, b]) => sum + a[0] * b[1] - b[0] * a[1], 0) > 0;
}

export function unwrappedPolygon([shell = [], ...holes]: Point[][], isLong: LongEdge): Point[][] {
  const outer = unwrapped(shell, isLong);
  const middle = outer.reduce((sum, [lon]) => sum + lon, 0) / outer.length;
  return [outer, ...holes.map((hole) => unwrapped(hole, isLong, middle))];
}

export function asDrawn(polygons: Point[][][]): Point[][][] {
  return polygons.map((rings) => rings.map((ring) => divided(ring, DRAWN_DEGREES)));
}

/** The rings without their edges along 180 degrees, which are a cut and not a boundary. */
export function edgesOf(polygons: Point[][][]): Point[][] {
  const cut = (point: Point) => Math.abs(Math.abs(point[0]) - 180) < 1e-6;
  return polygons.flat().flatMap((ring) => {
    const lines = [ring.slice(0, 1)];
    for (const [from, to] of pairs(ring)) {
      if (cut(from) && cut(to)) lines.push([to]);
      else lines.at(-1)?.push(to);
    }
    return lines.filter((line) => line.length > 1);
  });
}

/** From corners whose longitudes run on past 180, as the map gives them. */
export function areaWithin(corners: Point[]): Polygon {
  const ring = divided([...corners, ...corners.slice(0, 1)], LONGEST_DEGREES);
  const points = ring.map(([lon, lat]) => [rounded(wrapped(lon)), rounded(lat)]);
  return { type: "Polygon", coordinates: [points] };
}

/** Cut in two where it crosses 180 degrees, as GeoJSON asks. */
export function areaOfBox([left, south, right, north]: Box): Area {
  const part = (west: number, east: number) =>
    areaWithin([
      [west, south],
      [east, south],
      [east, north],
      [west, north],
    ]);
  if (right - left >= 360) return part(-180, 180);
  const west = rounded(nearest(left, 0));
  const east = rounded(west + right - left);
  if (east <= 180) return part(west, east);
  if (west === 180) return part(-180, east - 360);
  const parts = [part(west, 180), part(-180, east - 360)];
  return { type: "MultiPolygon", coordinates: parts.map((each) => each.coordinates) };
}
