import { useState } from "react";
import type { Item } from "../data/records";
import type { Results } from "../data/useResults";

/** The records under a click, of which one is shown. */
export interface Selection {
  item: Item | undefined;
  index: number;
  count: number;
  pick: (items: Item[]) => void;
  turnTo: (index: number) => void;
}

/** Tracks the selected records. New results clear the selection. */
export function useSelection(results: Results): Selection {
  const [picked, setPicked] = useState({ results, items: [] as Item[], index: 0 });
  if (picked.results !== results) setPicked({ results, items: [], index: 0 });
  return {
    item: picked.items[picked.index],
    index: picked.index,
    count: picked.items.length,
    pick: (items) => setPicked({ results, items, index: 0 }),
    turnTo: (index) => setPicked({ ...picked, index }),
  };
}
