/** Why a search gave less than a whole result, in the same words wherever that is shown. */

import type { ApiProblem } from "../data/client";
import { findingOf, stationsIn } from "../data/findings";
import type { Result } from "../data/records";
import { lookUp, type Words } from "../words";
import * as format from "../words/formats";

/** The API's own sentence for these names a cause that the code does not. */
const WITH_A_CAUSE = [
  "bad_geometry",
  "invalid_request",
  "unanswerable",
  "incomplete",
  "too_many_results",
];
const REFUSALS = ["bad_geometry", "invalid_request", "unanswerable", "too_many_results"];
/** The sentence for these is about the servers' own workings. */
const OUT_OF_REACH = [
  "bad_gateway",
  "unavailable",
  "internal",
  "no_such_agent",
  "not_found",
  "too_slow",
];

export function explanationOf({ code, message }: ApiProblem, words: Words): string {
  const general = lookUp(words.problems, OUT_OF_REACH.includes(code) ? "unreachable" : code);
  if (!general) return message || words.problems.unreachable;
  return WITH_A_CAUSE.includes(code) ? message || general : general;
}

/** Whether the query itself was refused, so that asking again would not help. */
export const isRefusal = ({ code }: ApiProblem) => REFUSALS.includes(code);

export function noteOn(result: Result<unknown>, words: Words): string {
  const { findings } = words;
  const number = (value: number) => format.number(words, value);
  return {
    found: "",
    part: findings.partNote(number(result.items.length), number(result.count)),
    nothing_found: findings.nothingNote,
    no_coverage: findings.coverageNote,
    unknown_vessel: findings.unknownNote,
    vessel_not_heard: findings.notHeardNote,
    station: stationsIn(result.provenance).join(" "),
  }[findingOf(result)];
}
