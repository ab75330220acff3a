import { usePreferences } from "../browser/preferences";
import type { Language } from "../panels/contract";
import { en, type Words } from "./en";
import { es } from "./es";
import { localeOf } from "./locale";

// The month has its name, since some regions' own style is 01/03/2027, which reads both ways.
const DATE = { day: "numeric", month: "short", year: "numeric" } as const;
const TIME = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;

const CATALOGUES: Record<Language, Words> = { en, es };
const FORMATS = { en: formatsFor("en"), es: formatsFor("es") };

export function useWords(): Words {
  return usePreferences(({ language }) => CATALOGUES[language]);
}

/** Picks the user's language from a catalogue that one part of the page keeps for itself. */
export function useOwnWords<Own>(catalogues: Record<Language, Own>): Own {
  return catalogues[usePreferences(({ language }) => language)];
}

export function useFormats() {
  return usePreferences(({ language }) => FORMATS[language]);
}

function formatsFor(language: Language) {
  const locale = localeOf(language);
  const moments = new Intl.DateTimeFormat(locale, { ...DATE, ...TIME });
  const numbers = new Intl.NumberFormat(locale, { useGrouping: true, maximumFractionDigits: 1 });
  const currency = { style: "currency", currency: "USD", useGrouping: true } as const;
  const cents = new Intl.NumberFormat(locale, currency);
  const digits = { minimumSignificantDigits: 2, maximumSignificantDigits: 3 };
  const fractions = new Intl.NumberFormat(locale, { ...currency, ...digits });
  const exact = new Intl.NumberFormat(locale, { useGrouping: true, maximumFractionDigits: 10 });
  const days = new Intl.DateTimeFormat(locale, { ...DATE, timeZone: "UTC" });
  const clocks = new Intl.DateTimeFormat(locale, { ...DATE, ...TIME, timeZone: "UTC" });
  const mark = (type: string) =>
    exact.formatToParts(1234.5).find((part) => part.type === type)?.value ?? "";
  return {
    marks: { group: mark("group"), decimal: mark("decimal") },
    exact: (value: number) => exact.format(value),
    /** Like `clock`, it shows its times as they are in UTC, whatever zone the browser is in. */
    days: (first: number, last: number) => days.formatRange(first, last),
    clock: (when: number) => clocks.format(when),
    count: (count: number) => numbers.format(count),
    /** Most runs cost less than a dollar and many less than a cent, which must not read as free. */
    dollars: (amount: number) => (amount > 0 && amount < 1 ? fractions : cents).format(amount),
    moment: (when: string | number) => moments.format(new Date(when)),
    size(bytes: number) {
      const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
      return `${numbers.format(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
    },
  };
}
