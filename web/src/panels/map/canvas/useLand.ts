import type { MapLibreMap } from "maplibre-gl";
import { useEffect, useMemo, useState } from "react";
import detailedAddress from "world-atlas/countries-10m.json";
import roughAddress from "world-atlas/countries-50m.json";
import { type Atlas, landOf, namesOf } from "../geo/land";
import { useSource } from "./useMap";

// The detailed atlas is five times the size, so it waits until someone could tell the difference.
const DETAILED_FROM_ZOOM = 8;

/** Draws the land, and says whether it is missing. */
export function useLand(map: MapLibreMap | null): boolean {
  const [close, setClose] = useState(false);
  useEffect(() => {
    const refine = () => map && map.getZoom() >= DETAILED_FROM_ZOOM && setClose(true);
    return map?.on("moveend", refine).unsubscribe;
  }, [map]);

  // The build turns these imports into addresses, which their types do not know.
  const rough = useAtlas(String(roughAddress));
  const best = useAtlas(close ? String(detailedAddress) : null) ?? rough;
  const land = useMemo(() => (best ? landOf(best) : []), [best]);
  const names = useMemo(() => (rough ? namesOf(rough) : []), [rough]);
  useSource(map, "land", land);
  useSource(map, "names", names);
  return best === null;
}

/** Fetches an atlas. Returns undefined while it loads, and null if that fails. */
function useAtlas(address: string | null): Atlas | null | undefined {
  const [atlas, setAtlas] = useState<Atlas | null>();
  useEffect(() => {
    if (!address) return;
    const controller = new AbortController();
    fetch(address, { signal: controller.signal })
      .then((response) => (response.ok ? response.json() : null))
      .then(setAtlas, () => controller.signal.aborted || setAtlas(null));
    return () => controller.abort();
  }, [address]);
  return atlas;
}
