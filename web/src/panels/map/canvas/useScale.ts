/** Shows the map's scale bar, with its number and unit in the user's language. */

import { type MapLibreMap, ScaleControl } from "maplibre-gl";
import { useEffect } from "react";
import { useWords } from "../words";
import * as format from "../words/formats";

export function useScale(map: MapLibreMap | null): void {
  const words = useWords();
  useEffect(() => {
    if (!map) return;
    const scale = new ScaleControl({ unit: "nautical" });
    map.addControl(scale, "bottom-right");
    const bar = map.getContainer().querySelector(".maplibregl-ctrl-scale");
    // On each move, MapLibre has just written its own label, such as "0.5 nm".
    const relabel = () => {
      if (!bar) return;
      bar.textContent = format.number(words, Number.parseFloat(bar.textContent), words.miles, 4);
    };
    relabel();
    map.on("move", relabel);
    return () => {
      map.off("move", relabel);
      if (map.hasControl(scale)) map.removeControl(scale);
    };
  }, [map, words]);
}
