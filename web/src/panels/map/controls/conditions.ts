/** The query's filters in words: what each stands for, whether it has an effect, and its removal. */

import type { State } from "../../contract";
import type { Name } from "../data/generated";
import type { Region } from "../data/records";
import { cellsText } from "../effort/describeCell";
import { erasingDrawn, filtering, NO_CIRCLE } from "../state/changes";
import { type AnyLayer, type Filters, hasOtherTypes, type Query } from "../state/schema";
import { lookUp, type Words } from "../words";
import * as format from "../words/formats";
import { particularsOf } from "./descriptions";

export interface Condition {
  /** Tells it from the other values of its filter. */
  id?: string;
  text: string;
  /** Why it has no effect on what the map shows, if it has none. */
  idle?: string;
  /** Made only on a click, since a filter can have thousands of values. */
  removal: () => State;
}

/** One filter, as a whole and value by value. */
export interface Conditions {
  key: string;
  whole: Condition;
  each: Condition[];
}

/** What the results have told of the filters' values. */
export interface Known {
  /** By `nameKey`. */
  names: Map<string, Name>;
  regions: Region[];
}

export const nameKey = (field: string, given: string) => `${field} ${given}`;

const OF_ACTIVITY: AnyLayer[] = ["events", "vessels", "tracks", "effort"];

/** The filters that take names or codes, in the order shown, and the layers that each narrows. */
const NARROWED = {
  regions: [...OF_ACTIVITY, "regions"],
  event_types: ["events", "effort"],
  verdicts: ["events"],
  vessels: OF_ACTIVITY,
  mmsi: OF_ACTIVITY,
  imo: OF_ACTIVITY,
  name: OF_ACTIVITY,
  watchlist: OF_ACTIVITY,
  not_on: OF_ACTIVITY,
  flags: OF_ACTIVITY,
  vessel_types: OF_ACTIVITY,
  region_name: ["regions"],
  region_types: ["regions"],
  region_flags: ["regions"],
} satisfies Partial<Record<keyof Filters, AnyLayer[]>>;

type NamedKey = keyof typeof NARROWED;

export function conditionsOf(query: Query, known: Known, words: Words): Conditions[] {
  const named = Object.keys(NARROWED).map((key) => ofNames(key as NamedKey, query, known, words));
  return [...ofPlaces(query, words), ...named].filter(({ each }) => each.length);
}

function ofPlaces(query: Query, words: Words): Conditions[] {
  const { near, radius, buffer, cell, region_at } = query.filters;
  const miles = (value: number) => format.number(words, value, words.miles, 3);
  const without = (changes: Filters) => () => filtering(query, changes);
  const conditions: Record<string, Condition | undefined> = {
    drawn: query.drawn && { text: words.drawn, removal: () => erasingDrawn(query) },
    near: near && {
      text: words.within(miles(radius ?? 0), format.place(words, near)),
      removal: without(NO_CIRCLE),
    },
    buffer: buffer
      ? {
          text: `${words.filters.buffer}: ${miles(buffer)}`,
          removal: without({ buffer: undefined }),
        }
      : undefined,
    cell: cell
      ? {
          text: cellsText(words, cell),
          idle: idleness(["effort"], query, words),
          removal: without({ cell: undefined }),
        }
      : undefined,
    region_at: region_at && {
      text: `${words.filters.region_at}: ${format.place(words, region_at)}`,
      idle: idleness(["regions"], query, words),
      removal: without({ region_at: undefined }),
    },
  };
  return Object.entries(conditions).flatMap(([key, whole]) =>
    whole ? [{ key, whole, each: [whole] }] : [],
  );
}

function ofNames(key: NamedKey, query: Query, known: Known, words: Words): Conditions {
  const values: string[] = [query.filters[key] ?? []].flat();
  const field = key === "region_flags" ? "flags" : key;
  const nameOf = (value: string) => known.names.get(nameKey(field, value));
  // China, CHN and china are one condition.
  const meaningOf = (value: string) => nameOf(value)?.id ?? value;
  const meanings = new Map(values.map((value) => [meaningOf(value), value]));
  const noHours = key === "event_types" && !hasOtherTypes(query.filters.event_types);
  const idle = idleness(noHours ? ["events"] : NARROWED[key], query, words);
  const each = [...meanings].map(([meaning, value]) => ({
    id: meaning,
    text: textOf(key, value, nameOf(value), known.regions, words),
    idle,
    removal: () => filtering(query, { [key]: values.filter((v) => meaningOf(v) !== meaning) }),
  }));
  const text = `${words.filters[key]} (${format.number(words, each.length)})`;
  return { key, each, whole: { text, idle, removal: () => filtering(query, { [key]: [] }) } };
}

/** Names the ticked types of event, which choose neither vessels nor positions. */
export function unappliedTypes(layer: AnyLayer, query: Query | null, words: Words): string | null {
  const types = layer === "vessels" || layer === "tracks" ? query?.filters.event_types : [];
  const names = types?.map((type) => `“${words.events[type]}”`);
  return names?.length ? format.anyOf(words, names) : null;
}

function idleness(narrowed: AnyLayer[], { layers }: Query, words: Words): string | undefined {
  if (!layers.length || narrowed.some((layer) => layers.includes(layer))) return undefined;
  const names = narrowed.map((layer) => words.layers[layer]);
  return words.chips.idle(format.anyOf(words, names));
}

function textOf(
  key: NamedKey,
  value: string,
  found: Name | undefined,
  regions: Region[],
  words: Words,
): string {
  if (key === "event_types") return lookUp(words.events, value) ?? value;
  if (key === "verdicts") return lookUp(words.verdicts, value) ?? value;
  if (key === "vessel_types") return lookUp(words.vesselTypes, value) ?? value;
  if (key === "region_types") return lookUp(words.regionTypes, value) ?? value;
  // A link holds a token in place of a private name. It means nothing to a reader.
  const given = value.startsWith("private:") ? words.chips.private : value;
  if (key === "regions")
    return amongNamesakes(found?.id ?? value, regions, words) ?? found?.name ?? given;
  if (found && (key === "vessels" || key === "mmsi")) return vesselText(found, words);
  return `${words.filters[key]}: ${found?.name ?? given}`;
}

/** Names a region with what tells it apart, if another on the map has the same name. */
function amongNamesakes(id: string, regions: Region[], words: Words): string | undefined {
  const region = regions.find((each) => each.id === id);
  const namesakes = regions.filter((each) => each.name === region?.name && each !== region);
  if (!region || !namesakes.length) return undefined;
  const shared = namesakes.flatMap((each) => Object.values(particularsOf(each, words)));
  const own = Object.values(particularsOf(region, words));
  return `${region.name} (${own.find((each) => each && !shared.includes(each)) ?? id})`;
}

function vesselText({ given, id, name, candidates }: Name, words: Words): string {
  const labelled = (text: string) => `${words.filters.vessel}: ${text}`;
  if (id) return labelled(name && name !== id ? `${name} (${id})` : id);
  if (!name) return labelled(`${given} (${words.chips.unknown})`);
  return labelled(candidates.length ? `${given} (${words.chips.several})` : given);
}
