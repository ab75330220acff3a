/**
 * What the map's state may hold. A sandbox or a link can put anything there.
 *
 * agents/shippy/map_state.py refuses the same states, so that the agent learns of its mistake.
 * tests/web/test_map_state.py holds the two together.
 */

import * as z from "zod";
import type { State } from "../../contract";
import { isBackwards } from "./periods";

// Otherwise zod tries to compile its parsers, which the page's policy forbids.
z.config({ jitless: true });

/** The layers that are lists of records. */
export const LAYERS = ["events", "vessels", "tracks", "regions"] as const;
export const ALL_LAYERS = [...LAYERS, "effort"] as const;
export const MEASURES = ["hours", "count"] as const;
/** What the local store gives when no type is asked for. */
export const USUAL_EVENTS = ["fishing", "rendezvous", "loitering", "gap"] as const;
export const LOCAL_EVENTS = [
  ...USUAL_EVENTS,
  ...(["area_visit", "port_visit", "detection"] as const),
];
export const EVENT_TYPES = [...LOCAL_EVENTS, ...(["dark_rendezvous", "speed_range"] as const)];
export const VERDICTS = ["matched", "unmatched", "unknown"] as const;
export const VESSEL_TYPES = [
  ...(["fishing", "cargo", "tanker", "passenger"] as const),
  ...(["tug", "pleasure", "military", "other"] as const),
];
export const MAX_ZOOM = 16;

const text = z.string().trim().min(1).max(200);
const latitude = z.number().min(-90).max(90);
const point = z.tuple([z.number().min(-180).max(180), latitude]);
const moment = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);
const ring = z.array(z.tuple([z.number().min(-360).max(360), latitude], z.number())).min(4);
const rings = z.array(ring).min(1);

const filters = z
  .strictObject({
    regions: z.array(text).max(50),
    buffer: z.number().positive().max(500),
    near: point,
    radius: z.number().positive().max(3000),
    event_types: z.array(z.enum(EVENT_TYPES)),
    verdicts: z.array(z.enum(VERDICTS)),
    vessel_types: z.array(z.enum(VESSEL_TYPES)),
    flags: z.array(text).max(300),
    vessels: z.array(text).max(5000),
    mmsi: z.array(z.string().regex(/^\d{1,9}$/)).max(5000),
    imo: z.string().regex(/^\d{7}$/),
    name: text,
    watchlist: text,
    not_on: text,
    source: z.enum(["local", "live"]),
    cell: z.number().min(0.001).max(90),
    region_name: text,
    region_types: z.array(z.enum(["eez", "mpa", "area"])),
    region_flags: z.array(text).max(300),
    region_at: point,
  })
  .partial();

const time = z
  .strictObject({ from: moment, to: moment })
  .partial()
  .refine((period) => !isBackwards(period));

const area = z.discriminatedUnion("type", [
  z.object({ type: z.literal("Polygon"), coordinates: rings }),
  z.object({ type: z.literal("MultiPolygon"), coordinates: z.array(rings).min(1) }),
]);

/** Whether any of the types is not that of satellite detections, which have verdicts and no hours. */
export const hasOtherTypes = (types: EventType[] = []) => types.some((e) => e !== "detection");

const query = z
  .object({
    layers: z.array(z.enum(ALL_LAYERS)).default(["events"]),
    filters: filters.default({}),
    time: time.default({}),
    drawn: area.optional(),
  })
  .refine((given) => !(given.drawn && given.filters.regions?.length), {
    path: ["drawn + filters.regions"],
  })
  .refine(({ drawn, filters }) => !(filters.near && drawn), { path: ["drawn + filters.near"] })
  .refine(({ filters }) => !(filters.near && filters.regions?.length), {
    path: ["filters.near + filters.regions"],
  })
  .refine(({ filters }) => !filters.near === !filters.radius, {
    path: ["filters.near + filters.radius"],
  })
  .refine(({ drawn, filters }) => !filters.buffer || !!drawn || !!filters.regions?.length, {
    path: ["filters.buffer"],
  })
  .refine(({ filters }) => !filters.verdicts?.length || !hasOtherTypes(filters.event_types), {
    path: ["filters.verdicts + filters.event_types"],
  });

const view = z.strictObject({ center: point, zoom: z.number().min(0).max(MAX_ZOOM) }).partial();

const timeline = z
  .strictObject({ measure: z.enum(MEASURES), at: moment, playing: z.boolean() })
  .partial();

export type Layer = (typeof LAYERS)[number];
export type AnyLayer = (typeof ALL_LAYERS)[number];
export type Measure = (typeof MEASURES)[number];
export type Timeline = z.infer<typeof timeline>;
export type EventType = (typeof EVENT_TYPES)[number];
export type Verdict = (typeof VERDICTS)[number];
export type Filters = z.infer<typeof filters>;
export type Query = z.infer<typeof query>;
export type View = z.infer<typeof view>;

export interface Reading {
  /** Null if any part is invalid: without that part, the query would find too much. */
  query: Query | null;
  view: View;
  timeline: Timeline;
  /** The paths of the invalid parts of the query. */
  faults: string[];
  /** The keys that were ignored. None of them is part of the query. */
  ignored: string[];
}

/** The schema of each top-level key that the map reads. */
export const PARTS = { ...query.shape, view, timeline };

const QUERY_KEYS = Object.keys(query.shape);
const KEYS = [...Object.keys(PARTS), "visible"];

/** Whether the state has no query at all. */
export const isBlank = (state: State) => QUERY_KEYS.every((key) => (state[key] ?? null) === null);

/** A text that changes when the state's query does. */
export const queryText = (state: State) => JSON.stringify(QUERY_KEYS.map((key) => state[key]));

export function read(state: State): Reading {
  const given = Object.fromEntries(Object.entries(state).filter(([, value]) => value !== null));
  const asked = query.safeParse(given);
  const looking = view.safeParse(given.view ?? {});
  const playing = timeline.safeParse(given.timeline ?? {});
  const invalid = [...(looking.success ? [] : ["view"]), ...(playing.success ? [] : ["timeline"])];
  const unknown = Object.keys(given).filter((key) => !KEYS.includes(key));
  return {
    query: asked.data ?? null,
    view: looking.data ?? {},
    timeline: playing.data ?? {},
    faults: [...new Set(asked.error?.issues.flatMap(pathsOf))],
    ignored: [...invalid, ...unknown],
  };
}

function pathsOf(issue: z.core.$ZodIssue): string[] {
  const path = issue.path.filter((step) => typeof step === "string");
  const ends = issue.code === "unrecognized_keys" ? issue.keys.map((key) => [key]) : [[]];
  return ends.map((end) => [...path, ...end].join("."));
}
