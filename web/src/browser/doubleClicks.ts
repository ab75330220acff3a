const CONTROLS = "button, a[href], summary, [role=button]";
const REPEATABLE = "[data-repeatable], .maplibregl-ctrl";

/**
 * Makes a double click on a control count as one click, for the whole page.
 *
 * The first click often changes what is under the pointer: Send becomes Stop, or a dialog's
 * backdrop covers its button. The rest of the double click is dropped wherever it lands.
 * A control that is meant to be pressed quickly, such as zoom, opts out with `data-repeatable`.
 */
export function ignoreDoubleClicks(): void {
  let beganOnControl = false;
  const filter = (event: MouseEvent) => {
    if (event.detail > 1 && beganOnControl) drop(event);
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

function actsOnce(target: EventTarget | null): boolean {
  return target instanceof Element && !!target.closest(CONTROLS) && !target.closest(REPEATABLE);
}

function drop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}
