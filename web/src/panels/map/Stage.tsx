/** The map itself, what floats over it, and the timeline under it. */

import { Scan } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import type { PanelProps } from "../contract";
import { useCamera } from "./canvas/useCamera";
import { useFeatures } from "./canvas/useFeatures";
import { useLand } from "./canvas/useLand";
import { useMap } from "./canvas/useMap";
import { usePicking, useSelected } from "./canvas/usePicking";
import { useScale } from "./canvas/useScale";
import { useSketch } from "./canvas/useSketch";
import { Legend } from "./controls/Legend";
import { Notice } from "./controls/Notices";
import { useOutOfSight } from "./controls/sight";
import { SketchHelp, Tools } from "./controls/Tools";
import type { Selection } from "./controls/useSelection";
import { typesOfEffort } from "./data/search";
import type { Results } from "./data/useResults";
import type { Asking } from "./data/useSearch";
import { CellTip } from "./effort/CellTip";
import { EffortKey } from "./effort/EffortKey";
import { useEffort } from "./effort/useEffort";
import { circleAround } from "./geo/circles";
import { drawing } from "./state/changes";
import type { Reading } from "./state/schema";
import { subjectOf } from "./timeline/days";
import { Timeline } from "./timeline/Timeline";
import { useWords } from "./words";

interface Props {
  panel: PanelProps;
  asking: Asking;
  reading: Reading;
  results: Results;
  selection: Selection;
  notices: ReactNode;
  sheets: ReactNode;
  /** The one that the toolbar has opened. */
  sheet: string | null;
}

export function Stage(props: Props) {
  const { panel, asking, reading, results, selection, notices, sheets } = props;
  const words = useWords();
  const { query, view } = reading;
  const container = useRef<HTMLDivElement>(null);
  const { map, unsupported } = useMap(container, panel);
  useScale(map);
  const landless = useLand(map);
  const { near, radius } = query?.filters ?? {};
  const drawn = near && radius ? circleAround(near, radius) : query?.drawn;
  const extent = useFeatures(map, results, drawn);
  const effort = useEffort(map, asking, query, results.effort.result);
  const cells = effort.grid?.items;
  const sketch = useSketch(map, (area) => query && panel.update(drawing(query, area)));
  const fit = useCamera(map, view, results, extent, props.sheet, panel);
  const outOfSight = useOutOfSight(map, results);
  usePicking(map, results, cells, sketch.active ? null : selection.pick);
  useSelected(map, selection.item);
  useEffect(() => map?.getCanvas().setAttribute("aria-label", words.map), [map, words]);

  const subject = query && subjectOf(query);
  return (
    <>
      <div className="map-stage" data-sketching={sketch.active}>
        <div className="map-canvas" ref={container} />
        {map && cells && !sketch.active && <CellTip map={map} cells={cells} />}
        <div className="map-overlay">
          {map && <Tools map={map} sketch={sketch} canDraw={!!query} onFit={fit} />}
          <div className="map-notices">
            {notices}
            {outOfSight && !sketch.active && (
              <button type="button" className="map-badge map-card" onClick={fit}>
                <Scan size={14} />
                {words.outOfSight}
              </button>
            )}
            {unsupported && <Notice tone="warning">{words.findings.noWebGl}</Notice>}
            {landless && <Notice tone="warning">{words.findings.noLand}</Notice>}
          </div>
          {sketch.active && <SketchHelp sketch={sketch} />}
          <Legend results={results} query={query} drawn={!!drawn}>
            {query?.layers.includes("effort") && (
              <EffortKey
                whole={results.effort}
                effort={effort}
                types={typesOfEffort(query.filters)}
              />
            )}
          </Legend>
          {sheets}
        </div>
        <p className="map-credits">
          {[words.land, panel.tiles?.credit].filter(Boolean).join(" · ")}
        </p>
      </div>
      {subject && (
        <Timeline
          {...{ map, asking, subject, query, results }}
          settings={reading.timeline}
          update={panel.update}
        />
      )}
    </>
  );
}
