/**
 * Shows each footnote where it was written and under its own label, as the report does.
 *
 * By default one that nothing refers to is dropped, and the others get links within the page.
 */

import type { Element, ElementContent } from "hast";
import type { Options } from "react-markdown";

export const FOOTNOTES: Options["remarkRehypeOptions"] = {
  handlers: {
    footnoteReference: (_, node) => element("sup", [label(node.label)]),
    footnoteDefinition: (state, node) =>
      element("div", [element("span", [label(node.label)]), element("div", state.all(node))], {
        className: ["markdown-footnote"],
      }),
  },
};

function label(text: string): ElementContent {
  return { type: "text", value: `[${text}]` };
}

function element(
  tagName: string,
  children: ElementContent[],
  properties: Element["properties"] = {},
): Element {
  return { type: "element", tagName, properties, children };
}
