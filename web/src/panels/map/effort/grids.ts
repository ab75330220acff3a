/** Grids of hours, and which one suits the part of the world that is on the screen. */

import type { Group } from "../data/generated";
import type { Cell, Result } from "../data/records";
import { type Box, wrapped } from "../geo/longitudes";

export const SIZES = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5];
/** The whole query's grid is kept while its cells are between these widths on the screen. */
const KEPT_PIXELS = { least: 4, most: 16 };
const LEAST_PIXELS = 5;
/** A large screen gets larger cells. */
const MOST_ON_SCREEN = 12_000;
/** The share of the screen that is fetched beyond each edge, so that a small move needs nothing. */
const MARGIN = 0.2;

export interface Sight {
  box: Box;
  width: number;
  height: number;
}

/** A grid to ask for. With no box, it is of the whole query. */
export interface Look {
  size: number;
  box?: Box;
}

export const sizeOf = ({ query }: Result<unknown>) => Number(query.cell);

/** The zoom at which a cell of that size is a pixel wide. At zoom 0, the world has 512. */
export const zoomToSee = (size: number) => Math.log2(360 / 512 / size);

/** Gives each cell of an aggregate its centre and size, and puts the busiest first. */
export function asGrid(result: Result<Group>): Result<Cell> {
  const size = sizeOf(result);
  const items = (result.items as Cell[]).map((cell) => {
    const [lon, lat] = [cell.cell_lon + size / 2, cell.cell_lat + size / 2];
    return { ...cell, lon, lat, size };
  });
  return { ...result, items: items.sort((a, b) => b.hours - a.hours) };
}

/** Chooses the grid for a sight: null for the whole query's own, and `last` while it will do. */
export function lookFor(whole: Result<Cell>, sight: Sight, last: Look | null): Look | null {
  const [west, south, east, north] = sight.box;
  const degreesInPixel = (east - west) / sight.width;
  const pixels = sizeOf(whole) / degreesInPixel;
  if (!whole.count || (pixels >= KEPT_PIXELS.least && pixels <= KEPT_PIXELS.most)) return null;

  const wanted = Math.max(LEAST_PIXELS, Math.sqrt((sight.width * sight.height) / MOST_ON_SCREEN));
  // A coarser grid has fewer cells than the whole one, so they need only be large enough to see.
  const least = (pixels < KEPT_PIXELS.least ? KEPT_PIXELS.least : wanted) * degreesInPixel;
  const size = SIZES.find((each) => each >= least) ?? Math.max(...SIZES);
  if (size === sizeOf(whole)) return null;
  if (last?.size === size && (!last.box || holds(last.box, sight.box))) return last;
  if (size > sizeOf(whole)) return { size };

  const [across, up] = [(east - west) * MARGIN, (north - south) * MARGIN];
  const box: Box = [west - across, south - up, east + across, north + up];
  const hasAll = whole.items.every(({ cell_lon, cell_lat, size }) =>
    holds(box, [cell_lon, cell_lat, cell_lon + size, cell_lat + size]),
  );
  return hasAll ? { size } : { size, box };
}

/** The fields that ask the API for that grid. */
export function fieldsOf({ size, box }: Look): object {
  if (!box) return { by: ["cell"], cell: size };
  const [west, south, east, north] = box;
  const [left, right] = east - west < 360 ? [wrapped(west), wrapped(east)] : [-180, 180];
  const cells_in = [left, Math.max(south, -90), right, Math.min(north, 90)];
  return { by: ["cell"], cell: size, cells_in };
}

/** Whether the first box holds the second, on any copy of the world. */
function holds([west, south, east, north]: Box, [left, bottom, right, top]: Box): boolean {
  const turn = 360 * Math.floor((left - west) / 360);
  return (right - turn <= east || east - west >= 360) && bottom >= south && top <= north;
}
