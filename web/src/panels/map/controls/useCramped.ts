import { useCallback, useState } from "react";

/** On less map than this, in pixels, the whole legend would hide too much of it. */
const LEAST = {
  height: 330,
  short: { alone: 0, besideSheet: 600 },
  long: { alone: 430, besideSheet: 760 },
};

/**
 * Says whether the legend lacks room, which depends on whether it is `long`. The second value is a
 * ref for any element that lies directly in the map's overlay.
 */
export function useCramped(
  long: boolean,
): [boolean, (element: HTMLElement | null) => (() => void) | undefined] {
  const [cramped, setCramped] = useState(false);
  const widths = long ? LEAST.long : LEAST.short;
  const watch = useCallback(
    (element: HTMLElement | null) => {
      const overlay = element?.parentElement;
      if (!overlay) return;
      const measure = () => {
        const width = overlay.querySelector(".map-sheet") ? widths.besideSheet : widths.alone;
        setCramped(overlay.clientHeight < LEAST.height || overlay.clientWidth < width);
      };
      const [sizes, sheets] = [new ResizeObserver(measure), new MutationObserver(measure)];
      sizes.observe(overlay);
      sheets.observe(overlay, { childList: true });
      return () => {
        sizes.disconnect();
        sheets.disconnect();
      };
    },
    [widths],
  );
  return [cramped, watch];
}
