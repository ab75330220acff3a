/** How the map looks. It names no outside server, except that of the optional tiles. */

import type { ExpressionSpecification, LayerSpecification, StyleSpecification } from "maplibre-gl";
import { RAMP } from "../effort/scale";
import { collection } from "../geo/features";
import { MARKS } from "./marks";

const SOURCES = [
  ...(["effort", "regions", "drawn", "tracks", "positions", "playback"] as const),
  ...(["events", "vessels", "selected", "sketch"] as const),
];
export type SourceName = (typeof SOURCES)[number];
type AnySource = SourceName | "land";

/** The scheme of the addresses that useLand.ts fetches for MapLibre. */
export const LAND_SCHEME = "land";

/** Light, then dark. */
export const COLOURS = {
  sea: ["#d9e8f3", "#0c1a28"],
  land: ["#f4f2ea", "#232e38"],
  coast: ["#a3b7c7", "#41556a"],
  border: ["#cbc6b6", "#3c4956"],
  name: ["#6b7480", "#8d9cab"],
  region: ["#0b63b6", "#6cb2f5"],
  drawn: ["#7a3fc4", "#c3a1f7"],
  track: ["#4d7191", "#7fa3c2"],
  playback: ["#0a3d73", "#d6ebff"],
  selected: ["#16212e", "#ffffff"],
} as const;

export const DASHES = { coarse: [3, 2], silent: [1, 3] };

/** With no address for glyphs, MapLibre draws them with the browser's fonts. */
const FONT = ["Inter Variable", "sans-serif"];

type Expression = ExpressionSpecification;

function themed([light, dark]: readonly [string, string]): Expression {
  return ["case", ["to-boolean", ["global-state", "dark"]], dark, light];
}
const colour = (name: keyof typeof COLOURS) => themed(COLOURS[name]);
const marked = (mark: string): Expression => ["==", ["get", "mark"], mark];
const shaped = (type: string): Expression => ["==", ["geometry-type"], type];
const edged = (mark: string): Expression => ["all", marked(mark), shaped("LineString")];
/** A track's opacity, which is less while it is played back. */
const FADING: Expression = ["case", ["to-boolean", ["global-state", "moving"]], 0.3, 1];
const byZoom = (...stops: number[]) =>
  ["interpolate", ["linear"], ["zoom"], ...stops] as Expression;

function fill(source: AnySource, name: keyof typeof COLOURS, opacity: number): LayerSpecification {
  const paint = { "fill-color": colour(name), "fill-opacity": opacity, "fill-antialias": false };
  return { id: source, type: "fill", source, filter: shaped("Polygon"), paint };
}

function line(
  [source, id]: [AnySource, string],
  name: keyof typeof COLOURS,
  width: number,
  filter = edged(id),
): LayerSpecification {
  const dashes = id in DASHES && { "line-dasharray": DASHES[id as keyof typeof DASHES] };
  const fading = source === "tracks" && { "line-opacity": FADING };
  const paint = { "line-color": colour(name), "line-width": width, ...dashes, ...fading };
  return { id, type: "line", source, filter, paint, layout: { "line-join": "round" } };
}

function dots([source, id]: [SourceName, string], filter: Expression, paint: object) {
  return { id, type: "circle", source, filter, paint } as LayerSpecification;
}

/** Shapes, or dots of the same colours where there are too many for shapes. */
function icons([source, id]: [SourceName, string], filter = shaped("Point")): LayerSpecification[] {
  const crowded = (is: boolean): Expression => ["all", filter, ["==", ["get", "crowded"], is]];
  const colours = Object.entries(MARKS).flatMap(([mark, { colour }]) => [mark, colour]);
  const paint = {
    "circle-color": ["match", ["get", "mark"], ...colours, "grey"],
    "circle-radius": byZoom(4, 1.5, 10, 4),
  };
  const layout = {
    "icon-image": ["get", "mark"] as Expression,
    "icon-size": byZoom(2, 0.7, 8, 1.1),
    // Otherwise a mark that touches another would silently be left out.
    "icon-allow-overlap": true,
    "icon-ignore-placement": true,
    "symbol-z-order": "source" as const,
  };
  return [
    dots([source, `${id}-crowd`], crowded(true), paint),
    { id, type: "symbol", source, filter: crowded(false), layout },
  ];
}

const BASE: LayerSpecification[] = [
  { id: "sea", type: "background", paint: { "background-color": colour("sea") } },
  ...[
    fill("land", "land", 1),
    line(["land", "border"], "border", 0.8),
    line(["land", "coast"], "coast", 0.7),
  ].map((layer) => ({ ...layer, "source-layer": "land" })),
  {
    id: "names",
    type: "symbol",
    source: "land",
    "source-layer": "names",
    // A small country is named only once there is room for it.
    filter: [">", ["*", ["get", "size"], ["^", 4, ["zoom"]]], 1000],
    layout: {
      "text-font": FONT,
      "text-field": ["get", ["to-string", ["global-state", "language"]]],
      "text-size": byZoom(2, 10, 6, 12),
      "text-transform": "uppercase",
      "text-letter-spacing": 0.1,
      "symbol-sort-key": ["-", ["get", "size"]],
    },
    paint: {
      "text-color": colour("name"),
      "text-halo-color": colour("land"),
      "text-halo-width": 1,
    },
  },
];

const [FAINTEST, ...STRONGER] = RAMP;
const SHADE = [
  "step",
  ["get", "shade"],
  themed(FAINTEST),
  ...STRONGER.flatMap((shade, index) => [index + 1, themed(shade)]),
] as Expression;
const EFFORT: LayerSpecification[] = [
  {
    id: "effort",
    type: "fill",
    source: "effort",
    filter: ["!", ["has", "dotBelowZoom"]],
    // Smoothed edges would show as seams between the cells.
    paint: { "fill-color": SHADE, "fill-antialias": false },
  },
  {
    id: "effort-dots",
    type: "circle",
    source: "effort",
    filter: ["<", ["zoom"], ["number", ["get", "dotBelowZoom"], 0]],
    layout: { "circle-sort-key": ["get", "shade"] },
    paint: { "circle-color": SHADE, "circle-radius": 1.5 },
  },
];

const DATA: LayerSpecification[] = [
  fill("regions", "region", 0.07),
  fill("drawn", "drawn", 0.08),
  // It lies over those tints, so that its colours are exactly the legend's.
  ...EFFORT,
  line(["regions", "exact"], "region", 1.6),
  line(["regions", "coarse"], "region", 1.6),
  line(["drawn", "drawn-edge"], "drawn", 2, shaped("LineString")),
  line(["tracks", "silent"], "track", 1.2),
  line(["tracks", "sailed"], "track", 1),
  dots(["positions", "positions"], marked("position"), {
    "circle-color": colour("track"),
    "circle-opacity": FADING,
    "circle-radius": byZoom(6, 1, 10, 1.5, 14, 3.5),
  }),
  ...icons(["positions", "suspect"], marked("suspect")),
  ...icons(["events", "events"]),
  ...icons(["vessels", "vessels"]),
  line(["playback", "wake"], "playback", 3),
  dots(["playback", "playback"], ["any", marked("heard"), marked("silent")], {
    "circle-radius": 6,
    "circle-color": ["case", marked("heard"), colour("playback"), colour("sea")],
    "circle-stroke-width": 2,
    "circle-stroke-color": ["case", marked("heard"), colour("sea"), colour("playback")],
  }),
  {
    id: "labels",
    type: "symbol",
    source: "playback",
    filter: marked("label"),
    layout: {
      "text-font": FONT,
      "text-field": ["get", "vessel"],
      "text-size": 11,
      "text-anchor": "left",
      "text-offset": [1, 0],
    },
    paint: {
      "text-color": colour("playback"),
      "text-halo-color": colour("sea"),
      "text-halo-width": 1.5,
    },
  },
  line(["selected", "selected-cell"], "selected", 2, shaped("LineString")),
  dots(["selected", "selected"], shaped("Point"), {
    "circle-radius": 12,
    "circle-opacity": 0,
    "circle-stroke-width": 2,
    "circle-stroke-color": colour("selected"),
  }),
  line(["sketch", "sketch"], "drawn", 2, shaped("LineString")),
  dots(["sketch", "corners"], shaped("Point"), { "circle-color": colour("drawn") }),
];

/** Tiles lie over the bundled land, which shows wherever one fails to load. */
export function styleWith(tiles: string | undefined): StyleSpecification {
  const empty = () => ({ type: "geojson" as const, data: collection([]) });
  const sources = {
    ...Object.fromEntries(SOURCES.map((name) => [name, empty()])),
    // By default a shape of under a pixel is dropped, which would lose cells when zoomed out.
    effort: { ...empty(), tolerance: 0, buffer: 0 },
    land: {
      type: "vector" as const,
      tiles: [`${LAND_SCHEME}://${LAND_TILES.address}`],
      maxzoom: LAND_TILES.maxZoom,
    },
  };
  // By default MapLibre fades each change of colour in, and redraws the map for 300 ms to do so.
  const common = { version: 8, transition: { duration: 0 } } as const;
  if (!tiles) return { ...common, sources, layers: [...BASE, ...DATA] };
  return {
    ...common,
    sources: { ...sources, tiles: { type: "raster", tiles: [tiles], tileSize: 256 } },
    layers: [...BASE.slice(0, -1), { id: "tiles", type: "raster", source: "tiles" }, ...DATA],
  };
}
