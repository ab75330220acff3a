/** Fetches a vessel's profile, and its visits to the area that the map is searching. */

import { useEffect, useEffectEvent, useState } from "react";
import type { Language } from "../../contract";
import { ApiProblem, call, type Upstream } from "../data/client";
import type { History, Profile, Provenance, VesselEvent } from "../data/generated";
import type { Result } from "../data/records";
import { search } from "../data/search";
import type { Asking } from "../data/useSearch";
import { firstMoment, lastMoment, type Period } from "../state/periods";
import type { Query } from "../state/schema";

/** As many as the API lists in each of a profile's own histories. */
const LATEST_VISITS = 20;

export interface Subject {
  vesselId: string;
  period: Period;
  /** It gives the area and the source. Its other filters would hide what the vessel did. */
  query: Query | null;
  language: Language;
}

export interface Dossier {
  /** More than one, if vessels share the identifier. */
  profiles: Profile[];
  /** Undefined if the map has no area, and null if the source cannot tell. */
  visits?: History | null;
  provenance: Provenance;
}

type Outcome = { dossier?: Dossier; problem?: ApiProblem };

/** Loads the profile, again whenever the subject changes. An earlier one's is never returned. */
export function useDossier({ upstream, attempt }: Asking, subject: Subject) {
  const [retries, setRetries] = useState(0);
  const requests = requestsFor(subject);
  const key = JSON.stringify([requests, subject.language, attempt, retries]);
  const [latest, setLatest] = useState<Outcome & { key: string }>();

  const start = useEffectEvent(async (key: string, signal: AbortSignal) => {
    const outcome = await load(upstream, requests, signal).then(
      (dossier) => ({ dossier }),
      (error) => ({ problem: ApiProblem.from(error) }),
    );
    if (!signal.aborted) setLatest({ key, ...outcome });
  });
  useEffect(() => {
    const controller = new AbortController();
    void start(key, controller.signal);
    return () => controller.abort();
  }, [key]);

  const outcome: Outcome = latest?.key === key ? latest : {};
  return { ...outcome, retry: () => setRetries(retries + 1) };
}

function requestsFor({ vesselId, period: { from, to }, query }: Subject) {
  const { regions, buffer, near, radius, source } = query?.filters ?? {};
  const when = { from: from && firstMoment(from), to: to && lastMoment(to) };
  const profile = { vessels: [vesselId], source, ...when };
  const area = { regions, geometry: query?.drawn, buffer, near, radius };
  const hasArea = regions?.length || area.geometry || near;
  return { profile, visits: hasArea ? { ...profile, ...area, types: ["area_visit"] } : null };
}

async function load(
  upstream: Upstream,
  requests: ReturnType<typeof requestsFor>,
  signal: AbortSignal,
): Promise<Dossier> {
  const [{ items, provenance }, visits] = await Promise.all([
    call<Result<Profile>>(upstream, "POST", "vessels/profile", requests.profile, signal),
    requests.visits ? loadVisits(upstream, requests.visits, signal) : undefined,
  ]);
  const warnings = [...new Set([...provenance.warnings, ...(visits?.provenance.warnings ?? [])])];
  // One list of visits cannot be told apart between several vessels.
  const history = visits && (items.length === 1 ? historyOf(visits) : null);
  return { profiles: items, visits: history, provenance: { ...provenance, warnings } };
}

/** Returns null if the source has no such events, which leaves the rest of the profile of use. */
async function loadVisits(upstream: Upstream, request: object, signal: AbortSignal) {
  try {
    return await search<VesselEvent>({
      upstream,
      layer: "events",
      request,
      signal,
      onProgress() {},
    });
  } catch (error) {
    if (ApiProblem.from(error).code === "unanswerable") return null;
    throw error;
  }
}

function historyOf({ items, count, provenance }: Result<VesselEvent>): History | null {
  if (count === 0 && provenance.coverage?.status === "none") return null;
  const hours = items.flatMap(({ hours_inside }) => hours_inside ?? []);
  return {
    count,
    ongoing: items.filter((each) => each.ongoing).length,
    hours: hours.length === count ? hours.reduce((sum, each) => sum + each, 0) : null,
    latest: items.slice(-LATEST_VISITS).reverse(),
  };
}
