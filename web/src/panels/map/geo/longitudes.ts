/** Helpers for longitudes, which wrap around at 180 degrees. */

export type Point = [lon: number, lat: number];

/** West, south, east and north. Across 180 degrees, east runs on past it. */
export type Box = [number, number, number, number];

export const wrapped = (lon: number) => (Math.abs(lon) <= 180 ? lon : nearest(lon, 0));

/** The same meridian, written so that the way to it from `to` is the short one. */
export const nearest = (lon: number, to: number) => lon - 360 * Math.round((lon - to) / 360);

/** Rounds to about ten metres, which keeps the state short. */
export const rounded = (degrees: number) => Number(degrees.toFixed(4));

/** Clamps a latitude, because a Mercator map stops short of the poles. */
export const onMap = (lat: number) => Math.max(-85, Math.min(85, lat));

export function pairs<T>(all: T[]): [T, T][] {
  return all.slice(1).map((each, index) => [all[index] as T, each]);
}

/** The narrowest box, which leaves out the widest stretch of longitude that has no point. */
export function boxAround(points: Point[]): Box | null {
  if (!points.length) return null;
  const lons = new Float64Array(points.length);
  let [south, north] = [90, -90];
  points.forEach((point, index) => {
    lons[index] = wrapped(point[0]);
    south = Math.min(south, point[1]);
    north = Math.max(north, point[1]);
  });
  lons.sort();
  let [west, east] = [lons[0] as number, lons.at(-1) as number];
  let before = west;
  for (const after of lons) {
    if (before + 360 - after < east - west) [west, east] = [after, before + 360];
    before = after;
  }
  return [west, south, east, north];
}

/** Adds points, so that no edge spans more than that many degrees. */
export function divided(line: Point[], degrees: number): Point[] {
  const rest = pairs(line).flatMap(([[lon, lat], end]) => {
    const [across, up] = [end[0] - lon, end[1] - lat];
    const steps = Math.ceil(Math.max(Math.abs(across), Math.abs(up)) / degrees);
    const between = Array.from({ length: steps - 1 }, (_, step): Point => {
      return [lon + (across * (step + 1)) / steps, lat + (up * (step + 1)) / steps];
    });
    return [...between, end];
  });
  return [...line.slice(0, 1), ...rest];
}
