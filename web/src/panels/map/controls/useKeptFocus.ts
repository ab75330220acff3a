import { type RefObject, useEffect } from "react";

/**
 * Keeps the keyboard's focus in the map's panel when the focused control disappears, as a chip or a
 * notice does once it is used. The focus goes to the open sheet, or else to the toolbar.
 */
export function useKeptFocus(toolbar: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const panel = toolbar.current?.closest(".map-panel");
    if (!panel) return;
    let focused: Element | null = null;

    function restore() {
      if (!focused || focused.isConnected || document.activeElement !== document.body) return;
      const sheet = panel?.querySelector<HTMLElement>(".map-sheet:not([data-covered=true])");
      (sheet ?? toolbar.current?.querySelector<HTMLElement>("button:enabled"))?.focus();
    }
    function remember({ type, target }: Event) {
      const inside = type === "focusin" && target instanceof Element && panel?.contains(target);
      focused = inside ? target : null;
    }

    const listening = new AbortController();
    document.addEventListener("focusin", remember, listening);
    document.addEventListener("pointerdown", remember, listening);
    // A control that knows a better place for the focus has until the next frame to put it there.
    const changes = new MutationObserver(() => {
      if (focused && !focused.isConnected) requestAnimationFrame(restore);
    });
    changes.observe(panel, { childList: true, subtree: true });
    return () => {
      listening.abort();
      changes.disconnect();
    };
  }, [toolbar]);
}
