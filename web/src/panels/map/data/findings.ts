/** Summaries of the results across all layers. */

import { ALL_LAYERS, type AnyLayer } from "../state/schema";
import type { ApiProblem } from "./client";
import type { Name, Provenance } from "./generated";
import type { Region, Result } from "./records";
import type { Results } from "./useResults";

export type Finding =
  | "found"
  | "part"
  | "nothing_found"
  | "no_coverage"
  | "unknown_vessel"
  | "vessel_not_heard"
  | "station";

export function findingOf({ items, count, provenance }: Result<unknown>): Finding {
  if (count) return items.length < count ? "part" : "found";
  if (provenance.coverage?.status !== "none") return "nothing_found";
  const reason = provenance.coverage.reason_code;
  if (reason === "vessel_not_heard" && stationsIn(provenance).length) return "station";
  return reason === "unknown_vessel" || reason === "vessel_not_heard" ? reason : "no_coverage";
}

/** Lists the API's warnings that a sender that was asked for is no vessel, such as a buoy. */
export const stationsIn = ({ warnings, warning_codes }: Provenance) =>
  warnings.filter((_, index) => warning_codes?.[index] === "station");

/** Whether there was nothing to search, so that a count of zero would be no finding. */
export const hadNoData = ({ count, provenance }: Result<unknown>) =>
  !count && provenance.coverage?.status === "none";

/** Lists the layers that are ticked, whatever has come of their searches. */
export const searched = (results: Results) =>
  ALL_LAYERS.filter((layer) => results[layer].status !== "off");

export function answered(results: Results): { layer: AnyLayer; result: Result<unknown> }[] {
  return ALL_LAYERS.flatMap((layer) => {
    const { result } = results[layer];
    return result ? [{ layer, result }] : [];
  });
}

export const isLoading = (results: Results) =>
  Object.values(results).some(({ status }) => status === "loading");

export const isSynthetic = (results: Results) =>
  answered(results).some(({ result }) => result.provenance.synthetic);

/** Lists the distinct problems: layers that fail for the same reason report it once. */
export function problemsOf(results: Results): ApiProblem[] {
  const all = Object.values(results).flatMap((each) => ("problem" in each ? [each.problem] : []));
  return distinct(all, ({ code, message }) => `${code} ${message}`);
}

/** Lists what the API took each name in the query to stand for. */
export function namesOf(results: Results): Name[] {
  const all = Object.values(results).flatMap(({ result }) => result?.names ?? []);
  return distinct(all, ({ field, given }) => `${field} ${given}`);
}

export function regionsOf({ outlines, regions }: Pick<Results, "outlines" | "regions">): Region[] {
  const all = [outlines, regions].flatMap(({ result }) => result?.items ?? []);
  return distinct(all, ({ id }) => id);
}

export function distinct<T>(all: T[], keyOf: (each: T) => unknown): T[] {
  return [...new Map(all.map((each) => [keyOf(each), each])).values()];
}
