/** The changes of state that the controls make. */

import type { Json, State } from "../../contract";
import type { Area } from "../geo/outlines";
import { presets } from "./periods";
import type { Filters, Query } from "./schema";

export const CLEARED: State = { layers: null, filters: null, time: null, drawn: null, view: null };

/** The default query. It names the local source, to avoid a worldwide search of the live one. */
export function opening(now: number): State {
  return { layers: ["events"], filters: { source: "local" }, time: presets(now).thirty };
}

export function filtering(query: Query, changes: Filters): State {
  const kept = Object.entries({ ...query.filters, ...changes }).filter(
    ([, value]) => value?.length,
  );
  const elsewhere = changes.regions?.length ? { drawn: null, view: null } : undefined;
  return { filters: Object.fromEntries(kept), ...elsewhere };
}

/** Searches a drawn area. A search has only one area, so this replaces any regions. */
export function drawing(query: Query, area: Area): State {
  return { ...filtering(query, { regions: [] }), drawn: area as unknown as Json };
}

/** Searches for one vessel's track and events in the period, anywhere. */
export function following(query: Query, mmsi: string): State {
  const { source } = query.filters;
  const filters = { mmsi: [mmsi], ...(source && { source }) };
  return { layers: ["events", "tracks"], filters, drawn: null, view: null };
}

/** Puts the candidate in place of a name that the API could not resolve. */
export function choosing(query: Query, key: Choice, unresolved: string, id: string): State {
  if (key === "watchlist") return filtering(query, { watchlist: id });
  const names = query.filters[key]?.map((name) => (name === unresolved ? id : name));
  return filtering(query, { [key]: [...new Set(names)] });
}

export type Choice = "regions" | "flags" | "watchlist";
