/** Moves the focus between the list's rows, and between a row's link and its buttons. */

import type { KeyboardEvent } from "react";

/** Focuses that row, or the nearest one. In an empty list, the search box takes the focus. */
export function focusRow(list: HTMLElement | null, index: number): void {
  const links = list?.querySelectorAll<HTMLElement>("li > a") ?? [];
  const nearest = links[Math.max(0, Math.min(index, links.length - 1))];
  (nearest ?? list?.querySelector("input"))?.focus();
}

/** Handles the arrow keys, Home and End, pressed in the row of that index. */
export function moveByKey(event: KeyboardEvent<HTMLElement>, index: number): void {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const list = event.currentTarget.closest("nav");
  const row = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: Infinity }[event.key];
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (row === -1) {
    list?.querySelector("input")?.focus();
  } else if (row !== undefined) {
    focusRow(list, row);
  } else if (step) {
    const controls = [...event.currentTarget.querySelectorAll<HTMLElement>("a, button")];
    controls[controls.indexOf(event.target as HTMLElement) + step]?.focus();
  } else {
    return;
  }
  event.preventDefault();
}
