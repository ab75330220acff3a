import type { Fact } from "../controls/parts";
import type { Cell } from "../data/records";
import type { Words } from "../words";
import * as format from "../words/formats";
import { effortWords } from "./words";

/** The API rounds a cell's corner to this many decimals. */
const MOST_DECIMALS = 9;

/** Writes hours to the hundredth, as the command does. */
export const hoursText = (words: Words, hours: number) => format.number(words, hours, "h", 2);

export const degreesText = (words: Words, size: number) =>
  `${format.number(words, size, "", MOST_DECIMALS)}°`;

export const cellsText = (words: Words, size: number) =>
  effortWords(words).cells(degreesText(words, size));

/** A cell in words. It is named by its south-western corner, as in the command and in files. */
export function describeCell(cell: Cell, words: Words) {
  const own = effortWords(words);
  const decimals = Math.min(MOST_DECIMALS, String(cell.size).split(".")[1]?.length ?? 0);
  const corner = format.place(words, [cell.cell_lon, cell.cell_lat], decimals);
  const hours = hoursText(words, cell.hours);
  const facts: Fact[] = [
    [own.corner, corner],
    [own.hours, hours],
    [own.events, format.number(words, cell.count)],
    [own.vessels, format.number(words, cell.vessels ?? 0)],
  ];
  const title = own.cell(degreesText(words, cell.size));
  return { title, heading: corner, figure: hours, summary: "", facts };
}
