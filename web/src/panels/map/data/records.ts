/** The maritime API's records, arranged as the map uses them. */

import type { Area } from "../geo/outlines";
import type * as api from "./generated";

/** The map always asks for a region's outline. */
export type Region = Omit<api.Region, "geometry"> & { geometry: Area };

/** A square of the effort layer. `lon` and `lat` are its centre, and `size` its side in degrees. */
export interface Cell extends api.Group {
  cell_lon: number;
  cell_lat: number;
  hours: number;
  lon: number;
  lat: number;
  size: number;
}

export interface Records {
  events: api.VesselEvent;
  vessels: api.Vessel;
  tracks: api.Position;
  regions: Region;
  effort: Cell;
}

/** One record, with the layer that it is on. */
export type Item = { [L in keyof Records]: { layer: L; record: Records[L] } }[keyof Records];

/** The answer to a search. `count` is how many records match, which can be more than `items`. */
export type Result<R> = Omit<api.PageEvent, "items"> & { items: R[] };
