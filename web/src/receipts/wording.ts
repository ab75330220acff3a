/** Puts a receipt's texts, values and times into the user's language. */

import type { Period, StoredReceipt } from "../api/generated";
import { usePreferences } from "../browser/preferences";
import { useFormats, useWords } from "../language";
import { withMarks } from "./regional";

const DAY_MS = 24 * 60 * 60 * 1000;

export function useWording() {
  const language = usePreferences((preferences) => preferences.language);
  const words = useWords().receipts;
  const formats = useFormats();

  const text = ({ translations }: StoredReceipt, english: string) => {
    const known = translations[language] ?? {};
    const translated = Object.hasOwn(known, english) && known[english];
    if (!translated) return english;
    return language === "es" ? withMarks(translated, english, formats.marks) : translated;
  };

  const value = (given: string | number) =>
    typeof given === "string" ? given : formats.exact(given);

  const cell = (receipt: StoredReceipt, given: string | number) =>
    typeof given === "string" ? text(receipt, given) : value(given);

  /** The label of a figure, or of the cell `COLUMN.ROW`, as `Receipt.citable` makes it. */
  const label = (receipt: StoredReceipt, name: string) => {
    const [columnName, rowNumber] = name.split(".");
    if (!rowNumber) return text(receipt, receipt.figures[name]?.label ?? "");
    const { columns = [], rows = [] } = receipt.table ?? {};
    const position = columns.findIndex((column) => column.name === columnName);
    const heading = text(receipt, columns[position]?.label ?? "");
    const subject = rows[Number(rowNumber) - 1]?.[0] ?? null;
    return position > 0 && subject !== null ? `${heading}: ${cell(receipt, subject)}` : heading;
  };

  const moment = (time: string, zone?: string | null) => {
    const { clock, offset } = asWritten(time);
    return `${formats.clock(clock)} ${zone ?? offset}`;
  };

  const period = ({ start, end, timezone }: Period) => {
    if (!end) return start ? words.since(moment(start, timezone)) : "";
    if (!start) return words.until(moment(end, timezone));
    const [first, last] = [asWritten(start), asWritten(end)];
    const oneZone = timezone ?? (first.offset === last.offset ? first.offset : null);
    if (!oneZone) return `${moment(start)} – ${moment(end)}`;
    // Whole days end at midnight, or within the second before it.
    const after =
      last.clock % DAY_MS === 0 ? last.clock : (Math.floor(last.clock / 1000) + 1) * 1000;
    return first.clock % DAY_MS === 0 && after % DAY_MS === 0 && after > first.clock
      ? `${formats.days(first.clock, after - DAY_MS)} ${oneZone}`
      : `${formats.clock(first.clock)} – ${moment(end, oneZone)}`;
  };

  /** What a result covers and where it comes from, as terms with their texts. */
  const attribution = (receipt: StoredReceipt) => {
    const all = (texts: string[]) => texts.map((each) => text(receipt, each));
    const rows = [
      { term: words.period, texts: [receipt.period ? period(receipt.period) : ""] },
      { term: words.boundary, texts: all(receipt.boundaries) },
      { term: words.filters, texts: all(receipt.filters) },
      { term: words.cutoff, texts: [receipt.cutoff ? moment(receipt.cutoff) : ""] },
      { term: words.sources, texts: all(receipt.sources) },
    ];
    return rows.filter(({ texts }) => texts.some(Boolean));
  };

  const warnings = (receipt: StoredReceipt) => [
    ...new Set(receipt.warnings.map((warning) => text(receipt, warning))),
  ];

  return { text, value, cell, label, period, attribution, warnings };
}

/** Splits an ISO time into its clock's reading and its offset. The browser's zone plays no part. */
function asWritten(time: string): { clock: number; offset: string } {
  const [offset = "Z"] = /Z$|[+-]\d\d:\d\d$/.exec(time) ?? [];
  const clock = Date.parse(`${time.slice(0, -offset.length)}Z`);
  return { clock, offset: /^Z|00:00/.test(offset) ? "UTC" : `UTC${offset}` };
}
