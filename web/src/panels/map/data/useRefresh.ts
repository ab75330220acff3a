import { useEffect, useEffectEvent, useRef, useState } from "react";
import { call, type Upstream } from "./client";
import { answered } from "./findings";
import type { Results } from "./useResults";

/** A live result that is younger than this was most likely fetched for the same answer. */
const LIVE_FRESH_MS = 30_000;

/**
 * Counts the times that the query must be run again: on request, or because the data has changed.
 *
 * The API is asked for its version of the data whenever one of the `occasions` changes, and when
 * the user returns to the tab or window. That is cheap, and unchanged results stay as they are.
 */
export function useRefresh(upstream: Upstream, occasions: unknown[]) {
  const [attempt, setAttempt] = useState(0);
  const known = useRef<string | null>(undefined);

  useEffect(() => {
    const listening = new AbortController();
    async function check() {
      const version = await call<{ version: string }>(upstream, "GET", "version").then(
        (answer) => answer.version,
        () => null,
      );
      const stale = version !== null && known.current !== undefined && known.current !== version;
      // If the first check fails, the results are of no known version, and the next renews them.
      known.current = version ?? known.current ?? null;
      if (stale) setAttempt((count) => count + 1);
    }
    check();
    document.addEventListener("visibilitychange", () => document.hidden || check(), listening);
    addEventListener("focus", check, listening);
    return () => listening.abort();
  }, [upstream, ...occasions]);

  return { attempt, refresh: () => setAttempt((count) => count + 1) };
}

/** Runs a query of the live source again on each of the `occasions`, since that has no version. */
export function useLiveRefresh(results: Results, refresh: () => void, occasions: unknown[]): void {
  const fetched = useRef(0);
  useEffect(() => {
    if (answered(results).length) fetched.current = Date.now();
  }, [results]);

  const renew = useEffectEvent(() => {
    const live = answered(results).some(({ result }) => result.provenance.source === "live");
    if (live && Date.now() - fetched.current > LIVE_FRESH_MS) refresh();
  });
  useEffect(() => renew(), [...occasions]);
}
