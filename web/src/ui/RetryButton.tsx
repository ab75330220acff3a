import { useEffect, useEffectEvent } from "react";
import { isTemporary, type Problem } from "../api/problems";
import { useWords } from "../language";
import { Spinner } from "./Loading";
import { useAction } from "./tasks";

const RETRY_MS = 3000;

/** Tries a read again: when it is pressed, and by itself for as long as the problem may pass. */
export function RetryButton({ problem, retry }: { problem: Problem; retry: () => Promise<void> }) {
  const words = useWords();
  const { run, busy } = useAction(retry);
  const temporary = isTemporary(problem);
  const again = useEffectEvent(() => void run());

  useEffect(() => {
    if (!temporary || busy) return;
    const attempt = () => again();
    const timer = setInterval(attempt, RETRY_MS);
    addEventListener("online", attempt);
    return () => {
      clearInterval(timer);
      removeEventListener("online", attempt);
    };
  }, [temporary, busy]);

  return (
    <>
      {temporary && <p className="muted">{words.retrying}</p>}
      <button type="button" className="button primary" onClick={() => run()}>
        {busy && <Spinner />} {words.retry}
      </button>
    </>
  );
}
