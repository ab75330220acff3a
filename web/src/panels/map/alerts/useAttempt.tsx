import { useState } from "react";
import { explanationOf } from "../controls/explanations";
import { ApiProblem } from "../data/client";
import { useWords } from "../words";

/** The API's own sentence for these says which alert, owner or limit is meant. */
const EXPLAINED = ["forbidden", "too_large", "not_found", "conflict"];

/** Tracks a change that the user starts. `failure` is a notice of why the last one failed. */
export function useAttempt() {
  const words = useWords();
  const [status, setStatus] = useState<"idle" | "busy" | ApiProblem>("idle");
  const busy = status === "busy";
  function attempt(change: () => Promise<unknown>) {
    setStatus("busy");
    change()
      .then(() => "idle" as const, ApiProblem.from)
      .then(setStatus);
  }
  const failure = status instanceof ApiProblem && (
    <p className="notice danger" role="alert">
      {(EXPLAINED.includes(status.code) && status.message) || explanationOf(status, words)}
    </p>
  );
  return { attempt, busy, failure };
}
