import { Minus, Pentagon, Plus, Scan } from "lucide-react";
import type { MapLibreMap } from "maplibre-gl";
import { useMedia } from "../../../ui/media";
import type { Sketch } from "../canvas/useSketch";
import { useWords } from "../words";
import { Button, IconButton } from "./parts";

interface Props {
  map: MapLibreMap;
  sketch: Sketch;
  canDraw: boolean;
  onFit: () => void;
}

export function Tools({ map, sketch, canDraw, onFit }: Props) {
  const words = useWords();
  return (
    <div className="map-tools map-card">
      <IconButton data-repeatable icon={Plus} label={words.zoomIn} onClick={() => map.zoomIn()} />
      <IconButton
        data-repeatable
        icon={Minus}
        label={words.zoomOut}
        onClick={() => map.zoomOut()}
      />
      <IconButton icon={Scan} label={words.fit} onClick={onFit} />
      <IconButton
        icon={Pentagon}
        label={words.draw}
        aria-pressed={sketch.active}
        disabled={!canDraw}
        onClick={sketch.active ? sketch.cancel : sketch.start}
      />
    </div>
  );
}

export function SketchHelp({ sketch }: { sketch: Sketch }) {
  const words = useWords();
  const hint = useMedia("(pointer: coarse)") ? words.tapHint : words.drawHint;
  return (
    <div className="map-sketching map-card">
      {sketch.flaw ? (
        <p className="notice warning" role="alert">
          {words.flaws[sketch.flaw]}
        </p>
      ) : (
        <p role="status">{hint}</p>
      )}
      <div className="map-choices">
        <Button className="button primary" disabled={!sketch.complete} onClick={sketch.finish}>
          {words.finish}
        </Button>
        <Button data-repeatable onClick={sketch.undo}>
          {words.undoCorner}
        </Button>
        <Button onClick={sketch.cancel}>{words.cancel}</Button>
      </div>
    </div>
  );
}
