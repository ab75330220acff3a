/**
 * Keeps a verified figure's label from repeating the words around it.
 *
 * Only the very same words count, so that a right number under the wrong noun still shows its label.
 * The report's `labels.py` has the same rules.
 */

import type { Element, ElementContent, Root } from "hast";

export interface Label {
  text: string;
  unit: string;
}

interface Cell {
  /** What it has beside the figure. */
  text: string;
  column: string;
  /** The first cell of its row, unless it is that one. */
  row: string;
}

/** Markup that may end between a figure and the next word. */
const AROUND_A_FIGURE = ["a", "strong", "em"];

export const withUnit = ({ text, unit }: Label) => (unit ? `${text} (${unit})` : text);

/**
 * Makes a rehype plugin that runs once the figures are `<data>` elements. In a table it gives each
 * the label that is left to show. In a sentence the label takes the place of its repetition.
 */
export function withoutRepeats(labels: (Label | null)[]) {
  const labelOf = (figure: Element) => labels[Number(figure.properties.value)];

  function shortenInTable(table: Element): void {
    const [headings = [], ...rows] = within(table, "tr").map((row) =>
      row.children.filter((child) => child.type === "element"),
    );
    for (const row of rows) {
      for (const [position, cell] of row.entries()) {
        const [figure] = within(cell, "data");
        const label = figure && labelOf(figure);
        if (!label) continue;
        figure.properties.dataLabel = inCell(label, {
          text: textOf(cell, figure),
          column: textOf(headings[position]),
          row: position > 0 ? textOf(row[0]) : "",
        });
      }
    }
  }

  /** Returns the figure with which the element ends, if it does. */
  function visit(parent: Root | Element): Element | null {
    let figure: Element | null = null;
    for (const child of parent.children) {
      if (child.type === "text" && child.value) {
        const label = figure && labelOf(figure);
        const rest = label ? withoutRepeat(label.text, child.value) : child.value;
        if (figure && rest !== child.value) figure.properties.dataQuoted = "true";
        child.value = rest;
        figure = null;
      } else if (child.type === "element" && child.children.length > 0) {
        if (child.tagName === "table") shortenInTable(child);
        if (child.tagName === "data") figure = child;
        else figure = child.tagName === "table" ? null : visit(child);
      }
    }
    return parent.type === "element" && AROUND_A_FIGURE.includes(parent.tagName) ? figure : null;
  }
  return () => (tree: Root) => void visit(tree);
}

/** Returns what the headings leave unsaid. */
function inCell(label: Label, cell: Cell): string {
  const colons = [...label.text.matchAll(/: /g)].map(({ index }) => index);
  const end = colons.find((colon) => same(label.text.slice(colon + 2), cell.row));
  // The row has another name, which the reader must see beside the whole label.
  if (colons.length > 0 && end === undefined) return withUnit(label);
  const quantity = { ...label, text: label.text.slice(0, end) };
  const isAlone = same(cell.text, "") || same(cell.text, label.unit);
  if (isAlone && same(cell.column, withUnit(quantity))) return "";
  if (isAlone && same(cell.column, quantity.text)) {
    return same(cell.text, label.unit) ? "" : `(${label.unit})`;
  }
  return withUnit(quantity);
}

/** Returns the text after a figure, less the label's words if it starts with them. */
function withoutRepeat(label: string, following: string): string {
  const words = following.trimStart();
  const rest = words.slice(label.length);
  const isRepeat = words !== following && same(words.slice(0, label.length), label);
  return isRepeat && !/^([\p{L}\p{N}_-]|[.,]\d)/u.test(rest) ? rest : following;
}

function same(one: string, other: string): boolean {
  const plain = (text: string) => text.toLowerCase().trim().replace(/\s+/g, " ");
  return plain(one) === plain(other);
}

function within(parent: Element, tagName: string): Element[] {
  return parent.children.flatMap((child) => {
    if (child.type !== "element") return [];
    return child.tagName === tagName ? [child] : within(child, tagName);
  });
}

/** Returns the text that a node shows. An image is no word of any label. */
function textOf(node: ElementContent | undefined, leftOut?: Element): string {
  if (!node || node === leftOut) return "";
  if (node.type !== "element") return node.value;
  if (node.tagName === "img") return "\ufffd";
  return node.children.map((child) => textOf(child, leftOut)).join("");
}
