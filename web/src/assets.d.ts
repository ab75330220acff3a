/** What scripts/build.mjs provides. */

declare const MAP_WORKER_URL: string;

/** The tiles of the land: their address, with {z}, {x} and {y}, and the closest zoom that has any. */
declare const LAND_TILES: { address: string; maxZoom: number };

declare module "*.css";

declare module "*.svg" {
  const url: string;
  export default url;
}
