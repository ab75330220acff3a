/** Fetches the tiles of the land, which scripts/land.mjs cuts when the page is built. */

import { addProtocol, type MapLibreMap } from "maplibre-gl";
import { useEffect, useState } from "react";
import { LAND_SCHEME } from "./style";

// By itself MapLibre takes a 404 for an empty tile, and would show missing land as open sea.
addProtocol(LAND_SCHEME, async ({ url }, { signal }) => {
  const response = await fetch(url.replace(`${LAND_SCHEME}://`, ""), { signal });
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
  return { data: await response.arrayBuffer() };
});

/** Says whether any of the land has failed to load. */
export function useLand(map: MapLibreMap | null): boolean {
  const [missing, setMissing] = useState(false);
  useEffect(() => {
    return map?.on("error", (event) => {
      if ("sourceId" in event && event.sourceId === "land") setMissing(true);
      // MapLibre logs an error only while nobody listens for them.
      console.error(event.error);
    }).unsubscribe;
  }, [map]);
  return missing;
}
