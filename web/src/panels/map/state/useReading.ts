import { useEffect, useEffectEvent, useMemo } from "react";
import type { PanelProps } from "../../contract";
import { opening } from "./changes";
import { stateOf } from "./links";
import { isBlank, type Reading, read } from "./schema";

// Links that were already applied. Kept outside the panel, so a remount does not apply one again.
const opened = new WeakSet<object>();

/** Returns the validated state, after applying a new link or, if it has no query, the default. */
export function useReading({ state, update, amend, link }: PanelProps): Reading {
  const unopened = link?.fragment && !opened.has(link) ? link : null;
  const blank = isBlank(state);
  const write = useEffectEvent(update);
  const fill = useEffectEvent(amend);

  useEffect(() => {
    if (!unopened) return;
    let current = true;
    stateOf(unopened.fragment).then((linked) => {
      if (!current) return;
      opened.add(unopened);
      write(linked);
    });
    return () => {
      current = false;
    };
  }, [unopened]);

  useEffect(() => {
    if (blank && !unopened) fill(opening(Date.now()));
  }, [blank, unopened]);

  const reading = useMemo(() => read(state), [state]);
  return blank || unopened ? { ...reading, query: null, faults: [] } : reading;
}
