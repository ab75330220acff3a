/** Each kind of point has its own shape as well as its own colour, on the map and in the legend. */

import type { VesselEvent } from "../data/generated";
import type { EventType, Verdict } from "../state/schema";

export const MARK_SIZE = 16;
export const MARK_EDGE = "#14202c";

export type Mark = Exclude<EventType, "detection"> | Verdict | "vessel" | "suspect";

// Most colours are from Okabe and Ito's set, which stays distinct under colour blindness.
export const MARKS = {
  fishing: { colour: "#e69f00", path: "M3.5 8a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0Z" },
  rendezvous: { colour: "#cc79a7", path: "M8 1.5 14.5 8 8 14.5 1.5 8Z" },
  loitering: { colour: "#009e73", path: "M3.5 3.5h9v9h-9Z" },
  gap: { colour: "#56b4e9", path: "M8 2 14 13H2Z" },
  dark_rendezvous: { colour: "#d55e00", path: "M1.5 3 8 7l6.5-4v10L8 9l-6.5 4Z" },
  area_visit: { colour: "#0072b2", path: "M8 2l6 4.5L11.7 13.5H4.3L2 6.5Z" },
  port_visit: { colour: "#8c6d46", path: "M2.5 2.5h3.5v7h4v-7h3.5v11h-11Z" },
  speed_range: { colour: "#b8c2cc", path: "M2 2.5 14.5 8 2 13.5 5 8Z" },
  matched: { colour: "#f0e442", path: "M6 2h4v4h4v4h-4v4H6v-4H2V6h4Z" },
  unmatched: { colour: "#b66dff", path: "M8 .5l2.5 5 5 2.5-5 2.5-2.5 5-2.5-5-5-2.5 5-2.5Z" },
  unknown: { colour: "#b8c2cc", path: "M5 2.5h6L14 8l-3 5.5H5L2 8Z" },
  vessel: { colour: "#ffffff", path: "M1.5 9H5V4h5v5h4.5L12 13.5H3.5Z" },
  suspect: { colour: "#e5484d", path: "M4 2l4 4 4-4 2 2-4 4 4 4-2 2-4-4-4 4-2-2 4-4-4-4Z" },
} satisfies Record<Mark, { colour: string; path: string }>;

/** A satellite detection's mark shows its verdict. */
export const markOfEvent = ({ type, verdict }: VesselEvent): Mark =>
  type === "detection" ? (verdict ?? "unknown") : type;

export function painted(mark: Mark, pixelRatio: number): ImageData {
  const size = MARK_SIZE * pixelRatio;
  const pen = new OffscreenCanvas(size, size).getContext("2d");
  if (!pen) return new ImageData(size, size);
  const path = new Path2D(MARKS[mark].path);
  Object.assign(pen, { fillStyle: MARKS[mark].colour, strokeStyle: MARK_EDGE, lineJoin: "round" });
  pen.scale(pixelRatio, pixelRatio);
  pen.fill(path);
  pen.stroke(path);
  return pen.getImageData(0, 0, size, size);
}
