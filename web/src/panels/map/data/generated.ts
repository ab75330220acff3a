// Written by `make generate`, from the maritime API's OpenAPI schema. Do not edit it here.

export type MaritimeType = PageEvent | Vessel | Position | Region | Account | Profile | AlertList | FiredPage;

export interface PageEvent {
  items: VesselEvent[];
  next?: string | null;
  count: number;
  total?: Group | null;
  query: {
    [k: string]: unknown;
  };
  provenance: Provenance;
  link: string | null;
  link_readers?: "everyone" | "organisation" | "you";
  names?: Name[];
}
export interface VesselEvent {
  synthetic: boolean;
  id: string;
  type:
    | "fishing"
    | "rendezvous"
    | "loitering"
    | "gap"
    | "area_visit"
    | "port_visit"
    | "dark_rendezvous"
    | "speed_range"
    | "detection";
  label: string;
  start: string;
  end: string | null;
  ongoing: boolean;
  hours: number | null;
  hours_inside?: number | null;
  inferred?: boolean;
  silent_hours?: number | null;
  lon: number | null;
  lat: number | null;
  end_lon: number | null;
  end_lat: number | null;
  partly_outside: boolean;
  vessel_id?: string | null;
  mmsi: string | null;
  name: string | null;
  imo?: string | null;
  flag: string | null;
  vessel_type: ("fishing" | "cargo" | "tanker" | "passenger" | "tug" | "pleasure" | "military" | "other") | null;
  other_vessel_id?: string | null;
  other_mmsi: string | null;
  other_imo?: string | null;
  other_name: string | null;
  other_flag: string | null;
  other_vessel_type: ("fishing" | "cargo" | "tanker" | "passenger" | "tug" | "pleasure" | "military" | "other") | null;
  verdict?: ("matched" | "unmatched" | "unknown") | null;
  rule: string;
  rule_code?: string | null;
  evidence: Evidence;
}
export interface Evidence {
  matching_hours?: number | null;
  steps?: number | null;
  mean_speed_kn?: number | null;
  distance_nm?: number | null;
  from_shore_nm?: number | null;
  closest_m?: number | null;
  min_speed_kn?: number | null;
  max_speed_kn?: number | null;
  port?: string | null;
  port_country?: string | null;
  entry_seen?: boolean | null;
  exit_seen?: boolean | null;
  source_event?: string | null;
  detection_type?: string | null;
  estimated_length_m?: number | null;
  score?: number | null;
  sensor?: ("viirs" | "sar" | "optical") | null;
  scene?: string | null;
  quality_flag?: number | null;
  provider_mmsi?: string | null;
  match_distance_m?: number | null;
  match_minutes?: number | null;
}
export interface Group {
  synthetic: boolean;
  day?: string | null;
  month?: string | null;
  type?: string | null;
  flag?: string | null;
  vessel_id?: string | null;
  mmsi?: string | null;
  name?: string | null;
  region?: string | null;
  region_name?: string | null;
  cell_lon?: number | null;
  cell_lat?: number | null;
  verdict?: ("matched" | "unmatched" | "unknown") | null;
  count: number;
  vessels?: number | null;
  hours?: number | null;
  hours_at_most?: number | null;
  inferred?: number | null;
  ongoing?: number | null;
  days?: number | null;
  days_with_data?: number | null;
  partly_outside?: number | null;
  distance_nm?: number | null;
  suspect?: number | null;
  area_km2?: number | null;
}
export interface Provenance {
  synthetic: boolean;
  source: "local" | "live";
  queried_at: string;
  boundaries: Boundary[];
  datasets: Dataset[];
  coverage: Coverage | null;
  warnings: string[];
  warning_codes?: string[];
}
export interface Boundary {
  id: string | null;
  name: string;
  source: string;
  precision: string;
  coarse: boolean;
  area_km2: number;
  bounds: number[];
}
export interface Dataset {
  synthetic: boolean;
  name: string;
  credit: string | null;
  owner: string;
}
export interface Coverage {
  status: "none" | "partial" | "covered" | "unknown";
  reason?: string | null;
  reason_code?: string | null;
  days?: number | null;
  days_with_data?: number | null;
  first?: string | null;
  last?: string | null;
  cutoff?: string | null;
  stretches?: [unknown, unknown][] | null;
}
export interface Name {
  field: "regions" | "flags" | "watchlist" | "not_on" | "vessels" | "mmsi";
  given: string;
  id: string | null;
  name: string | null;
  candidates: Candidate[];
}
export interface Candidate {
  id: string;
  name: string;
  detail: string;
}
export interface Vessel {
  synthetic: boolean;
  vessel_id?: string | null;
  mmsi: string | null;
  name: string | null;
  other_names: string[];
  imo: string | null;
  call_sign: string | null;
  flag: string | null;
  type: ("fishing" | "cargo" | "tanker" | "passenger" | "tug" | "pleasure" | "military" | "other") | null;
  length_m: number | null;
  first_seen?: string | null;
  last_seen?: string | null;
  lon?: number | null;
  lat?: number | null;
  visits?: number | null;
  hours_inside?: number | null;
  inferred?: boolean;
}
export interface Position {
  synthetic: boolean;
  vessel_id?: string | null;
  mmsi: string | null;
  time: string;
  lon: number;
  lat: number;
  sog: number | null;
  cog: number | null;
  suspect: boolean;
}
export interface Region {
  id: string | null;
  name: string;
  source: string;
  precision: string;
  coarse: boolean;
  area_km2: number;
  bounds: number[];
  type: "eez" | "mpa" | "area";
  flag: string | null;
  owner: string;
  status?: string | null;
  realm?: ("marine" | "coastal" | "terrestrial") | null;
  no_take?: ("all" | "part" | "none") | null;
  site_type?: string | null;
  part_of?: string | null;
  geometry?: {
    [k: string]: unknown;
  } | null;
}
export interface Account {
  linked: boolean;
  available: boolean;
}
export interface Profile {
  synthetic: boolean;
  vessel_id?: string | null;
  mmsi: string | null;
  name: string | null;
  other_names: string[];
  imo: string | null;
  call_sign: string | null;
  flag: string | null;
  type: ("fishing" | "cargo" | "tanker" | "passenger" | "tug" | "pleasure" | "military" | "other") | null;
  length_m: number | null;
  first_seen?: string | null;
  last_seen?: string | null;
  lon?: number | null;
  lat?: number | null;
  visits?: number | null;
  hours_inside?: number | null;
  inferred?: boolean;
  identities: Identity[];
  latest_position: Position | null;
  ports: History | null;
  meetings: History | null;
  gaps: History | null;
  fishing: History | null;
  loitering: History | null;
  lists: ListedOn[];
}
export interface Identity {
  vessel_id: string;
  mmsi: string | null;
  name: string | null;
  imo: string | null;
  call_sign: string | null;
  flag: string | null;
  type: ("fishing" | "cargo" | "tanker" | "passenger" | "tug" | "pleasure" | "military" | "other") | null;
  length_m: number | null;
  from: string | null;
  to: string | null;
}
export interface History {
  count: number;
  ongoing?: number;
  hours: number | null;
  latest: VesselEvent[];
}
export interface ListedOn {
  id: string;
  name: string;
  entry: WatchlistEntry;
}
export interface WatchlistEntry {
  mmsi?: string | null;
  imo?: string | null;
  vessel_id?: string | null;
  name?: string | null;
  from?: string | null;
  to?: string | null;
}
export interface AlertList {
  items: Alert[];
  next?: string | null;
  organisations: string[];
}
export interface Alert {
  id: string;
  name: string;
  owner: string;
  created_at: string;
  search: {
    [k: string]: unknown;
  };
  names: {
    [k: string]: string;
  };
  sees: string[];
  active: boolean;
  warnings: string[];
  warning_codes: string[];
  fired: number;
  unread: number;
  webhook: string | null;
  webhooks_allowed: string[];
}
export interface FiredPage {
  items: Fired[];
  next?: string | null;
  count: number;
  warnings: string[];
}
export interface Fired {
  id: string;
  alert: string;
  alert_id: string;
  owner: string;
  fired_at: string;
  unread: boolean;
  event: VesselEvent;
  link: string | null;
}
