/** Shows every active filter as a chip, including those that only a link or the agent can set. */

import { X } from "lucide-react";
import type { State } from "../../contract";
import { regionsOf } from "../data/findings";
import type { Region } from "../data/records";
import type { Results } from "../data/useResults";
import { erasingDrawn, filtering, NO_CIRCLE } from "../state/changes";
import type { Filters, Query } from "../state/schema";
import { lookUp, useWords, type Words } from "../words";
import * as format from "../words/formats";

const MOST_APART = 4;

interface Chip {
  text: string;
  removal: State;
}

function textOf(key: keyof Filters, value: string, words: Words, regions: Region[]): string {
  if (key === "regions") return regions.find(({ id }) => id === value)?.name ?? value;
  const names = {
    event_types: words.events,
    vessel_types: words.vesselTypes,
    region_types: words.regionTypes,
  };
  const named = key in names && lookUp(names[key as keyof typeof names], value);
  return named || `${words.filters[key]}: ${value}`;
}

function chipsOf(query: Query, words: Words, regions: Region[]): Chip[] {
  const { source: _, region_at, near, radius, buffer, ...rest } = query.filters;
  const miles = (value: number) => `${value.toLocaleString(words.locale)} nm`;
  const filters = {
    ...rest,
    buffer: buffer && miles(buffer),
    region_at: region_at && format.place(words, region_at),
  };
  const chips = Object.entries(filters).flatMap(([name, given]) => {
    const key = name as keyof Filters;
    const values = [...new Set([given || []].flat())];
    const chip = (text: string, kept: string[]) => ({
      text,
      removal: filtering(query, { [key]: kept }),
    });
    if (values.length > MOST_APART) return [chip(`${words.filters[key]} (${values.length})`, [])];
    return values.map((value) => {
      const others = values.filter((other) => other !== value);
      return chip(textOf(key, value, words, regions), others);
    });
  });
  if (near && radius) {
    const text = words.within(miles(radius), format.place(words, near));
    chips.unshift({ text, removal: filtering(query, NO_CIRCLE) });
  }
  return query.drawn ? [{ text: words.drawn, removal: erasingDrawn(query) }, ...chips] : chips;
}

interface Props {
  query: Query;
  results: Results;
  update: (changes: State) => void;
}

export function Chips({ query, results, update }: Props) {
  const words = useWords();
  return chipsOf(query, words, regionsOf(results)).map(({ text, removal }) => (
    <span className="map-chip" key={JSON.stringify(removal)}>
      <span title={text}>{text}</span>
      <button type="button" aria-label={words.remove(text)} onClick={() => update(removal)}>
        <X size={13} />
      </button>
    </span>
  ));
}
