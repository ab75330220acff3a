/** The order of the list of results. */

import type { Vessel, VesselEvent } from "../data/generated";
import type { AnyLayer } from "../state/schema";

/** An event's hours inside the area and the period, or all of them if that is not known. */
export const hoursOf = ({ hours_inside, hours }: VesselEvent) => hours_inside ?? hours;

/** Puts the records with the most hours first. Those that have none keep the API's order. */
export function ordered(layer: AnyLayer, records: unknown[]) {
  function hours(record: unknown): number | null | undefined {
    if (layer === "events") return hoursOf(record as VesselEvent);
    if (layer === "vessels") return (record as Vessel).hours_inside;
    return layer === "effort" ? (record as { hours: number }).hours : null;
  }
  const byHours = records.some((each) => typeof hours(each) === "number");
  if (!byHours) return { records, byHours };
  return { records: [...records].sort((a, b) => (hours(b) ?? -1) - (hours(a) ?? -1)), byHours };
}
