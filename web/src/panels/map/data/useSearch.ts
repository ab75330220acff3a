import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { AnyLayer } from "../state/schema";
import { ApiProblem, type Upstream } from "./client";
import type { Result } from "./records";
import { search } from "./search";

export type Outcome<R> =
  | { status: "off"; result?: never }
  | { status: "loading"; fetched?: number; count?: number; result?: never }
  | { status: "failed"; problem: ApiProblem; result?: never }
  | { status: "done"; result: Result<R> };

/** Whom to ask. Another upstream, as for another language, or a new `attempt` asks again. */
export interface Asking {
  upstream: Upstream;
  attempt: number;
  /** A new one asks again in the background, since the data has changed. */
  renewal?: number;
}

const OFF = { status: "off" } as const;
const LOADING = { status: "loading" } as const;
/** A search that is renewed again and again takes at most this share of the time. */
const BUSY_SHARE = 0.1;

/** Runs one request whenever it changes. While `held`, a new one waits, and an answer is kept. */
export function useSearch<R>(
  { upstream, attempt, renewal }: Asking,
  layer: AnyLayer,
  request: object | null,
  held = false,
): Outcome<R> {
  const key = request && JSON.stringify([layer, request, attempt]);
  const [latest, setLatest] = useState<{ key: string; outcome: Outcome<R> }>();
  const waits = held && latest?.key !== key;

  /** The last search: the renewal that it began at, and when another may follow it. */
  const run = useRef<{ signal: AbortSignal; renewal?: number; restsUntil: number }>(undefined);

  function ask(signal: AbortSignal, onProgress: (fetched: number, count: number) => void) {
    const began = performance.now();
    const mine = { signal, renewal, restsUntil: Infinity };
    run.current = mine;
    return search<R>({ upstream, layer, request: request ?? {}, signal, onProgress }).finally(
      () => {
        mine.restsUntil = began + (performance.now() - began) / BUSY_SHARE;
      },
    );
  }

  const start = useEffectEvent((key: string, signal: AbortSignal) => {
    const report = (outcome: Outcome<R>) => signal.aborted || setLatest({ key, outcome });
    ask(signal, (fetched, count) => report({ ...LOADING, fetched, count })).then(
      (result) => report({ status: "done", result }),
      (error) => report({ status: "failed", problem: ApiProblem.from(error) }),
    );
  });

  // biome-ignore lint/correctness/useExhaustiveDependencies: another upstream asks again.
  useEffect(() => {
    if (!key || waits) return;
    const controller = new AbortController();
    start(key, controller.signal);
    return () => {
      controller.abort();
      setLatest(undefined);
    };
  }, [key, upstream, waits]);

  const shown = latest?.key === key ? latest.outcome.result : undefined;
  const renew = useEffectEvent(() => {
    const last = run.current;
    if (!key || !shown || !last || performance.now() < last.restsUntil) return;
    if (last.renewal === renewal || shown.provenance.source === "live") return;
    ask(last.signal, () => {}).then(
      (result) => {
        if (last.signal.aborted || findingsOf(result) === findingsOf(shown)) return;
        setLatest({ key, outcome: { status: "done", result } });
      },
      () => {}, // What is shown stays, with the time at which it was fetched.
    );
  });
  useEffect(() => {
    if (!renewal) return;
    renew();
    const timer = setInterval(renew, 1000);
    return () => clearInterval(timer);
  }, [renewal]);

  // An earlier query's records are never shown under this one's filters, even for a moment.
  if (!key) return OFF;
  return latest?.key === key ? latest.outcome : LOADING;
}

/** What a result has found, without the times that move on with any new position. */
function findingsOf({ items, count, total, provenance }: Result<unknown>): string {
  return JSON.stringify([
    items,
    count,
    total,
    provenance.coverage?.status,
    provenance.warning_codes,
  ]);
}
