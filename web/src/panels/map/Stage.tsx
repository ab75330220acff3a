/** The map itself, and what floats over it. */

import { type ReactNode, useEffect, useRef } from "react";
import type { PanelProps } from "../contract";
import { useCamera } from "./canvas/useCamera";
import { useFeatures } from "./canvas/useFeatures";
import { useLand } from "./canvas/useLand";
import { useMap } from "./canvas/useMap";
import { usePicking, useSelected } from "./canvas/usePicking";
import { useSketch } from "./canvas/useSketch";
import { Legend } from "./controls/Legend";
import { Notice } from "./controls/Notices";
import { SketchHelp, Tools } from "./controls/Tools";
import type { Selection } from "./controls/useSelection";
import type { Results } from "./data/useResults";
import { circleAround } from "./geo/circles";
import { drawing } from "./state/changes";
import type { Reading } from "./state/schema";
import { useWords } from "./words";

interface Props {
  panel: PanelProps;
  reading: Reading;
  results: Results;
  selection: Selection;
  notices: ReactNode;
  sheets: ReactNode;
}

export function Stage({ panel, reading, results, selection, notices, sheets }: Props) {
  const words = useWords();
  const { query, view } = reading;
  const container = useRef<HTMLDivElement>(null);
  const legend = useRef<HTMLDetailsElement>(null);
  const { map, unsupported } = useMap(container, panel);
  const landless = useLand(map);
  const { near, radius } = query?.filters ?? {};
  const drawn = near && radius ? circleAround(near, radius) : query?.drawn;
  const extent = useFeatures(map, results, drawn);
  const sketch = useSketch(map, (area) => query && panel.update(drawing(query, area)));
  useCamera(map, view, extent, legend, panel);
  usePicking(map, results, sketch.active ? null : selection.pick);
  useSelected(map, selection.item);
  useEffect(() => map?.getCanvas().setAttribute("aria-label", words.map), [map, words]);

  const fit = () => panel.update({ view: null });
  return (
    <div className="map-stage" data-sketching={sketch.active}>
      <div className="map-canvas" ref={container} />
      <div className="map-overlay">
        {map && <Tools map={map} sketch={sketch} canDraw={!!query} onFit={fit} />}
        <div className="map-notices">
          {notices}
          {unsupported && <Notice tone="warning">{words.findings.noWebGl}</Notice>}
          {landless && <Notice tone="warning">{words.findings.noLand}</Notice>}
          {sketch.active && <SketchHelp sketch={sketch} />}
        </div>
        <Legend ref={legend} results={results} drawn={!!drawn} />
        {sheets}
      </div>
      <p className="map-credits">{[words.land, panel.tiles?.credit].filter(Boolean).join(" · ")}</p>
    </div>
  );
}
