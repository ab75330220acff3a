/** Names a saved file for what was searched, so that two searches give different names. */

import type { Result } from "../data/records";
import { plain } from "../state/periods";
import type { AnyLayer, Query } from "../state/schema";

/** A longer list is only counted. The file itself has its values. */
const MOST_NAMED = 3;
/** File systems allow 255 bytes, and a character can take four. */
const MOST_CHARS = 36;

/** Returns a name such as effort_Panama-EEZ_fishing_CHN_0.1deg_2026-03-01_2026-03-31. */
export function stemOf(layer: AnyLayer, query: Query, result: Result<unknown>): string {
  const { boundaries, synthetic } = result.provenance;
  const { types, verdicts, flags, cell } = result.query as Partial<Record<string, string[]>>;
  const regions = boundaries.map(({ name }) => name);
  const ownArea = query.drawn ? "drawn-area" : query.filters.near && "circle";
  const parts = [
    synthetic && "SYNTHETIC",
    layer,
    ownArea || listed(regions, "regions"),
    listed(types, "types"),
    listed(verdicts, "verdicts"),
    listed(flags, "flags"),
    cell && `${cell}deg`,
    layer !== "regions" && daysOf(query),
  ];
  return parts.filter(Boolean).join("_");
}

function listed(values: string[] = [], kind: string): string {
  const words = values.join(" ").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const letters = [...words.join("-")];
  const fits = values.length <= MOST_NAMED && letters.length <= MOST_CHARS;
  if (values.length > 1 && !fits) return `${values.length}-${kind}`;
  return letters.slice(0, MOST_CHARS).join("").replace(/-$/, "");
}

function daysOf({ time }: Query): string | undefined {
  const { from, to } = plain(time);
  const [first, last] = [from, to].map((end) => end?.slice(0, 10));
  if (first && last) return `${first}_${last}`;
  return first ? `from_${first}` : last && `until_${last}`;
}
