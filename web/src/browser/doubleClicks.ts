const CONTROLS = "button, a[href], summary, [role=button]";
const REPEATABLE = "[data-repeatable], .maplibregl-ctrl";
const DOUBLE_TAP_MS = 300;
const DOUBLE_TAP_PIXELS = 20;

/**
 * Makes a double click on a control count as one click, for the whole page.
 *
 * The first click often changes what is under the pointer: Send becomes Stop, or a dialog's
 * backdrop covers its button. The rest of the double click is dropped wherever it lands.
 * A control that is meant to be pressed quickly, such as zoom, opts out with `data-repeatable`.
 */
export function ignoreDoubleClicks(): void {
  // Not every browser counts taps as it counts clicks, so those are also timed here.
  let lastPress: PointerEvent | null = null;
  let tappedAgain = false;
  const notePress = (press: PointerEvent) => {
    tappedAgain = !!lastPress && isDoubleTap(lastPress, press);
    lastPress = press;
  };
  addEventListener("pointerdown", notePress, { capture: true });

  let beganOnControl = false;
  const filter = (event: MouseEvent) => {
    // The count is 0 for a click that the keyboard or a script makes.
    const isRepeat = event.detail > 1 || (event.detail === 1 && tappedAgain);
    if (isRepeat && beganOnControl) drop(event);
    else if (event.type === "mousedown") beganOnControl = actsOnce(event.target);
  };
  for (const type of ["mousedown", "mouseup", "click", "dblclick"] as const) {
    addEventListener(type, filter, { capture: true });
  }

  // Enter, held down, is the keyboard's double click.
  const filterKey = (event: KeyboardEvent) => {
    if (event.key === "Enter" && event.repeat && actsOnce(event.target)) drop(event);
  };
  addEventListener("keydown", filterKey, { capture: true });
}

function isDoubleTap(first: PointerEvent, second: PointerEvent): boolean {
  return (
    second.pointerType === "touch" &&
    second.timeStamp - first.timeStamp < DOUBLE_TAP_MS &&
    Math.hypot(second.clientX - first.clientX, second.clientY - first.clientY) < DOUBLE_TAP_PIXELS
  );
}

function actsOnce(target: EventTarget | null): boolean {
  return target instanceof Element && !!target.closest(CONTROLS) && !target.closest(REPEATABLE);
}

function drop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}
