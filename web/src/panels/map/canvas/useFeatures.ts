import type { Feature } from "geojson";
import type { MapLibreMap } from "maplibre-gl";
import { useMemo } from "react";
import { isLoading, regionsOf } from "../data/findings";
import type { Results } from "../data/useResults";
import {
  ofDrawing,
  ofEvents,
  ofPositions,
  ofRegions,
  ofTracks,
  ofVessels,
  pointsOf,
  ringOf,
} from "../geo/features";
import { type Box, boxAround } from "../geo/longitudes";
import type { Area } from "../geo/outlines";
import type { SourceName } from "./style";
import { useLargeSource } from "./useMap";

/** Draws the results, and gives the box that holds them once they have all come. */
export function useFeatures(map: MapLibreMap | null, results: Results, drawn?: Area): Box | null {
  const { outlines, regions } = results;
  const boundaries = useMemo(() => regionsOf({ outlines, regions }), [outlines, regions]);
  // Each reading of the state makes a new object of the same area.
  const drawnText = drawn && JSON.stringify(drawn);

  const events = useDrawn(map, "events", results.events.result?.items, ofEvents);
  const vessels = useDrawn(map, "vessels", results.vessels.result?.items, ofVessels);
  const positions = useDrawn(map, "positions", results.tracks.result?.items, ofPositions);
  useDrawn(map, "tracks", results.tracks.result?.items, ofTracks);
  const areas = useDrawn(map, "regions", boundaries, ofRegions);
  const own = useDrawn(map, "drawn", drawnText, ofDrawnText);

  const cells = results.effort.result?.items;

  const loading = isLoading(results);
  return useMemo(() => {
    if (loading) return null;
    const points = [events, vessels, positions, areas, own].flatMap(pointsOf);
    return boxAround(points.concat(cells?.flatMap(ringOf) ?? []));
  }, [loading, events, vessels, positions, areas, own, cells]);
}

const ofDrawnText = (text: string) => ofDrawing(JSON.parse(text));

function useDrawn<Data>(
  map: MapLibreMap | null,
  source: SourceName,
  data: Data | undefined,
  featuresOf: (data: Data) => Feature[],
): Feature[] {
  const features = useMemo(() => (data ? featuresOf(data) : []), [data, featuresOf]);
  useLargeSource(map, source, features);
  return features;
}
