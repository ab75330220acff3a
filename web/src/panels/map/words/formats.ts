/** Numbers, times and places as an analyst reads them. A time is always in UTC. */

import type { Point } from "../geo/longitudes";
import { isDay, type Period, plain } from "../state/periods";
import type { Words } from "./en";
import { ALPHA_2 } from "./generated";

/** Making a formatter takes a hundred times as long as using it, so each is kept. */
function kept<Formatter>(make: (locale: string, digits: number) => Formatter) {
  const made: Record<string, Formatter> = {};
  return (locale: string, digits = 0): Formatter => {
    const key = `${locale} ${digits}`;
    made[key] ??= make(locale, digits);
    return made[key];
  };
}

// Spanish would otherwise write 1234 beside 12.345.
const numbers = kept(
  (locale, digits) =>
    new Intl.NumberFormat(locale, { maximumFractionDigits: digits, useGrouping: true }),
);
const dates = kept(
  (locale) => new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeZone: "UTC" }),
);

const countries = kept((locale) => new Intl.DisplayNames(locale, { type: "region" }));

export function number({ locale }: Words, value: number, unit = "", decimals = 1): string {
  const digits = numbers(locale, decimals).format(value);
  return unit ? `${digits} ${unit}` : digits;
}

const days = ({ dateLocale }: Words) => dates(dateLocale);

/** A day, or a moment with its hour. */
function dated(words: Words, text: string): string {
  const moment = new Date(text);
  const day = days(words).format(moment);
  const clock = moment.toISOString().slice(11, 19).replace(/:00$/, "");
  return isDay(text) ? day : `${day}, ${clock}`;
}

export const moment = (words: Words, text: string) => `${dated(words, text)} UTC`;

export function period(words: Words, given: Period): string {
  const { from, to } = plain(given);
  if (from && to && isDay(from) && isDay(to)) {
    return `${days(words).formatRange(new Date(from), new Date(to))} UTC`;
  }
  if (from && to) return `${dated(words, from)} – ${moment(words, to)}`;
  if (from) return words.period.since(moment(words, from));
  return to ? words.period.until(moment(words, to)) : words.period.presets.all;
}

export function place({ locale, west }: Words, [lon, lat]: Point, decimals = 4): string {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const degrees = (value: number) => `${Math.abs(value).toLocaleString(locale, digits)}°`;
  return `${degrees(lat)} ${lat < 0 ? "S" : "N"}, ${degrees(lon)} ${lon < 0 ? west : "E"}`;
}

/** Names a country beside its code, as in "Panamá (PAN)". An unknown code stays as it is. */
export function country({ locale }: Words, code: string | null | undefined) {
  if (!code || !Object.hasOwn(ALPHA_2, code)) return code;
  return `${countries(locale).of(ALPHA_2[code] ?? "")} (${code})`;
}

export const anyOf = ({ dateLocale }: Words, names: string[]) =>
  new Intl.ListFormat(dateLocale, { type: "disjunction" }).format(names);

export const allOf = ({ dateLocale }: Words, names: string[]) =>
  new Intl.ListFormat(dateLocale).format(names);
