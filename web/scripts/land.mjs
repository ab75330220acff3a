// Cuts the world's land into vector tiles, so that a browser fetches and decodes only what it shows.

import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { GeoJSONVT } from "@maplibre/geojson-vt";
import { fromGeojsonVt } from "@maplibre/vt-pbf";
import { build } from "esbuild";

// Each zoom has four times the files of the one before. Past this one, MapLibre cuts its own tiles
// out of these, so they hold all of the detailed atlas.
const MAX_ZOOM = 4;
const TILE_PIXELS = 512;
// Land has only thin lines, so a tile needs little of its neighbours.
const MARGIN_PIXELS = 8;

// `extent` is the number of steps across a tile, and `tolerance` is how many of them a simplified
// line may stray. A detailed step is at most 76 m, well within the atlas's own 400 m.
const ROUGH = { extent: 4096, tolerance: 3 };
const DETAILED = { extent: 32768, tolerance: 0 };

/** Returns the tiles as files, and the pattern of their names. Open sea is an empty file. */
export async function landTiles() {
  const { landOf, namesOf } = await importTypeScript("../src/panels/map/geo/land.ts");
  const roughAtlas = await readAtlas("countries-50m.json");
  const names = namesOf(roughAtlas);
  const rough = cutter({ land: landOf(roughAtlas), names }, ROUGH);
  const detailed = cutter({ land: landOf(await readAtlas("countries-10m.json")), names }, DETAILED);

  const tiles = new Map();
  for (let z = 0; z <= MAX_ZOOM; z++) {
    const cut = z < MAX_ZOOM ? rough : detailed;
    for (let x = 0; x < 2 ** z; x++) {
      for (let y = 0; y < 2 ** z; y++) tiles.set(`${z}-${x}-${y}`, cut(z, x, y));
    }
  }

  // Browsers keep an asset for good, so its name must change with its content.
  const hash = createHash("sha256")
    .update(Buffer.concat([...tiles.values()]))
    .digest("hex");
  const nameOf = (place) => `land-${hash.slice(0, 8)}-${place}.pbf`;
  const files = [...tiles].map(([place, contents]) => ({ path: nameOf(place), contents }));
  return { files, pattern: nameOf("{z}-{x}-{y}"), maxZoom: MAX_ZOOM };
}

/** Takes the features of each layer, and returns a function that encodes one tile of them. */
function cutter(layers, { extent, tolerance }) {
  const buffer = (extent * MARGIN_PIXELS) / TILE_PIXELS;
  const options = { extent, tolerance, buffer, maxZoom: MAX_ZOOM };
  const indexes = Object.entries(layers).map(([name, features]) => [
    name,
    new GeoJSONVT({ type: "FeatureCollection", features }, options),
  ]);
  return (z, x, y) => {
    const parts = indexes.map(([name, index]) => [name, index.getTile(z, x, y)]);
    const filled = parts.filter(([, part]) => part?.features.length);
    return fromGeojsonVt(Object.fromEntries(filled), { version: 2, extent });
  };
}

async function readAtlas(name) {
  const path = createRequire(import.meta.url).resolve(`world-atlas/${name}`);
  return JSON.parse(await readFile(path, "utf8"));
}

/** Node.js 18 cannot import TypeScript by itself. */
async function importTypeScript(path) {
  const entryPoints = [fileURLToPath(new URL(path, import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: "esm", write: false });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}
