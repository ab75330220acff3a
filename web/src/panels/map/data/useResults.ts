import { useEffect, useEffectEvent, useMemo, useState } from "react";
import type { Layer, Query } from "../state/schema";
import { ApiProblem, type Upstream } from "./client";
import type { Records, Region, Result } from "./records";
import { requestFor, requestForOutlines, search } from "./search";

export type Outcome<R> =
  | { status: "off"; result?: never }
  | { status: "loading"; fetched?: number; count?: number; result?: never }
  | { status: "failed"; problem: ApiProblem; result?: never }
  | { status: "done"; result: Result<R> };

export type Results = { [L in Layer]: Outcome<Records[L]> } & { outlines: Outcome<Region> };

const OFF = { status: "off" } as const;
const LOADING = { status: "loading" } as const;

/** Runs the query for each layer. A new `attempt` runs it again. */
export function useResults(upstream: Upstream, query: Query | null, attempt: number): Results {
  const events = useSearch(upstream, "events", requestFor("events", query), attempt);
  const vessels = useSearch(upstream, "vessels", requestFor("vessels", query), attempt);
  const tracks = useSearch(upstream, "tracks", requestFor("tracks", query), attempt);
  const regions = useSearch(upstream, "regions", requestFor("regions", query), attempt);
  const outlines = useSearch(upstream, "regions", requestForOutlines(query), attempt);
  return useMemo(
    () => ({ events, vessels, tracks, regions, outlines }),
    [events, vessels, tracks, regions, outlines],
  );
}

function useSearch<L extends Layer>(
  upstream: Upstream,
  layer: L,
  request: object | null,
  attempt: number,
): Outcome<Records[L]> {
  const key = request && JSON.stringify([request, attempt]);
  const [latest, setLatest] = useState<{ key: string; outcome: Outcome<Records[L]> }>();

  const start = useEffectEvent((key: string, signal: AbortSignal) => {
    const report = (outcome: Outcome<Records[L]>) => signal.aborted || setLatest({ key, outcome });
    const onProgress = (fetched: number, count: number) => report({ ...LOADING, fetched, count });
    search<Records[L]>({ upstream, layer, request: request ?? {}, signal, onProgress }).then(
      (result) => report({ status: "done", result }),
      (error) => report({ status: "failed", problem: ApiProblem.from(error) }),
    );
  });

  useEffect(() => {
    if (!key) return;
    const controller = new AbortController();
    start(key, controller.signal);
    return () => {
      controller.abort();
      setLatest(undefined);
    };
  }, [key]);

  // An earlier query's records are never shown under this one's filters, even for a moment.
  if (!key) return OFF;
  return latest?.key === key ? latest.outcome : LOADING;
}
