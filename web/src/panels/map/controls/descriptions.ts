/** A record in words, for the list and for the details. */

import { type Mark, markOfEvent } from "../canvas/marks";
import type { Position, Vessel, VesselEvent } from "../data/generated";
import type { Item, Region } from "../data/records";
import { describeCell, hoursText } from "../effort/describeCell";
import { placeOf } from "../geo/features";
import { wrapped } from "../geo/longitudes";
import { lookUp, type Words } from "../words";
import * as format from "../words/formats";
import { hoursOf } from "./ordering";
import type { Fact } from "./parts";

export type Identity = Pick<Vessel, "vessel_id" | "mmsi" | "name" | "flag" | "type">;

export interface Description {
  mark?: Mark;
  title: string;
  /** In a list, it takes the place of a title that all the records share. */
  heading?: string;
  /** The hours by which a list is ordered. */
  figure?: string | null;
  /** A detail that distinguishes the record from others in a list. */
  summary: string;
  warning?: string;
  vessels: Identity[];
  facts: Fact[];
}

export const joined = (...parts: (string | null | undefined)[]) =>
  parts.filter(Boolean).join(" · ");

export const idOf = ({ vessel_id, mmsi }: Pick<Identity, "vessel_id" | "mmsi">) =>
  vessel_id ?? mmsi;

export function nameOf({ name, mmsi, vessel_id }: Identity, words: Words): string {
  return name ?? (mmsi ? `MMSI ${mmsi}` : (vessel_id ?? words.details.unidentified));
}

const measure = (words: Words, value?: number | null, unit?: string) =>
  typeof value === "number" ? format.number(words, value, unit) : null;

const inHours = (words: Words, value?: number | null) =>
  typeof value === "number" ? hoursText(words, value) : null;

export function describe({ layer, record }: Item, words: Words): Description {
  if (layer === "events") return ofEvent(record, words);
  if (layer === "effort") return { ...describeCell(record, words), vessels: [] };
  if (layer === "vessels") return ofVessel(record, words);
  return layer === "tracks" ? ofPosition(record, words) : ofRegion(record, words);
}

function ofEvent(event: VesselEvent, words: Words): Description {
  const { details } = words;
  const { vessel_id, mmsi, name, flag } = event;
  const other = {
    vessel_id: event.other_vessel_id,
    mmsi: event.other_mmsi,
    name: event.other_name,
    flag: event.other_flag,
    type: event.other_vessel_type,
  };
  const vessels = [{ vessel_id, mmsi, name, flag, type: event.vessel_type }];
  if (event.type === "detection") return ofDetection(event, vessels, words);
  if (idOf(other) || other.name) vessels.push(other);
  const inference = event.silent_hours ? details.silentInside : details.inferred;
  const partlyOutside = event.partly_outside ? details.partlyOutside : undefined;
  const start = format.moment(words, event.start);
  const last = event.end && format.moment(words, event.end);
  const soFar = last ? details.ongoingAt(last) : details.ongoing;
  const end = event.ongoing ? soFar : (last ?? details.unknown);
  const withPlace = (time: string, lon: number | null, lat: number | null) => {
    const place = placeOf({ lon, lat });
    return place ? `${time}\n${format.place(words, place)}` : time;
  };
  const hours = inHours(words, hoursOf(event));
  const qualified = typeof event.hours_inside === "number" ? words.list.inside : words.list.inAll;
  return {
    mark: markOfEvent(event),
    title: words.events[event.type],
    figure: hours && event.partly_outside ? qualified(hours) : hours,
    summary: `${joined(...vessels.map((each) => nameOf(each, words)))}\n${joined(start, event.ongoing ? details.ongoing : null)}`,
    warning: event.inferred ? inference : partlyOutside,
    vessels,
    facts: [
      [details.start, withPlace(start, event.lon, event.lat)],
      [details.end, withPlace(end, event.end_lon, event.end_lat)],
      [event.ongoing ? details.durationSoFar : details.duration, inHours(words, event.hours)],
      [details.inside, event.partly_outside && inHours(words, event.hours_inside)],
      [details.silent, inHours(words, event.silent_hours || null)],
    ],
  };
}

/** A detection is one point at one moment, and has a vessel only if it was matched. */
function ofDetection(event: VesselEvent, given: Identity[], words: Words): Description {
  const verdict = event.verdict ?? "unknown";
  const vessels = given.filter((each) => idOf(each) || each.name);
  const [time, place] = [format.moment(words, event.start), placeOf(event)];
  return {
    mark: verdict,
    title: words.detections[verdict],
    summary: [...vessels.map((each) => nameOf(each, words)), time].join("\n"),
    warning: verdict === "unmatched" ? words.details.unmatched : undefined,
    vessels,
    facts: [
      [words.details.time, time],
      [words.details.place, place && format.place(words, place)],
    ],
  };
}

export function evidenceOf({ type, evidence }: VesselEvent, words: Words): Fact[] {
  const units = { hours: "h", minutes: "min", kn: "kn", nm: words.miles, m: "m" };
  // A detection's title already gives its verdict.
  const { detection_type: _, ...shown } = evidence;
  return Object.entries(shown).map(([key, value]) => {
    // Nobody measured a speed during a gap.
    const meant = type === "gap" && key === "mean_speed_kn" ? "leastSpeed" : key;
    const unit = lookUp(units, key.split("_").at(-1) ?? "");
    const label = lookUp(words.evidence, meant) ?? key;
    if (key === "port_country") return [label, format.country(words, value as string | null)];
    if (key === "sensor") return [label, lookUp(words.sensors, String(value))];
    if (key === "quality_flag") return [label, lookUp(words.qualities, String(value))];
    if (typeof value === "string") return [label, value];
    if (typeof value === "boolean") return [label, value ? words.yes : words.no];
    // One decimal would show a score of 0.96 as 1.
    if (key === "score") return [label, value !== null && format.number(words, value, "", 3)];
    return [label, measure(words, value, unit)];
  });
}

function ofVessel(vessel: Vessel, words: Words): Description {
  const { details } = words;
  const [seen, place] = [
    vessel.last_seen && format.moment(words, vessel.last_seen),
    placeOf(vessel),
  ];
  const inside = inHours(words, vessel.hours_inside);
  return {
    mark: "vessel",
    title: nameOf(vessel, words),
    figure: inside && words.list.inArea(inside),
    summary: joined(format.country(words, vessel.flag), seen),
    warning: vessel.inferred ? details.inferred : undefined,
    vessels: [vessel],
    facts: [
      [details.visits, measure(words, vessel.visits)],
      [details.inside, inside],
      [details.lastSeen, seen],
      [details.place, place && format.place(words, place)],
      [words.filters.imo, vessel.imo],
      [details.callSign, vessel.call_sign],
      [details.length, measure(words, vessel.length_m, "m")],
    ],
  };
}

function ofPosition(position: Position, words: Words): Description {
  const { details } = words;
  const { vessel_id, mmsi, lon, lat, sog, cog, suspect } = position;
  const time = format.moment(words, position.time);
  return {
    mark: suspect ? "suspect" : undefined,
    title: suspect ? words.keys.suspect : details.position,
    summary: joined(vessel_id ?? mmsi, time),
    warning: suspect ? details.suspect : undefined,
    vessels: [{ vessel_id, mmsi, name: null, flag: null, type: null }],
    facts: [
      [details.time, time],
      [details.place, format.place(words, [lon, lat])],
      [details.speed, measure(words, sog, "kn")],
      [details.course, cog !== null && `${format.number(words, cog)}°`],
    ],
  };
}

/** Lists what may tell a region from another of the same name. */
export function particularsOf(region: Region, words: Words) {
  const [west = 0, south = 0, east = 0, north = 0] = region.bounds;
  const middle = wrapped((west + east + (west > east ? 360 : 0)) / 2);
  return {
    type: lookUp(words.regionTypes, region.type) ?? region.type,
    flag: format.country(words, region.flag),
    owner: lookUp(words.owners, region.owner.split(":")[0] ?? ""),
    area: format.number(words, region.area_km2, "km²", region.area_km2 < 100 ? 2 : 0),
    centre: format.place(words, [middle, (south + north) / 2], 2),
    source: region.source,
  };
}

function ofRegion(region: Region, words: Words): Description {
  const { type, flag, owner, area, centre, source } = particularsOf(region, words);
  return {
    title: region.name,
    summary: `${joined(type, flag, owner, area)}\n${centre}`,
    warning: region.coarse ? words.details.coarse : undefined,
    vessels: [],
    facts: [
      [words.details.type, joined(type, flag, owner)],
      [words.details.area, area],
      [words.details.centre, centre],
      [words.details.status, region.status],
      [words.details.noTake, region.no_take && words.noTake[region.no_take]],
      [words.filters.source, source],
      [words.details.precision, region.precision],
    ],
  };
}
