/** The changes of state that the controls make. */

import type { Json, State } from "../../contract";
import type { VesselEvent } from "../data/generated";
import type { Result } from "../data/records";
import type { Area } from "../geo/outlines";
import { presets } from "./periods";
import { type Filters, type Query, USUAL_EVENTS } from "./schema";

export const CLEARED: State = {
  layers: null,
  filters: null,
  time: null,
  drawn: null,
  view: null,
  timeline: null,
};

/** The default query. It names the local source, to avoid a worldwide search of the live one. */
export function opening(now: number): State {
  return { layers: ["events"], filters: { source: "local" }, time: presets(now).thirty };
}

/** Whether it is the default query of some day. */
export function isOpening({ layers, filters, time, drawn }: Query): boolean {
  if (drawn || !time.to) return false;
  return JSON.stringify({ layers, filters, time }) === JSON.stringify(opening(Date.parse(time.to)));
}

/**
 * Returns the change that gives a default query with no events something to show: the last 30 days
 * that have data, and if those have no events either, their vessels.
 */
export function towardsData(query: Query, { count, provenance }: Result<unknown>): State | null {
  const cutoff = provenance.coverage?.cutoff;
  if (count || !cutoff) return null;
  const time = presets(Date.parse(cutoff)).thirty;
  const elsewhere = provenance.coverage?.status === "none" && time.to !== query.time.to;
  return elsewhere ? { time } : { layers: ["events", "vessels"] };
}

export const NO_CIRCLE: Filters = { near: undefined, radius: undefined };

/** Changes some filters. A search has only one area, so new regions replace any other. */
export function filtering(query: Query, changes: Filters): State {
  const toRegions = !!changes.regions?.length;
  const filters = { ...query.filters, ...changes, ...(toRegions && NO_CIRCLE) };
  // Only detections have a verdict, so of these two filters the last to change decides.
  if (changes.verdicts?.length) filters.event_types = ["detection"];
  else if (changes.event_types) filters.verdicts = undefined;
  // A buffer goes with the last outline that it could grow.
  if (!filters.regions?.length && !query.drawn) filters.buffer = undefined;
  const kept = Object.entries(filters).filter(
    ([, value]) => typeof value === "number" || value?.length,
  );
  const elsewhere = toRegions ? { drawn: null, view: null } : undefined;
  return { filters: Object.fromEntries(kept), ...elsewhere };
}

/** Searches a drawn area. A search has only one area, so this replaces any other. */
export function drawing(query: Query, area: Area): State {
  return { ...filtering(query, { regions: [], ...NO_CIRCLE }), drawn: area as unknown as Json };
}

export function erasingDrawn(query: Query): State {
  return { ...filtering({ ...query, drawn: undefined }, {}), drawn: null };
}

/** Searches for one vessel's track and events in the period, anywhere. `from` is among them. */
export function following(query: Query, id: string, from?: VesselEvent): State {
  const { source } = query.filters;
  // The local store gives these types only when they are asked for, and area visits need an area.
  const extra = (from?.type === "port_visit" || from?.type === "detection") && source !== "live";
  const types = extra && { event_types: [...USUAL_EVENTS, from.type] };
  const filters = { vessels: [id], ...(source && { source }), ...types };
  return { layers: ["events", "tracks"], filters, drawn: null, view: null };
}
