import { useCallback, useEffect, useRef, useState } from "react";
import { ApiProblem, call, type Upstream } from "../data/client";
import type { Alert, AlertList } from "../data/generated";

const POLL_MS = 5000;
/** For a hidden tab, whose title still has the count, and for a user who has no alerts. */
const SLOW_POLL_MS = 30_000;

export interface Alerts {
  /** Undefined until the first answer. Each answer is a new object. */
  list?: AlertList;
  /** Why the last attempt to read them failed. */
  problem?: ApiProblem;
  unread: number;
  reload: () => Promise<void>;
  /** Posts a change, and reads the alerts again, whether or not it was made. */
  change: <Answer = Alert>(path: string, body: object) => Promise<Answer>;
}

/** Follows the user's alerts: every few seconds, and whenever one of the `occasions` changes. */
export function useAlerts(upstream: Upstream, occasions: unknown[]): Alerts {
  const [known, setKnown] = useState<Pick<Alerts, "list" | "problem">>({});
  const latest = useRef(0);

  const reload = useCallback(async () => {
    const attempt = ++latest.current;
    const outcome = await call<AlertList>(upstream, "GET", "alerts").then(
      (list) => ({ list, problem: undefined }),
      (error) => ({ problem: ApiProblem.from(error) }),
    );
    if (attempt === latest.current) setKnown((before) => ({ ...before, ...outcome }));
  }, [upstream]);

  useEffect(() => {
    const listening = new AbortController();
    reload();
    document.addEventListener("visibilitychange", () => document.hidden || reload(), listening);
    return () => listening.abort();
  }, [reload, ...occasions]);

  useEffect(() => {
    const eager = known.list?.items.length && !document.hidden;
    const timer = setTimeout(reload, eager ? POLL_MS : SLOW_POLL_MS);
    return () => clearTimeout(timer);
  }, [reload, known]);

  return {
    ...known,
    unread: known.list?.items.reduce((sum, each) => sum + each.unread, 0) ?? 0,
    reload,
    change: <Answer>(path: string, body: object) =>
      call<Answer>(upstream, "POST", path, body).finally(reload),
  };
}
