import { useEffect, useEffectEvent, useRef, useState } from "react";
import { call, type Upstream } from "./client";
import { answered } from "./findings";
import type { Results } from "./useResults";

/** A live result that is younger than this was most likely fetched for the same answer. */
const LIVE_FRESH_MS = 30_000;
const POLL_MS = 5000;

/**
 * Counts the times that the query must be run again: on request, or because the data has changed.
 *
 * The API is asked for its version of the data whenever one of the `occasions` changes, and when
 * the user returns to the tab or window. That is cheap, and unchanged results stay as they are.
 *
 * In between, while the tab is visible and not `paused`, it is asked every few seconds. A change
 * that is found then counts as a `renewal`, during which the results stay on the map.
 */
export function useRefresh(upstream: Upstream, occasions: unknown[], paused: boolean) {
  const [attempt, setAttempt] = useState(0);
  const [renewal, setRenewal] = useState(0);
  const known = useRef<string | null>(undefined);
  const followed = useRef<string | null>(null);

  useEffect(() => {
    const listening = new AbortController();
    async function check() {
      const version = await versionOf(upstream);
      const stale = version !== null && known.current !== undefined && known.current !== version;
      // If the first check fails, the results are of no known version, and the next renews them.
      known.current = version ?? known.current ?? null;
      followed.current = known.current;
      if (stale) setAttempt((count) => count + 1);
    }
    check();
    document.addEventListener("visibilitychange", () => document.hidden || check(), listening);
    addEventListener("focus", check, listening);
    return () => listening.abort();
  }, [upstream, ...occasions]);

  useEffect(() => {
    if (paused) return;
    let asking = false;
    const timer = setInterval(async () => {
      if (document.hidden || asking) return;
      asking = true;
      const version = await versionOf(upstream);
      asking = false;
      if (version === null || version === followed.current) return;
      followed.current = version;
      setRenewal((count) => count + 1);
    }, POLL_MS);
    return () => clearInterval(timer);
  }, [upstream, paused]);

  return { attempt, renewal, refresh: () => setAttempt((count) => count + 1) };
}

function versionOf(upstream: Upstream): Promise<string | null> {
  return call<{ version: string }>(upstream, "GET", "version").then(
    (answer) => answer.version,
    () => null,
  );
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
