/** Turns the map's query into API requests, and joins the pages of each answer. */

import { firstMoment, lastMoment } from "../state/periods";
import type { Layer, Query } from "../state/schema";
import { ApiProblem, call, type Upstream } from "./client";
import type { Result } from "./records";

const POINTS = { page: 10_000, most: 200_000 };
// One outline can have hundreds of thousands of vertices.
const OUTLINES = { page: 10, most: 50 };

export function requestFor(layer: Layer, query: Query | null): object | null {
  if (!query?.layers.includes(layer)) return null;
  const { filters, time, drawn } = query;
  const { regions, buffer, near, radius, source } = filters;
  const where = { regions, geometry: drawn, buffer, near, radius, source };
  if (layer === "regions") {
    const { region_name: name, region_types: types, region_flags: flags, region_at: at } = filters;
    return { ...where, name, types, flags, at, with_geometry: true };
  }
  const { flags, vessels, mmsi, imo, name, watchlist, not_on, event_types, vessel_types } = filters;
  const when = { from: time.from && firstMoment(time.from), to: time.to && lastMoment(time.to) };
  const what = layer === "events" ? { types: event_types, vessel_types } : { types: vessel_types };
  return { ...where, ...when, ...what, flags, vessels, mmsi, imo, name, watchlist, not_on };
}

/** The outlines of the regions that the query is confined to, grown by its buffer. */
export function requestForOutlines(query: Query | null): object | null {
  const { regions, buffer, source } = query?.filters ?? {};
  return regions?.length ? { regions, buffer, source, with_geometry: true } : null;
}

export interface Search {
  upstream: Upstream;
  layer: Layer;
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
  const { page: limit, most } = layer === "regions" ? OUTLINES : POINTS;
  const items: R[] = [];
  let cursor: Result<R>["next"] = null;
  for (;;) {
    const body: object = { ...request, limit, cursor };
    const page = await call<Result<R>>(upstream, "POST", `${layer}/search`, body, signal);
    items.push(...page.items);
    cursor = page.next;
    if (!cursor || items.length >= most) return { ...page, items };
    onProgress(items.length, page.count);
  }
}
