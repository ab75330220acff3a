/**
 * Finds a check's figures in rendered Markdown.
 *
 * A check gives places in the source, which parsing loses. So each figure is put between two
 * markers before parsing, and what lies between them becomes a `<data>` element afterwards.
 * Markdown itself can produce no such element.
 */

import type { Element, ElementContent, Root } from "hast";
import type { CheckedFigure } from "../api/generated";

/** The parser takes a private-use character for neither a space nor punctuation, like a digit. */
const PRIVATE_USE = { first: 0xe000, count: 6400 };
const SECRET_CHARS = 6;
const CLOSE = String.fromCharCode(PRIVATE_USE.first);

type Parent = Root | Element;

/** Returns the text with each figure's source replaced by what `change` makes of it. */
export function withFigures(
  text: string,
  figures: CheckedFigure[],
  change: (source: string, figure: CheckedFigure, index: number) => string,
): string {
  // A check counts code points, and a string's indexes do not.
  const points = [...text];
  const between = (start: number, end?: number) => points.slice(start, end).join("");
  let done = 0;
  const pieces = figures.map((figure, index) => {
    const before = between(done, figure.start);
    done = figure.end;
    return before + change(between(figure.start, figure.end), figure, index);
  });
  return pieces.join("") + between(done);
}

/** The markers of one message: a secret, and then a character for a figure's index or its end. */
export class Markers {
  // Removing private-use characters from the text would not do, since `&#xE000;` also gives one.
  private readonly secret = String.fromCharCode(
    ...crypto
      .getRandomValues(new Uint16Array(SECRET_CHARS))
      .map((random) => PRIVATE_USE.first + (random % PRIVATE_USE.count)),
  );
  private readonly marker = new RegExp(`${this.secret}(.)`, "g");
  private readonly markerInAddress = new RegExp(`${encodeURI(this.secret)}(%..){3}`, "g");

  insert(text: string, figures: CheckedFigure[]): string {
    return withFigures(text, figures, (source, _, index) => {
      const open = String.fromCharCode(PRIVATE_USE.first + 1 + index);
      return this.secret + open + source + this.secret + CLOSE;
    });
  }

  /** A rehype plugin that replaces each pair of markers with `<data value="INDEX">`. */
  readonly plugin = () => (tree: Root) => {
    const pieces = this.split(tree);
    let open: { element: Element; position: number } | null = null;
    for (const [position, piece] of pieces.entries()) {
      if (piece.type !== "element") continue;
      // Markup may divide a figure, as in `4**8**0`. Its mark shows it whole, where it begins.
      if (open && piece.properties.value === undefined) {
        open.element.tagName = "data";
        for (const inside of pieces.slice(open.position, position)) {
          if (inside.type !== "text") continue;
          open.element.children.push({ ...inside });
          inside.value = "";
        }
      }
      open = piece.properties.value === undefined ? null : { element: piece, position };
    }
  };

  /** Turns each marker into an empty span. Returns those and the texts around them, in order. */
  private split(parent: Parent, pieces: ElementContent[] = []): ElementContent[] {
    parent.children = (parent.children as ElementContent[]).flatMap((child) => {
      if (child.type === "element") {
        this.clean(child);
        this.split(child, pieces);
        return [child];
      }
      // The others are text, or HTML that is shown as text.
      const parts = child.value.split(this.marker).map(textOrMarker);
      pieces.push(...parts);
      return parts;
    });
    return pieces;
  }

  /** Removes the markers that fell where no mark can be drawn, such as an image's description. */
  private clean({ properties }: Element): void {
    for (const [name, value] of Object.entries(properties)) {
      if (typeof value !== "string") continue;
      properties[name] = value.replace(this.marker, "").replace(this.markerInAddress, "");
    }
  }
}

/** Splitting a text at its markers gives texts at the even positions, and markers at the odd. */
function textOrMarker(value: string, position: number): ElementContent {
  if (position % 2 === 0) return { type: "text", value };
  const index = value.charCodeAt(0) - PRIVATE_USE.first - 1;
  const properties = value === CLOSE ? {} : { value: String(index) };
  return { type: "element", tagName: "span", properties, children: [] };
}
