/** The changes of state that the controls make. */

import type { Json, State } from "../../contract";
import type { Area } from "../geo/outlines";
import { presets } from "./periods";
import type { Filters, Query } from "./schema";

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

export const NO_CIRCLE: Filters = { near: undefined, radius: undefined };

/** Changes some filters. A search has only one area, so new regions replace any other. */
export function filtering(query: Query, changes: Filters): State {
  const toRegions = !!changes.regions?.length;
  const filters = { ...query.filters, ...changes, ...(toRegions && NO_CIRCLE) };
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

export const isMmsi = (text: string) => /^\d{9}$/.test(text);

/** Searches for one vessel's track and events in the period, anywhere. */
export function following(query: Query, id: string): State {
  const { source } = query.filters;
  const vessel: Filters = isMmsi(id) ? { mmsi: [id] } : { vessels: [id] };
  const filters = { ...vessel, ...(source && { source }) };
  return { layers: ["events", "tracks"], filters, drawn: null, view: null };
}

/** Puts the candidate in place of a name that the API could not resolve. */
export function choosing(query: Query, key: Choice, unresolved: string, id: string): State {
  if (key === "watchlist") {
    return filtering(
      query,
      query.filters.watchlist === unresolved ? { watchlist: id } : { not_on: id },
    );
  }
  const names = query.filters[key]?.map((name) => (name === unresolved ? id : name));
  return filtering(query, { [key]: [...new Set(names)] });
}

export type Choice = "regions" | "flags" | "watchlist";
