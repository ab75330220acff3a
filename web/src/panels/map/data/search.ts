/** Turns the map's query into API requests, and joins the pages of each answer. */

import { firstMoment, lastMoment } from "../state/periods";
import {
  type AnyLayer,
  type EventType,
  type Filters,
  hasOtherTypes,
  type Query,
} from "../state/schema";
import { ApiProblem, call, type Upstream } from "./client";
import type { Result } from "./records";

const POINTS = { page: 10_000, most: 200_000 };
// An event is several times the size of a position, and a page is parsed in one go.
const EVENTS = { ...POINTS, page: 4000 };
// The API shortens a page whose outlines have too many vertices.
const OUTLINES = { page: 1000, most: 5000 };
/** When the results fill the map, this makes a cell some ten pixels wide. */
const CELLS_ACROSS = 100;

/** The events whose hours are effort: those that are ticked, or else fishing. Detections have none. */
export const typesOfEffort = ({ event_types }: Filters): EventType[] =>
  event_types && hasOtherTypes(event_types) ? event_types : ["fishing"];

/** The types that the events layer is confined to. A verdict implies detections. */
export const typesOfEvents = ({ event_types, verdicts }: Filters): EventType[] | undefined =>
  verdicts?.length ? ["detection"] : event_types;

export function requestFor(layer: AnyLayer, query: Query | null): object | null {
  if (!query?.layers.includes(layer)) return null;
  const { cell } = query.filters;
  const size = cell ? { cell } : { cells_across: CELLS_ACROSS };
  const grid = layer === "effort" && { by: ["cell"], ...size };
  return { ...conditionsOf(layer, query), ...grid };
}

/** What a layer's records must meet, which a search and an aggregate both take. */
export function conditionsOf(layer: AnyLayer, { filters, time, drawn }: Query): object {
  const { regions, buffer, near, radius, source } = filters;
  const where = { regions, geometry: drawn, buffer, near, radius, source };
  if (layer === "regions") {
    const { region_name: name, region_types: types, region_flags: flags, region_at: at } = filters;
    return { ...where, name, types, flags, at, with_geometry: true, simplified: true };
  }
  const { flags, vessels, mmsi, imo, name, watchlist, not_on, event_types, vessel_types } = filters;
  const who = { flags, vessels, mmsi, imo, name, watchlist, not_on, partial_names: true };
  const when = { from: time.from && firstMoment(time.from), to: time.to && lastMoment(time.to) };
  const what = {
    events: { types: event_types, verdicts: filters.verdicts, vessel_types },
    effort: { types: typesOfEffort(filters), vessel_types },
    vessels: { types: vessel_types },
    tracks: { types: vessel_types },
  };
  return { ...where, ...when, ...what[layer], ...who };
}

/** The outlines of the regions that the query is confined to, grown by its buffer. */
export function requestForOutlines(query: Query | null): object | null {
  const { regions, buffer, source } = query?.filters ?? {};
  return regions?.length ? { regions, buffer, source, with_geometry: true } : null;
}

export interface Search {
  upstream: Upstream;
  layer: AnyLayer;
  /** With `by`, it is an aggregate. */
  request: object;
  signal: AbortSignal;
  onProgress: (fetched: number, count: number) => void;
}

export async function search<R>(asked: Search): Promise<Result<R>> {
  try {
    return await allPages(asked);
  } catch (error) {
    if (ApiProblem.from(error).code !== "results_changed") throw error;
    return allPages(asked);
  }
}

async function allPages<R>({ upstream, layer, request, signal, onProgress }: Search) {
  const { page: limit, most } =
    layer === "regions" ? OUTLINES : layer === "events" ? EVENTS : POINTS;
  const resource = layer === "effort" ? "events" : layer;
  const path = `${resource}/${"by" in request ? "aggregate" : "search"}`;
  const items: R[] = [];
  let cursor: Result<R>["next"] = null;
  for (;;) {
    const body: object = { ...request, limit, cursor };
    const page = await call<Result<R>>(upstream, "POST", path, body, signal);
    items.push(...page.items);
    cursor = page.next;
    if (!cursor || items.length >= most) return { ...page, items };
    onProgress(items.length, page.count);
  }
}
