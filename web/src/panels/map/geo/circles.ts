/** The circle that a search near a point covers, for drawing. The API works out its own. */

import type { Point } from "./longitudes";
import { type Area, areaWithin } from "./outlines";

const CORNERS = 120;
const EARTH_RADIUS_MILES = 3440.065;
const RADIANS = Math.PI / 180;

export function circleAround([lon, lat]: Point, miles: number): Area {
  const reach = miles / EARTH_RADIUS_MILES;
  const [sine, cosine] = [Math.sin(lat * RADIANS), Math.cos(lat * RADIANS)];
  const corners = Array.from({ length: CORNERS }, (_, index): Point => {
    const bearing = (-2 * Math.PI * index) / CORNERS;
    const north = Math.sin(reach) * Math.cos(bearing);
    const east = Math.sin(reach) * Math.sin(bearing);
    const turn = Math.atan2(east, cosine * Math.cos(reach) - sine * north);
    return [lon + turn / RADIANS, Math.asin(sine * Math.cos(reach) + cosine * north) / RADIANS];
  });
  return areaWithin(corners);
}
