/** Saves a layer's whole result as a file, which the API writes. */

import { createStore, type StoreApi, useStore } from "zustand";
import { saveAs } from "../../../browser/files";
import { ApiProblem, download, type Upstream } from "../data/client";
import { requestFor } from "../data/search";
import { plain } from "../state/periods";
import type { AnyLayer, Query } from "../state/schema";

const CONFIRMED_MS = 8000;

export const FORMATS = { csv: "CSV", geojson: "GeoJSON" };
export type Format = keyof typeof FORMATS;

export type Save =
  | { name: string; status: "busy"; cancel: () => void }
  | { name: string; status: "done" }
  | { name: string; status: "failed"; problem: ApiProblem; retry: () => void };

export interface Saving {
  saves: Save[];
  start: (query: Query, layer: AnyLayer, format: Format, synthetic: boolean) => void;
  dismiss: (name: string) => void;
}

// Kept outside the panel, so that a file's failure is still told in another conversation.
const stores = new WeakMap<object, StoreApi<Save[]>>();

export function useSaving(upstream: Upstream, user: object): Saving {
  const store = stores.get(user) ?? createStore<Save[]>(() => []);
  stores.set(user, store);
  const saves = useStore(store);
  const setSaves = (change: (all: Save[]) => Save[]) => store.setState(change, true);
  const dismiss = (name: string) => setSaves((all) => all.filter((each) => each.name !== name));
  const report = (save: Save) =>
    setSaves((all) => [
      ...all.filter(({ name, status }) => name !== save.name && status !== "done"),
      save,
    ]);

  async function start(query: Query, layer: AnyLayer, format: Format, synthetic: boolean) {
    const name = `${synthetic ? "SYNTHETIC_" : ""}${stemOf(layer, query)}.${format}`;
    const path = `${layer === "effort" ? "events/aggregate" : layer}/export?format=${format}`;
    // The map draws thinned outlines of regions, and a file must have the exact ones.
    const request = { ...requestFor(layer, query), simplified: undefined };
    const saving = new AbortController();
    report({ name, status: "busy", cancel: () => saving.abort() });
    try {
      saveAs(name, await download(upstream, path, request, saving.signal));
      const done = { name, status: "done" } as const;
      report(done);
      setTimeout(() => setSaves((all) => all.filter((each) => each !== done)), CONFIRMED_MS);
    } catch (error) {
      const retry = () => start(query, layer, format, synthetic);
      if (saving.signal.aborted) dismiss(name);
      else report({ name, status: "failed", problem: ApiProblem.from(error), retry });
    }
  }
  return { saves, start, dismiss };
}

/** Names a file by its layer and days, as in events_2026-03-01_2026-03-31. */
function stemOf(layer: AnyLayer, query: Query): string {
  const { from, to } = plain(layer === "regions" ? {} : query.time);
  const [first, last] = [from, to].map((end) => end?.slice(0, 10));
  if (first && last) return `${layer}_${first}_${last}`;
  if (first) return `${layer}_from_${first}`;
  return last ? `${layer}_until_${last}` : layer;
}
