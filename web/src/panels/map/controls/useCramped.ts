import { useCallback, useState } from "react";

/** On less map than this, the whole legend would hide too much of it. */
const LEAST_HEIGHT_PIXELS = 330;
const LEAST_WIDTH_BESIDE_A_SHEET_PIXELS = 600;
const LEAST_WIDTH_FOR_A_LONG_LEGEND_PIXELS = 430;

/**
 * Says whether the legend lacks room: on a low screen, beside a sheet, or on a phone if it is `long`.
 * The second value is a ref for any element that lies directly in the map's overlay.
 */
export function useCramped(
  long: boolean,
): [boolean, (element: HTMLElement | null) => (() => void) | undefined] {
  const [cramped, setCramped] = useState(false);
  const watch = useCallback(
    (element: HTMLElement | null) => {
      const overlay = element?.parentElement;
      if (!overlay) return;
      const measure = () => {
        const low = overlay.clientHeight < LEAST_HEIGHT_PIXELS;
        const narrow = overlay.clientWidth < LEAST_WIDTH_BESIDE_A_SHEET_PIXELS;
        const phone = overlay.clientWidth < LEAST_WIDTH_FOR_A_LONG_LEGEND_PIXELS;
        setCramped(low || (phone && long) || (narrow && !!overlay.querySelector(".map-sheet")));
      };
      const [sizes, sheets] = [new ResizeObserver(measure), new MutationObserver(measure)];
      sizes.observe(overlay);
      sheets.observe(overlay, { childList: true });
      return () => {
        sizes.disconnect();
        sheets.disconnect();
      };
    },
    [long],
  );
  return [cramped, watch];
}
