import { useEffect, useEffectEvent } from "react";
import type { PanelProps } from "../../contract";
import type { Results } from "../data/useResults";
import { isOpening, towardsData } from "./changes";
import type { Query } from "./schema";

/** Moves the default query to where there is data, if it finds nothing and nobody asked for it. */
export function useOpening(panel: PanelProps, query: Query | null, { events }: Results): void {
  const move = useEffectEvent(() => {
    const asked = panel.undo || panel.byAgent || panel.link?.fragment;
    if (asked || !query || !isOpening(query) || !events.result) return;
    const changes = towardsData(query, events.result);
    if (changes) panel.amend(changes);
  });
  useEffect(() => void (events.result && move()), [events.result]);
}
