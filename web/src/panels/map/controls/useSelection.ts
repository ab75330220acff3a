import { useState } from "react";
import type { Item } from "../data/records";
import type { Results } from "../data/useResults";
import { idOf } from "./descriptions";

/** The records under a click, of which one is shown. */
export interface Selection {
  item: Item | undefined;
  index: number;
  count: number;
  pick: (items: Item[]) => void;
  turnTo: (index: number) => void;
  /** Keeps the record selected through the next search, even if that does not find it. */
  hold: () => void;
}

interface Picked {
  results: Results;
  items: Item[];
  index: number;
  held?: boolean;
}

/** Tracks the selected records. The one that is shown stays selected while new results have it. */
export function useSelection(results: Results): Selection {
  const [picked, setPicked] = useState<Picked>({ results, items: [], index: 0 });
  const item = picked.items[picked.index];
  if (item && picked.results[item.layer] !== results[item.layer]) {
    const loading = results[item.layer].status === "loading";
    const items = loading || picked.held ? [item] : foundAgain(item, results);
    setPicked({ results, items, index: 0, held: loading && picked.held });
  }
  return {
    item,
    index: picked.index,
    count: picked.items.length,
    pick: (items) => setPicked({ results, items, index: 0 }),
    turnTo: (index) => setPicked({ ...picked, index }),
    hold: () => setPicked({ ...picked, held: true }),
  };
}

function foundAgain(item: Item, results: Results): Item[] {
  const { layer } = item;
  const key = keyOf(item);
  const records: unknown[] = results[layer].result?.items ?? [];
  const record = key && records.find((each) => keyOf({ layer, record: each } as Item) === key);
  return record ? [{ layer, record } as Item] : [];
}

/** Names a record from one result to the next, if it can be found again. */
export function keyOf({ layer, record }: Item): string | null {
  if (layer === "events" || layer === "regions") return record.id;
  if (layer === "tracks") return `${idOf(record)} ${record.time}`;
  return layer === "vessels" ? idOf(record) : null;
}
