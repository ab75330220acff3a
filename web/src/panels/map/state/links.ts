/** Links to the map, in the form that the API writes them: a query in the fragment. */

import type { Json, State } from "../../contract";
import { CLEARED } from "./changes";
import type { Reading } from "./schema";

const MAX_GEOMETRY_CHARS = 6000;
const LISTS = /^(show|regions|vessels|mmsi|verdicts|.*types|.*flags)$/;
const POINTS = ["region_at", "near"];
const NUMBERS = ["radius", "buffer", "cell"];

/** The API gives some fields a different meaning for each resource. In the state, each has one. */
const RENAMED = new Map(
  Object.entries({
    "events types": "event_types",
    "effort types": "event_types",
    "vessels types": "vessel_types",
    "tracks types": "vessel_types",
    "regions types": "region_types",
    "regions name": "region_name",
    "regions flags": "region_flags",
    "regions at": "region_at",
  }),
);

function fieldsOf(fragment: string): Map<string, string[]> {
  const given = new URLSearchParams(fragment);
  const shown = given.getAll("show").join();
  const renamed = (key: string) => RENAMED.get(`${shown} ${key}`) ?? key;
  return new Map([...given.keys()].map((key) => [renamed(key), given.getAll(key)]));
}

/** Turns a link into state. Unknown or damaged parts are kept, so that validation reports them. */
export async function stateOf(fragment: string): Promise<State> {
  const values = [...fieldsOf(fragment)].map(([key, all]) => [key, valueOfField(key, all)]);
  // The zone only says how an aggregate counted its days.
  const { tz: _, ...fields } = Object.fromEntries(values);
  const { show, from, to, geometry, view, timeline, ...filters } = fields;
  return {
    ...CLEARED,
    layers: show ?? ["events"],
    filters,
    time: { ...(from !== undefined && { from }), ...(to !== undefined && { to }) },
    ...(geometry !== undefined && { drawn: await inflate(geometry).catch(() => "unreadable") }),
    ...(view !== undefined && { view: viewOf(String(view)) }),
    ...(timeline !== undefined && { timeline: timelineOf(String(timeline)) }),
  };
}

function valueOfField(key: string, all: string[]): Json {
  if (POINTS.includes(key)) return all.map(Number.parseFloat);
  if (NUMBERS.includes(key)) return Number(all.join());
  return LISTS.test(key) || all.length > 1 ? all : all.join();
}

/** Reads LON/LAT/ZOOM, LON/LAT or ZOOM. */
function viewOf(text: string): Json {
  const numbers = text.split("/").map(Number.parseFloat);
  const [zoom] = numbers.length === 1 ? numbers : numbers.slice(2);
  return {
    ...(numbers.length > 1 && { center: numbers.slice(0, 2) }),
    ...(zoom !== undefined && { zoom }),
  };
}

/** Reads MEASURE, MEASURE/TIME or /TIME. A link never starts the playback. */
function timelineOf(text: string): Json {
  const [measure, at] = text.split("/");
  return { ...(measure && { measure }), ...(at && { at }) };
}

async function inflate(packed: string): Promise<Json> {
  if (packed.length > MAX_GEOMETRY_CHARS) throw new RangeError("The geometry is too long.");
  const binary = atob(packed.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Blob([Uint8Array.from(binary, (each) => each.charCodeAt(0))]);
  const text = bytes.stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(text).json()) ?? "unreadable";
}

/** Merges the layers' links into one. They hold ids, where the state may hold names. */
export function joined(
  links: URL[],
  { view, timeline }: Pick<Reading, "view" | "timeline">,
): string {
  const layers = links.map((link) => fieldsOf(link.hash.slice(1)));
  const fields = new Map(layers.flatMap((each) => [...each]));
  fields.set(
    "show",
    layers.flatMap((each) => each.get("show") ?? []),
  );
  const camera = [view.center ?? [], view.zoom ?? []].flat().join("/");
  if (camera) fields.set("view", [camera]);
  const playhead = [timeline.measure ?? "", timeline.at ?? []].flat().join("/");
  if (playhead) fields.set("timeline", [playhead]);
  const pairs = [...fields].flatMap(([key, all]) => all.map((value) => [key, value]));
  return new URL(`#${new URLSearchParams(pairs)}`, links[0]).href;
}
