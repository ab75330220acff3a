import { useEffect, useEffectEvent, useState } from "react";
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
}

const OFF = { status: "off" } as const;
const LOADING = { status: "loading" } as const;

/** Runs one request whenever it changes. While `held`, a new one waits, and an answer is kept. */
export function useSearch<R>(
  { upstream, attempt }: Asking,
  layer: AnyLayer,
  request: object | null,
  held = false,
): Outcome<R> {
  const key = request && JSON.stringify([layer, request, attempt]);
  const [latest, setLatest] = useState<{ key: string; outcome: Outcome<R> }>();
  const waits = held && latest?.key !== key;

  const start = useEffectEvent((key: string, upstream: Upstream, signal: AbortSignal) => {
    const report = (outcome: Outcome<R>) => signal.aborted || setLatest({ key, outcome });
    const onProgress = (fetched: number, count: number) => report({ ...LOADING, fetched, count });
    search<R>({ upstream, layer, request: request ?? {}, signal, onProgress }).then(
      (result) => report({ status: "done", result }),
      (error) => report({ status: "failed", problem: ApiProblem.from(error) }),
    );
  });

  useEffect(() => {
    if (!key || waits) return;
    const controller = new AbortController();
    start(key, upstream, controller.signal);
    return () => {
      controller.abort();
      setLatest(undefined);
    };
  }, [key, upstream, waits]);

  // An earlier query's records are never shown under this one's filters, even for a moment.
  if (!key) return OFF;
  return latest?.key === key ? latest.outcome : LOADING;
}
