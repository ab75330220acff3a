import { useEffect, useRef, useState } from "react";
import { call, type Upstream } from "./client";

/**
 * Counts the times that the query must be run again: on request, or because the data has changed.
 *
 * The API is asked for its version of the data whenever one of the `occasions` changes, and when
 * the user returns to the tab. That is cheap, and unchanged results stay as they are.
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
    return () => listening.abort();
  }, [upstream, ...occasions]);

  return { attempt, refresh: () => setAttempt((count) => count + 1) };
}
