/** Saves a layer's whole result as a file, which the API writes. */

import { createStore, type StoreApi, useStore } from "zustand";
import { saveAs } from "../../../browser/files";
import { ApiProblem, download, type Upstream } from "../data/client";
import type { Result } from "../data/records";
import { requestFor } from "../data/search";
import type { AnyLayer, Query } from "../state/schema";
import { stemOf } from "./fileNames";

const CONFIRMED_MS = 8000;

export const FORMATS = { csv: "CSV", geojson: "GeoJSON" };
export type Format = keyof typeof FORMATS;

export type Save =
  | { name: string; status: "busy"; cancel: () => void }
  | { name: string; status: "done"; layer: AnyLayer }
  | { name: string; status: "failed"; problem: ApiProblem; retry: () => void };

export interface Saving {
  saves: Save[];
  start: (query: Query, layer: AnyLayer, format: Format, result: Result<unknown>) => void;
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

  async function start(query: Query, layer: AnyLayer, format: Format, result: Result<unknown>) {
    const name = `${stemOf(layer, query, result)}.${format}`;
    const resource = layer === "effort" ? "events/aggregate" : layer;
    const path = `${resource}/export?format=${format}&with_query=true`;
    // The file has the cells that its name gives, even if new data would call for another size.
    const filters = { ...query.filters, cell: result.query.cell as number | undefined };
    // The map draws thinned outlines of regions, and a file must have the exact ones.
    const request = { ...requestFor(layer, { ...query, filters }), simplified: undefined };
    const saving = new AbortController();
    report({ name, status: "busy", cancel: () => saving.abort() });
    try {
      saveAs(name, await download(upstream, path, request, saving.signal));
      const done = { name, status: "done", layer } as const;
      report(done);
      setTimeout(() => setSaves((all) => all.filter((each) => each !== done)), CONFIRMED_MS);
    } catch (error) {
      const retry = () => start(query, layer, format, result);
      if (saving.signal.aborted) dismiss(name);
      else report({ name, status: "failed", problem: ApiProblem.from(error), retry });
    }
  }
  return { saves, start, dismiss };
}
