/**
 * Land, borders and the names of countries, from Natural Earth through world-atlas.
 * This runs when the page is built: scripts/land.mjs cuts what it returns into tiles.
 */

import type { Feature, FeatureCollection } from "geojson";
import { feature as decode, mesh } from "topojson-client";
import type { GeometryCollection, Topology } from "topojson-specification";
import { feature } from "./features";
import { type Point, pairs, wrapped } from "./longitudes";
import { type Area, edgesOf, polygonsOf, unwrappedPolygon } from "./outlines";

export type Atlas = Topology<{ land: GeometryCollection; countries: GeometryCollection }>;

// The atlas has a ring round the South Pole itself, which a Mercator map never reaches.
const isOnTheMap = (ring: Point[]) => ring.some(([, lat]) => lat > -89);

function polygonsIn({ geometry }: Feature): Point[][][] {
  const polygons = geometry ? polygonsOf(geometry as Area) : [];
  return polygons.map((rings) => unwrappedPolygon(rings.filter(isOnTheMap), () => false));
}

export function landOf(atlas: Atlas): Feature[] {
  const { land, countries } = atlas.objects;
  const polygons = (decode(atlas, land) as FeatureCollection).features.flatMap(polygonsIn);
  const borders = mesh(atlas, countries, (one, other) => one !== other);
  return [
    ...polygons.map((coordinates) => feature({ type: "Polygon", coordinates })),
    feature({ type: "MultiLineString", coordinates: edgesOf(polygons) }, { mark: "coast" }),
    feature(borders, { mark: "border" }),
  ];
}

export function namesOf(atlas: Atlas): Feature[] {
  return (decode(atlas, atlas.objects.countries) as FeatureCollection).features.flatMap(labelOf);
}

const NAMES = {
  en: new Intl.DisplayNames("en", { type: "region", fallback: "none" }),
  es: new Intl.DisplayNames("es", { type: "region", fallback: "none" }),
};

function labelOf(country: Feature): Feature[] {
  // The id is the numeric ISO code, which a locale turns into the letters that have a name.
  const code = country.id && new Intl.Locale(`und-${country.id}`).region;
  const [largest] = polygonsIn(country)
    .map(([shell = []]) => widestAtMiddle(shell))
    .sort((a, b) => b.size - a.size);
  if (!code || !largest) return [];
  const names = { en: NAMES.en.of(code), es: NAMES.es.of(code) };
  return [feature({ type: "Point", coordinates: largest.point }, { ...names, size: largest.size })];
}

/** A point that is on land, as the centroid of a curved country is not. */
function widestAtMiddle(ring: Point[]): { point: Point; size: number } {
  const lats = ring.map(([, lat]) => lat).sort((a, b) => a - b);
  const [south = 0, north = 0] = [lats[0], lats.at(-1)];
  const middle = (south + north) / 2;
  const crossings = pairs(ring)
    .filter(([from, to]) => from[1] > middle !== to[1] > middle)
    .map(([[lon]]) => lon)
    .sort((a, b) => a - b);
  const [[west, east] = [0, 0]] = pairs(crossings)
    .filter((_, index) => index % 2 === 0)
    .sort((a, b) => b[1] - b[0] - (a[1] - a[0]));
  return { point: [wrapped((west + east) / 2), middle], size: (east - west) * (north - south) };
}
