import { useState } from "react";
import type { PanelProps, State } from "../../contract";
import { CLEARED } from "./changes";

/** Changes the query, and offers a way back until the filters change again. */
export function useDetour({ state, update }: PanelProps) {
  const [detour, setDetour] = useState<{ from: State; filters: string }>();
  function take(changes: State) {
    const from = Object.fromEntries(Object.keys(CLEARED).map((key) => [key, state[key] ?? null]));
    const filters = JSON.stringify(changes.filters);
    if (filters !== JSON.stringify(state.filters)) setDetour({ from, filters });
    update(changes);
  }
  const isOnIt = detour && detour.filters === JSON.stringify(state.filters);
  return { take, goBack: isOnIt ? () => update(detour.from) : undefined };
}
