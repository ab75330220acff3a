/** Refs that keep the keyboard's focus from falling to the page's body. */

/** For a control that goes once it has worked. The nearest focusable ancestor then takes over. */
export function handOverFocus(control: HTMLElement | null): () => void {
  // React calls this while the control is still in the page.
  return () => {
    if (document.activeElement !== control) return;
    control?.parentElement?.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });
  };
}

/** For a screen that replaces the one which had the focus. It needs a `tabIndex`. */
export function catchFocus(screen: HTMLElement | null): void {
  if (document.activeElement === document.body) screen?.focus();
}
