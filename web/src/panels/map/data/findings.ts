/** Summaries of the results across all layers. */

import { LAYERS, type Layer } from "../state/schema";
import type { ApiProblem } from "./client";
import type { Region, Result } from "./records";
import type { Results } from "./useResults";

export type Finding = "found" | "part" | "nothing_found" | "no_coverage";

export function findingOf({ items, count, provenance }: Result<unknown>): Finding {
  if (count) return items.length < count ? "part" : "found";
  return provenance.coverage?.status === "none" ? "no_coverage" : "nothing_found";
}

export function answered(results: Results): { layer: Layer; result: Result<unknown> }[] {
  return LAYERS.flatMap((layer) => {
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

export function regionsOf({ outlines, regions }: Pick<Results, "outlines" | "regions">): Region[] {
  const all = [outlines, regions].flatMap(({ result }) => result?.items ?? []);
  return distinct(all, ({ id }) => id);
}

export function distinct<T>(all: T[], keyOf: (each: T) => unknown): T[] {
  return [...new Map(all.map((each) => [keyOf(each), each])).values()];
}

/** Finds the name that the API could not resolve, which its message quotes. */
export function unresolvedIn(names: string[], { message }: ApiProblem): string | undefined {
  const quoted = (name: string) => [`'${name}'`, `"${name}"`].some((q) => message.includes(q));
  return names.length === 1 ? names[0] : names.find(quoted);
}
