import { type RefObject, useEffect, useLayoutEffect, useState } from "react";

const MOST_CHIPS = 12;

/**
 * Returns how many chips leave the toolbar within its `--rows`, so that the map keeps its room.
 *
 * It starts from all of them whenever their `texts`, the text `beside` them or the panel's size
 * changes, and drops one at a time. That is over before the browser paints.
 */
export function useFitting(
  inside: RefObject<HTMLElement | null>,
  texts: string[],
  beside: string,
): number {
  const [size, setSize] = useState("");
  const key = JSON.stringify([size, beside, texts.slice(0, MOST_CHIPS + 1)]);
  const [tried, setTried] = useState({ key, count: MOST_CHIPS });
  const count = Math.min(texts.length, tried.key === key ? tried.count : MOST_CHIPS);

  useLayoutEffect(() => {
    const toolbar = inside.current?.closest(".map-toolbar");
    if (toolbar && count > 0 && isTooTall(toolbar)) setTried({ key, count: count - 1 });
  });

  useEffect(() => {
    const panel = inside.current?.closest(".map-panel");
    if (!panel) return;
    const sizes = new ResizeObserver(() => setSize(`${panel.clientWidth} ${panel.clientHeight}`));
    sizes.observe(panel);
    return () => sizes.disconnect();
  }, [inside]);

  return count;
}

function isTooTall(toolbar: Element): boolean {
  const style = getComputedStyle(toolbar);
  const measure = (name: string) => Number.parseFloat(style.getPropertyValue(name));
  const row = measure("--target") + measure("row-gap");
  const height = toolbar.clientHeight - measure("padding-top") - measure("padding-bottom");
  return Math.round(height / row) > measure("--rows");
}
