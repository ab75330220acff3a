/** Asynchronous work as state that a component can show. */

import { useCallback, useEffect, useRef, useState } from "react";
import { asProblem, type Problem } from "../api/problems";

const OVERDUE_MS = 10_000;

/** Loads at once, and again whenever `load` changes. The last value stays meanwhile. */
export function useLoaded<Value>(load: () => Promise<Value>) {
  const [result, setResult] = useState<{ value?: Value; problem?: Problem }>({});
  const latest = useRef(0);
  const reload = useCallback(async () => {
    const attempt = ++latest.current;
    const outcome = await load().then(
      (value) => ({ value }),
      (error) => ({ problem: asProblem(error) }),
    );
    if (attempt === latest.current) setResult(outcome);
  }, [load]);
  useEffect(() => void reload(), [reload]);
  return { ...result, reload };
}

/** Tracks an action that the user starts. A second start is ignored while the first is running. */
export function useAction<Given extends unknown[]>(action: (...given: Given) => Promise<unknown>) {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<Problem | null>(null);
  const run = async (...given: Given) => {
    if (busy) return;
    setBusy(true);
    setProblem(await action(...given).then(() => null, asProblem));
    setBusy(false);
  };
  return { run, busy, problem, dismiss: () => setProblem(null) };
}

/** Whether something has been awaited for so long that the user should be told. */
export function useOverdue(waiting: boolean): boolean {
  const [overdue, setOverdue] = useState(false);
  useEffect(() => {
    if (!waiting) return;
    const timer = setTimeout(() => setOverdue(true), OVERDUE_MS);
    return () => {
      clearTimeout(timer);
      setOverdue(false);
    };
  }, [waiting]);
  return waiting && overdue;
}
