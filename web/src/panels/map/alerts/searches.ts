/** Turns the map's query into an alert's search and back, and puts one into words. */

import type { State } from "../../contract";
import { conditionsOf as chipsOf, type Known, nameKey } from "../controls/conditions";
import { joined } from "../controls/descriptions";
import type { Alert, Name } from "../data/generated";
import { conditionsOf, typesOfEffort, typesOfEvents } from "../data/search";
import { CLEARED } from "../state/changes";
import { presets } from "../state/periods";
import { type Query, read, USUAL_EVENTS } from "../state/schema";
import type { Words } from "../words";

const MOST_APART = 4;

/** Keeps what an alert takes of a query: its conditions on events, with their types spelled out. */
export function standing({ layers, filters, drawn }: Query): Query {
  const onlyEffort = layers.includes("effort") && !layers.includes("events");
  const ticked = typesOfEvents(filters);
  const implied = onlyEffort ? typesOfEffort(filters) : [...USUAL_EVENTS];
  const types = ticked?.length ? ticked : implied;
  const { cell, region_name, region_types, region_flags, region_at, ...kept } = filters;
  return {
    layers: ["events"],
    filters: { ...kept, event_types: types, source: "local" },
    time: {},
    drawn,
  };
}

export function searchOf(query: Query): object {
  return { ...conditionsOf("events", standing(query)), partial_names: false };
}

/** The state that shows what an alert's search finds in the last week. */
export function stateOfSearch({ search }: Alert): State {
  const { types, geometry, from, to, ...filters } = search as State;
  return {
    ...CLEARED,
    layers: ["events"],
    filters: { ...filters, event_types: types ?? [...USUAL_EVENTS], source: "local" },
    time: presets(Date.now()).week,
    drawn: geometry ?? null,
  };
}

export function describeSearch(query: Query, known: Known, words: Words): string {
  const texts = chipsOf(query, known, words).flatMap(({ whole, each }) =>
    (each.length > MOST_APART ? [whole] : each).map(({ text }) => text),
  );
  return joined(...texts);
}

/** Returns null for a search that the map cannot show, which a newer API may allow. */
export function describeAlert(alert: Alert, words: Words): string | null {
  const { query } = read(stateOfSearch(alert));
  const names = Object.entries(alert.names).flatMap(([id, name]) =>
    ["regions", "watchlist", "not_on"].map((field) => ({ field, given: id, id, name }) as Name),
  );
  return query && describeSearch(query, { names: byKey(names), regions: [] }, words);
}

export const byKey = (names: Name[]) =>
  new Map(names.map((each) => [nameKey(each.field, each.given), each]));
