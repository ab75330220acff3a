import { useMemo } from "react";
import { asGrid } from "../effort/grids";
import { type AnyLayer, hasOtherTypes, type Query } from "../state/schema";
import type { Group } from "./generated";
import type { Records, Region } from "./records";
import { requestFor, requestForOutlines } from "./search";
import { type Asking, type Outcome, useSearch } from "./useSearch";

export type { Outcome };
export type Results = { [L in AnyLayer]: Outcome<Records[L]> } & { outlines: Outcome<Region> };

/** Runs the query for each layer. */
export function useResults(asking: Asking, query: Query | null): Results {
  // The API answers a user's requests in turn, so the grid goes before the long lists.
  const cells = useSearch<Group>(asking, "effort", requestFor("effort", query));
  const events = useLayer(asking, "events", query);
  const vessels = useLayer(asking, "vessels", query);
  const tracks = useLayer(asking, "tracks", query);
  const regions = useLayer(asking, "regions", query);
  const outlines = useSearch<Region>(asking, "regions", requestForOutlines(query));

  const ticked = hasOtherTypes(query?.filters.event_types);
  const effort = useMemo((): Results["effort"] => {
    if (!cells.result) return cells;
    const link = cells.result.link && (ticked ? cells.result.link : untyped(cells.result.link));
    return { status: "done", result: { ...asGrid(cells.result), link } };
  }, [cells, ticked]);

  return useMemo(
    () => ({ effort, events, vessels, tracks, regions, outlines }),
    [effort, events, vessels, tracks, regions, outlines],
  );
}

function useLayer<L extends AnyLayer>(asking: Asking, layer: L, query: Query | null) {
  return useSearch<Records[L]>(asking, layer, requestFor(layer, query));
}

/** Takes the effort layer's default type out of a link, where it would filter the events too. */
function untyped(link: string): string {
  const fields = new URLSearchParams(new URL(link).hash.slice(1));
  fields.delete("types");
  return new URL(`#${fields}`, link).href;
}
