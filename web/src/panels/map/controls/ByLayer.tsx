/** A section of a sheet for each layer. One with no answer says why, and never reads as empty. */

import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import type { ApiProblem } from "../data/client";
import { findingOf, searched } from "../data/findings";
import type { Result } from "../data/records";
import type { Results } from "../data/useResults";
import type { AnyLayer } from "../state/schema";
import { useWords } from "../words";
import { explanationOf, isRefusal, noteOn } from "./explanations";
import { Button } from "./parts";

interface Props {
  results: Results;
  onRetry: () => void;
  /** Shows a layer that has its answer. */
  children: (layer: AnyLayer, result: Result<unknown>) => ReactNode;
}

export function ByLayer({ results, onRetry, children }: Props) {
  const words = useWords();
  const layers = searched(results);
  if (!layers.length) return <p className="map-note">{words.findings.unsearched}</p>;
  return layers.map((layer) => {
    const outcome = results[layer];
    return (
      <section key={layer} aria-label={words.layers[layer]}>
        <h3 className="map-label">{words.layers[layer]}</h3>
        {outcome.status === "loading" && (
          <p className="map-row map-note">
            <LoaderCircle size={14} className="spinning" />
            {words.findings.searching}
          </p>
        )}
        {outcome.status === "failed" && <Failed problem={outcome.problem} onRetry={onRetry} />}
        {outcome.status === "done" && children(layer, outcome.result)}
      </section>
    );
  });
}

function Failed({ problem, onRetry }: { problem: ApiProblem; onRetry: () => void }) {
  const words = useWords();
  // The notice on the map offers the choice that settles a name, or an undo.
  if (problem.given || isRefusal(problem)) return <p>{explanationOf(problem, words)}</p>;
  return (
    <>
      <strong>{words.findings.failed}</strong>
      <p>{explanationOf(problem, words)}</p>
      <div className="map-choices">
        <Button onClick={onRetry}>{words.retry}</Button>
      </div>
    </>
  );
}

/** Says why a result has no records: nothing matches, or there was nothing to search. */
export function Emptiness({ result }: { result: Result<unknown> }) {
  const words = useWords();
  const finding = findingOf(result);
  if (finding === "found") return null;
  return (
    <>
      <strong>{words.findings[finding]}</strong>
      <p>{noteOn(result, words)}</p>
    </>
  );
}
