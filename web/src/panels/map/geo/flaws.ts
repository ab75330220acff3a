/** Finds what keeps drawn corners from enclosing an area. */

import { type Point, pairs } from "./longitudes";

export type Flaw = "flat" | "crossed";

// Clicks that are meant to be in a line stray from it by about this much.
const STRAY_PIXELS = 4;
// A shape that is this wide for its length is an area, however small it is on the screen.
const PLUMP = 0.05;

/** `corners` are in pixels, since what counts as a line depends on how exactly one can click. */
export function flawOf(corners: Point[]): Flaw | null {
  if (isFlat(corners)) return "flat";
  const edges = pairs([...corners, ...corners.slice(0, 1)]);
  const crossed = edges.some((one, index) => edges.slice(index + 2).some((e) => cross(one, e)));
  return crossed ? "crossed" : null;
}

function isFlat(corners: Point[]): boolean {
  const farthest = (from: Point) =>
    corners.reduce((best, each) => (distance(from, each) > distance(from, best) ? each : best));
  const start = farthest(corners[0] as Point);
  const end = farthest(start);
  const length = distance(start, end);
  if (!length) return true;
  const width = Math.max(...corners.map((each) => Math.abs(turn(start, end, each)))) / length;
  return width < Math.min(STRAY_PIXELS, PLUMP * length);
}

/** Whether each edge has an end on either side of the other. Edges that only meet do not cross. */
function cross([a, b]: [Point, Point], [c, d]: [Point, Point]): boolean {
  return turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0;
}

/** Twice the area of the triangle, with a sign that says which way it turns. */
function turn(a: Point, b: Point, c: Point): number {
  return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

const distance = (a: Point, b: Point) => Math.hypot(a[0] - b[0], a[1] - b[1]);
