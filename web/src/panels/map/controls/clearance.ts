/** Measures the part of the map that no control covers, so that the camera can aim at it. */

import type { MapLibreMap } from "maplibre-gl";

const MARGIN_PIXELS = 28;
/** The share of the map's width and height that is always left for the results. */
const LEAST_CLEAR = 0.25;

export interface Clearance {
  top: number;
  right: number;
  bottom: number;
  left: number;
}

const SIDES = ["top", "right", "bottom", "left"] as const;
const COVERS = ".map-tools, .map-notices, .map-legend, .map-sketching, .map-sheet";

/**
 * Returns the padding that keeps a place out from under the tools, notices, legend and sheet.
 *
 * A control in a corner can be avoided from either of two sides. Of all the ways, this takes the one
 * in which a box of that `aspect` (its width over its height) comes out largest.
 */
export function clearance(map: MapLibreMap, aspect = 1): Clearance {
  const container = map.getContainer();
  const whole = container.getBoundingClientRect();
  let ways: Clearance[] = [{ top: 0, right: 0, bottom: 0, left: 0 }];
  for (const cover of container.parentElement?.querySelectorAll(COVERS) ?? []) {
    const box = cover.getBoundingClientRect();
    if (!box.width || !box.height || cover.matches("[data-covered=true]")) continue;
    const depths = {
      top: box.bottom - whole.top,
      right: whole.right - box.left,
      bottom: whole.bottom - box.top,
      left: box.right - whole.left,
    };
    ways = ways.flatMap((way) =>
      SIDES.map((side) => ({ ...way, [side]: Math.max(way[side], depths[side]) })),
    );
  }
  const merit = ({ top, right, bottom, left }: Clearance) => {
    const width = whole.width - left - right - 2 * MARGIN_PIXELS;
    const height = whole.height - top - bottom - 2 * MARGIN_PIXELS;
    // Where the box comes out the same, the way that leaves more room wins.
    return Math.min(width / aspect, height) + (width + height) / 1000;
  };
  const padding = ways.reduce((best, way) => (merit(way) > merit(best) ? way : best));
  const [top, bottom] = within(whole.height, padding.top, padding.bottom);
  const [left, right] = within(whole.width, padding.left, padding.right);
  return { top, right, bottom, left };
}

function within(length: number, start: number, end: number): [number, number] {
  const scale = Math.min(1, (length * (1 - LEAST_CLEAR)) / (start + end + 2 * MARGIN_PIXELS));
  return [(start + MARGIN_PIXELS) * scale, (end + MARGIN_PIXELS) * scale];
}
