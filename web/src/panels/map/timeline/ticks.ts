import { DAY_MS, type Days } from "./days";

const MOST_TICKS = 6;
const DAY_STEPS = [1, 2, 7, 14];
const MONTH_STEPS = [1, 2, 3, 6, 12, 24, 60, 120, 600, 1200];
/** Day 4 was a Monday. */
const MONDAY = 4;

/** Chooses a few round dates to label, such as Mondays or the firsts of months. */
export function ticksOf([first, last]: Days, locale: string): { day: number; label: string }[] {
  const length = last - first + 1;
  const labelled = (days: number[], parts: Intl.DateTimeFormatOptions) => {
    const dates = new Intl.DateTimeFormat(locale, { ...parts, timeZone: "UTC" });
    return days
      .filter((day) => first <= day && day <= last)
      .map((day) => ({ day, label: dates.format(day * DAY_MS) }));
  };
  const steps = Array.from({ length: MOST_TICKS + 2 }, (_, index) => index);

  const days = DAY_STEPS.find((step) => length / step <= MOST_TICKS);
  if (days) {
    const start = MONDAY + Math.floor((first - MONDAY) / days) * days;
    const all = steps.map((index) => start + index * days);
    return labelled(all, { day: "numeric", month: "short" });
  }
  const months = MONTH_STEPS.find((step) => length / 30.5 / step <= MOST_TICKS) ?? 1200;
  const date = new Date(first * DAY_MS);
  const start = Math.floor((date.getUTCFullYear() * 12 + date.getUTCMonth()) / months) * months;
  const all = steps.map((index) => Date.UTC(2000, start + index * months - 2000 * 12) / DAY_MS);
  return labelled(all, { year: "numeric", ...(months < 12 && { month: "short" }) });
}
