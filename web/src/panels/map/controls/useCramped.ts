import { useCallback, useState } from "react";

/** On less map than this, the whole legend would hide too much of it. */
const LEAST_HEIGHT_PIXELS = 330;
const LEAST_WIDTH_BESIDE_A_SHEET_PIXELS = 600;

/**
 * Says whether little of the map is in sight, on a low screen or beside a sheet. The second value is
 * a ref for any element that lies directly in the map's overlay.
 */
export function useCramped(): [boolean, (element: HTMLElement | null) => (() => void) | undefined] {
  const [cramped, setCramped] = useState(false);
  const watch = useCallback((element: HTMLElement | null) => {
    const overlay = element?.parentElement;
    if (!overlay) return;
    const measure = () => {
      const low = overlay.clientHeight < LEAST_HEIGHT_PIXELS;
      const narrow = overlay.clientWidth < LEAST_WIDTH_BESIDE_A_SHEET_PIXELS;
      setCramped(low || (narrow && !!overlay.querySelector(".map-sheet")));
    };
    const [sizes, sheets] = [new ResizeObserver(measure), new MutationObserver(measure)];
    sizes.observe(overlay);
    sheets.observe(overlay, { childList: true });
    return () => {
      sizes.disconnect();
      sheets.disconnect();
    };
  }, []);
  return [cramped, watch];
}
