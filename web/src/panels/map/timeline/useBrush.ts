/** Choosing days on the chart, and reading one, with a pointer or with the keyboard. */

import { type KeyboardEvent, type PointerEvent, useRef, useState } from "react";
import type { Period } from "../state/periods";
import { type Days, dateOf, within } from "./days";

export type End = "from" | "to";

interface Draft {
  days: Days;
  /** The end that is being moved, if only one is. */
  end?: End;
}

/** A press that moves less than this is a tap, which reads a day and changes nothing. */
const TAP_PIXELS = 5;
const STEPS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  PageDown: -7,
  PageUp: 7,
  Home: -Infinity,
  End: Infinity,
};

/** The period is written once, when the pointer or the key is let go. */
export function useBrush(
  axis: Days,
  current: Days,
  period: Period,
  onChoose: (to: Period) => void,
) {
  const [draft, showDraft] = useState<Draft>();
  // A quick drag can end before its last move has been rendered.
  const latest = useRef<Draft>(undefined);
  const [read, setRead] = useState<number>();
  const press = useRef<{ x: number; day: number; end?: End }>(undefined);
  const chosen = draft?.days ?? current;

  function setDraft(next: Draft | undefined) {
    latest.current = next;
    showDraft(next);
  }
  function cancel() {
    press.current = undefined;
    setDraft(undefined);
  }
  function commit() {
    const draft = latest.current;
    cancel();
    if (!draft || draft.days.join() === current.join()) return;
    const dates = { from: dateOf(draft.days[0]), to: dateOf(draft.days[1]) };
    // The end that was not moved keeps its time of day, or stays open.
    onChoose(draft.end ? { ...period, [draft.end]: dates[draft.end] } : dates);
  }
  function moveEnd(end: End, day: number) {
    const [first, last] = current;
    const days: Days =
      end === "from"
        ? [within(day, [axis[0], last]), last]
        : [first, within(day, [first, axis[1]])];
    setDraft({ days, end });
  }

  /** Returns the place under the pointer, in days and fractions of a day. */
  function placeOf({ clientX, currentTarget }: PointerEvent): number {
    const { left, width } = currentTarget.getBoundingClientRect();
    return axis[0] + ((clientX - left) / width) * (axis[1] - axis[0] + 1);
  }
  const dayUnder = (event: PointerEvent) => within(Math.floor(placeOf(event)), axis);

  const pointer = {
    onPointerDown(event: PointerEvent) {
      if (event.button || !event.isPrimary) return;
      const end = (event.target as HTMLElement).dataset.end as End | undefined;
      press.current = { x: event.clientX, day: dayUnder(event), end };
      event.currentTarget.setPointerCapture(event.pointerId);
      setRead(dayUnder(event));
    },
    onPointerMove(event: PointerEvent) {
      if (!event.isPrimary) return;
      const [began, day] = [press.current, dayUnder(event)];
      setRead(day);
      if (!began || (!draft && Math.abs(event.clientX - began.x) < TAP_PIXELS)) return;
      // A handle stands on the line between two days, and goes to the nearest such line.
      if (began.end) moveEnd(began.end, Math.round(placeOf(event)) - Number(began.end === "to"));
      else setDraft({ days: [Math.min(began.day, day), Math.max(began.day, day)] });
    },
    onPointerUp(event: PointerEvent) {
      if (draft && event.pointerType !== "mouse") setRead(undefined);
      commit();
    },
    onPointerCancel: cancel,
    // A finger leaves as soon as it is lifted, and its day must stay to be read.
    onPointerLeave: (event: PointerEvent) => event.pointerType === "mouse" && setRead(undefined),
  };

  const keysOfEnd = (end: End) => ({
    onKeyDown(event: KeyboardEvent) {
      if (event.key === "Escape") cancel();
      const step = stepOf(event);
      if (step) moveEnd(end, chosen[end === "from" ? 0 : 1] + step);
    },
    onKeyUp: () => press.current || commit(),
    onBlur: () => press.current || commit(),
  });

  const day = within(read ?? chosen[0], axis);
  const keysOfDay = {
    onKeyDown(event: KeyboardEvent) {
      if (event.key === "Escape") cancel();
      if (event.key === "Enter") onChoose({ from: dateOf(day), to: dateOf(day) });
      const step = stepOf(event);
      if (step) setRead(within(day + step, axis));
    },
    onFocus: () => setRead(day),
    onBlur: () => setRead(undefined),
  };

  const reading = read !== undefined;
  return { chosen, dragging: !!draft, day, reading, pointer, keysOfEnd, keysOfDay };
}

/** Returns the days by which a key moves a slider, and keeps that key from scrolling the page. */
function stepOf(event: KeyboardEvent): number | undefined {
  // With Alt or Command, an arrow is the browser's Back or Forward.
  const step = event.altKey || event.metaKey ? undefined : STEPS[event.key];
  if (step) event.preventDefault();
  return step;
}
