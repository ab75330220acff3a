/** Badges for caveats that must always be visible, such as synthetic data. */

import { FlaskConical, LoaderCircle, RefreshCw, TriangleAlert } from "lucide-react";
import { useOverdue } from "../../../ui/tasks";
import { answered, isSynthetic } from "../data/findings";
import type { Results } from "../data/useResults";
import { useWords } from "../words";
import * as format from "../words/formats";

interface Props {
  results: Results;
  onSources: () => void;
  onRetry: () => void;
}

export function Badges({ results, onSources, onRetry }: Props) {
  const words = useWords();
  const all = answered(results).map(({ result }) => result.provenance);
  // A long result that is arriving page by page shows its progress instead.
  const silent = Object.values(results).some((each) => each.status === "loading" && !each.count);
  const overdue = useOverdue(silent);
  const partial = all.some(({ coverage }) => coverage?.status === "partial");
  const warnings = new Set(all.flatMap((each) => each.warnings)).size;
  return (
    <div className="map-badges">
      {isSynthetic(results) && (
        <span className="map-synthetic" title={words.syntheticNote}>
          <FlaskConical size={14} />
          {words.synthetic}
        </span>
      )}
      {warnings > 0 && (
        <button type="button" className="map-badge map-card" onClick={onSources}>
          <TriangleAlert size={14} />
          {partial && `${words.findings.partial} · `}
          {words.sources.warnings}: {warnings}
        </button>
      )}
      <Progress results={results} />
      {overdue && (
        <button type="button" className="map-badge map-card" onClick={onRetry}>
          <RefreshCw size={14} />
          {words.overdue}
        </button>
      )}
    </div>
  );
}

function Progress({ results }: { results: Results }) {
  const words = useWords();
  const loading = Object.values(results).filter((each) => each.status === "loading");
  if (!loading.length) return null;
  const total = (key: "fetched" | "count") =>
    loading.reduce((sum, each) => sum + (each[key] ?? 0), 0);
  const number = (value: number) => format.number(words, value);
  return (
    <span className="map-badge map-card" role="status">
      <LoaderCircle size={14} className="spinning" />
      {total("count")
        ? words.loadingSome(number(total("fetched")), number(total("count")))
        : words.loading}
    </span>
  );
}
