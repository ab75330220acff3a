import type { Fact } from "../controls/parts";
import type { Cell } from "../data/records";
import type { Words } from "../words";
import * as format from "../words/formats";
import { effortWords } from "./words";

/** Writes hours to the hundredth, as the command does. */
export const hoursText = (words: Words, hours: number) => format.number(words, hours, "h", 2);

export const degreesText = (words: Words, size: number) => `${format.number(words, size, "", 3)}°`;

/** A cell in words, for the list and for the details. */
export function describeCell(cell: Cell, words: Words) {
  const own = effortWords(words);
  const [hours, centre] = [hoursText(words, cell.hours), format.place(words, [cell.lon, cell.lat])];
  const facts: Fact[] = [
    [own.hours, hours],
    [own.events, format.number(words, cell.count)],
    [own.vessels, format.number(words, cell.vessels ?? 0)],
    [own.centre, centre],
  ];
  return { title: own.cell(degreesText(words, cell.size)), summary: `${hours} · ${centre}`, facts };
}
