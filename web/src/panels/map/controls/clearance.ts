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

/** Returns the padding that keeps a place out from under the tools, notices, legend and sheet. */
export function clearance(map: MapLibreMap): Clearance {
  const container = map.getContainer();
  const whole = container.getBoundingClientRect();
  const covers = container.parentElement?.querySelectorAll(
    ".map-tools, .map-notices, .map-legend, .map-sheet",
  );
  const padding = { top: 0, right: 0, bottom: 0, left: 0 };
  for (const cover of covers ?? []) {
    const box = cover.getBoundingClientRect();
    if (!box.width || !box.height) continue;
    const depths = {
      top: box.bottom - whole.top,
      right: whole.right - box.left,
      bottom: whole.bottom - box.top,
      left: box.right - whole.left,
    };
    // A control in a corner is avoided from whichever side gives up less of the map.
    const loss = (side: keyof Clearance) =>
      (depths[side] - padding[side]) /
      (side === "top" || side === "bottom" ? whole.height : whole.width);
    const sides = Object.keys(depths) as (keyof Clearance)[];
    const side = sides.reduce((best, each) => (loss(each) < loss(best) ? each : best));
    padding[side] = Math.max(padding[side], depths[side]);
  }
  const [top, bottom] = within(whole.height, padding.top, padding.bottom);
  const [left, right] = within(whole.width, padding.left, padding.right);
  return { top, right, bottom, left };
}

function within(length: number, start: number, end: number): [number, number] {
  const scale = Math.min(1, (length * (1 - LEAST_CLEAR)) / (start + end + 2 * MARGIN_PIXELS));
  return [(start + MARGIN_PIXELS) * scale, (end + MARGIN_PIXELS) * scale];
}
