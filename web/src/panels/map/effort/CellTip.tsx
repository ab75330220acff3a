import type { MapLibreMap } from "maplibre-gl";
import { useEffect, useState } from "react";
import type { Cell } from "../data/records";
import { useWords } from "../words";
import { hoursText } from "./describeCell";

/** Shows the hours of the cell under the mouse, or under the cross that the keyboard moves. */
export function CellTip({ map, cells }: { map: MapLibreMap; cells: Cell[] }) {
  const words = useWords();
  const [tip, setTip] = useState<{ x: number; y: number; hours: number }>();

  useEffect(() => {
    const hide = () => setTip(undefined);
    function show({ x, y }: { x: number; y: number }) {
      const { lng, lat } = map.unproject([x, y]).wrap();
      const under = cells.find(
        (cell) => Math.max(Math.abs(cell.lon - lng), Math.abs(cell.lat - lat)) <= cell.size / 2,
      );
      setTip(under && { x, y, hours: under.hours });
    }
    function showCentre() {
      if (map.getCanvas().matches(":focus-visible")) show(map.project(map.getCenter()));
    }
    const listeners = [
      map.on("mousemove", ({ point }) => map.isMoving() || show(point)),
      map.on("mouseout", hide),
      map.on("movestart", hide),
      map.on("moveend", showCentre),
    ];
    const listening = new AbortController();
    map.getCanvas().addEventListener("focus", showCentre, listening);
    map.getCanvas().addEventListener("blur", hide, listening);
    showCentre();
    return () => {
      for (const each of listeners) each.unsubscribe();
      listening.abort();
      hide();
    };
  }, [map, cells]);

  if (!tip) return null;
  return (
    <p className="effort-tip" style={{ left: tip.x, top: tip.y }}>
      {hoursText(words, tip.hours)}
    </p>
  );
}
