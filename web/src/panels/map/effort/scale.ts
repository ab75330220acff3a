/** The effort layer's colours, and the hours at which one gives way to the next. */

/**
 * From least to most, each for a light and a dark map. Lightness runs one way, away from the
 * sea's, so the order can be read without telling hues apart.
 */
export const RAMP = [
  ["#fbd978", "#47306f"],
  ["#f9a94a", "#7f2f80"],
  ["#ee7440", "#bd3f75"],
  ["#cf4153", "#ee6a55"],
  ["#93246b", "#fbab52"],
  ["#48156b", "#fcf0a8"],
] as const;

const BREAKS = RAMP.length - 1;
/** Round numbers within a power of ten, from the closest together to the farthest apart. */
const LADDERS = [[1, 2, 5], [1, 3], [1]];
/** The API gives hours in hundredths. */
const POWERS = [-2, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8];

/**
 * Chooses round breaks for hours that are sorted from most to least.
 *
 * They rise by ratio, because a few cells usually hold hundreds of times what most do.
 */
export function breaksFor(hours: number[]): number[] {
  const after = (share: number) => hours[Math.floor(hours.length * share)] ?? 0;
  const [high, low] = [after(0.02), after(0.75)];
  const choices = LADDERS.map((ladder) => {
    const rungs = POWERS.flatMap((power) => ladder.map((digit) => Number(`${digit}e${power}`)));
    const end = Math.max(BREAKS, rungs.filter((rung) => rung <= high).length);
    return rungs.slice(end - BREAKS, end);
  });
  return choices.find(([least = 0]) => least <= Math.max(low, 0.01)) ?? choices.at(-1) ?? [];
}

/** Returns the index in `RAMP`. A break belongs to the shade above it. */
export const shadeOf = (hours: number, breaks: number[]) =>
  breaks.filter((each) => each <= hours).length;
