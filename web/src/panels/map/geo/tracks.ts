/** Which positions may be joined by a line. The thresholds are those of event detection. */

import type { Position } from "../data/generated";
import { nearest, type Point } from "./longitudes";

export const LONGEST_STEP_HOURS = 2;
const IMPOSSIBLE_KNOTS = 60;
const JITTER_MILES = 1;

export interface Fix {
  vessel: string;
  hour: number;
  point: Point;
}

export interface Lines {
  sailed: Point[][];
  /** Each joins the ends of a silence, in which the vessel may have gone anywhere. */
  silent: Point[][];
}

export function linesOf(positions: Position[]): Lines {
  const lines: Lines = { sailed: [], silent: [] };
  let open: Point[] | null = null;
  const fixes = trusted(positions);
  for (let index = 1; index < fixes.length; index++) {
    const from = fixes[index - 1] as Fix;
    const to = fixes[index] as Fix;
    const kind = kindOfStep(from, to);
    const end: Point = [nearest(to.point[0], from.point[0]), to.point[1]];
    if (kind === "silent") lines.silent.push([from.point, end]);
    if (kind === "sailed" && open) open.push(end);
    else if (kind === "sailed") {
      open = [from.point, end];
      lines.sailed.push(open);
    }
    // A line that has stepped over 180 degrees ends, and the next starts on the other side.
    if (kind !== "sailed" || end[0] !== to.point[0]) open = null;
  }
  return lines;
}

/** The lines and the playback both need them, and a large result is slow to sort. */
const known = new WeakMap<Position[], Fix[]>();

/** Returns the positions that are not suspect, in order of vessel and time. */
export function trusted(positions: Position[]): Fix[] {
  const fixes = known.get(positions) ?? sorted(positions);
  known.set(positions, fixes);
  return fixes;
}

function sorted(positions: Position[]): Fix[] {
  return positions
    .filter(({ suspect }) => !suspect)
    .map(({ vessel_id, mmsi, time, lon, lat }): Fix => {
      return {
        vessel: vessel_id ?? mmsi ?? "",
        hour: Date.parse(time) / 3_600_000,
        point: [lon, lat],
      };
    })
    .sort((a, b) => (a.vessel === b.vessel ? a.hour - b.hour : a.vessel < b.vessel ? -1 : 1));
}

export function kindOfStep(from: Fix, to: Fix): keyof Lines | null {
  const hours = to.hour - from.hour;
  const reach = Math.max(JITTER_MILES, IMPOSSIBLE_KNOTS * hours);
  if (from.vessel !== to.vessel || miles(from.point, to.point) > reach) return null;
  return hours > LONGEST_STEP_HOURS + 1e-6 ? "silent" : "sailed";
}

/** Rough nautical miles, on a plane. Enough to notice a jump that no vessel can make. */
function miles(from: Point, to: Point): number {
  const narrowing = Math.cos(((from[1] + to[1]) * Math.PI) / 360);
  const across = (nearest(to[0], from[0]) - from[0]) * narrowing;
  return 60 * Math.sqrt(across ** 2 + (to[1] - from[1]) ** 2);
}
