/** What the timeline counts, and what it knows of each day. A day is its number since 1970, in UTC. */

import type { Group } from "../data/generated";
import type { Result } from "../data/records";
import { firstMoment, type Period } from "../state/periods";
import type { Query } from "../state/schema";

export const DAY_MS = 86_400_000;
const EARLIEST = Date.parse("1900-01-01") / DAY_MS;
const LEAST_ADDED_DAYS = 3;

/** The first and the last day, which both count. */
export type Days = [first: number, last: number];

export const dayOf = (end: string) => Math.floor(Date.parse(firstMoment(end)) / DAY_MS);
export const dateOf = (day: number) => new Date(day * DAY_MS).toISOString().slice(0, 10);
export const within = (value: number, [least, most]: Days) =>
  Math.max(least, Math.min(most, value));

/** The timeline counts the first of these layers that is shown. */
const SUBJECTS = ["effort", "events", "tracks", "vessels"] as const;
export type Subject = (typeof SUBJECTS)[number];
export const subjectOf = ({ layers }: Query) => SUBJECTS.find((each) => layers.includes(each));

/** An aggregate by day. */
export interface Series {
  groups: Map<number, Group>;
  /** The runs of days with data, in order. Null if the source does not say. */
  heard: Days[] | null;
}

export function seriesOf({ items, provenance }: Result<Group>): Series {
  const stretches = provenance.coverage?.stretches as [string, string][] | null | undefined;
  return {
    groups: new Map(items.flatMap((group) => (group.day ? [[dayOf(group.day), group]] : []))),
    heard: stretches?.map(([first, last]): Days => [dayOf(first), dayOf(last)]) ?? null,
  };
}

export const hadData = ({ heard }: Series, day: number) =>
  heard?.some(([first, last]) => first <= day && day <= last);

/** Returns the runs of those days that are known to have had no data. */
export function blanksOf({ heard }: Series, [first, last]: Days): Days[] {
  if (!heard) return [];
  const starts = [first, ...heard.map(([, end]) => end + 1)];
  const ends = [...heard.map(([start]) => start - 1), last];
  return starts
    .map((start, index): Days => [Math.max(start, first), Math.min(ends[index] ?? last, last)])
    .filter(([start, end]) => start <= end);
}

/** Returns the days of a period. An open end is where the data ends, so it needs the series. */
export function daysOf({ from, to }: Period, series: Series | undefined): Days | null {
  const known = [...(series?.groups.keys() ?? []), ...(series?.heard?.flat() ?? [])];
  if (!known.length && !(from && to)) return null;
  const first = from ? dayOf(from) : known.reduce((a, b) => Math.min(a, b));
  const last = to ? dayOf(to) : known.reduce((a, b) => Math.max(a, b));
  return [Math.min(first, last), last];
}

/** Adds as many days again on each side, but none after today. An open end stays open. */
export function widened({ from, to }: Period, [first, last]: Days, now: number): Period {
  const added = Math.max(LEAST_ADDED_DAYS, last - first + 1);
  const end = Math.max(last, Math.min(last + added, Math.floor(now / DAY_MS)));
  return {
    ...(from && { from: dateOf(Math.max(EARLIEST, first - added)) }),
    ...(to && { to: dateOf(end) }),
  };
}
