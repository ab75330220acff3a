import { CircleAlert, Download } from "lucide-react";
import type { Results } from "../data/useResults";
import type { Query } from "../state/schema";
import { useWords } from "../words";
import * as format from "../words/formats";
import { ByLayer, Emptiness } from "./ByLayer";
import { explanationOf, isRefusal } from "./explanations";
import { Notice } from "./Notices";
import { Button } from "./parts";
import { FORMATS, type Format, type Saving } from "./useSaving";

interface Props {
  query: Query | null;
  results: Results;
  saving: Saving;
  onRetry: () => void;
}

export function SaveForm({ query, results, saving, onRetry }: Props) {
  const words = useWords();
  return (
    <>
      <ByLayer results={results} onRetry={onRetry}>
        {(layer, result) => {
          if (!result.count || !query) return <Emptiness result={result} />;
          const counted = layer === "effort" ? words.saving.cells : words.saving.records;
          const saved = saving.saves.find((each) => each.status === "done" && each.layer === layer);
          return (
            <>
              <p>{counted(format.number(words, result.count))}</p>
              <div className="map-choices">
                {Object.entries(FORMATS).map(([kind, name]) => (
                  <Button
                    key={kind}
                    aria-label={words.saving.as(words.layers[layer], name)}
                    onClick={() => saving.start(query, layer, kind as Format, result)}
                  >
                    <Download size={14} />
                    {name}
                  </Button>
                ))}
              </div>
              <p className="map-note" role="status">
                {saved && words.saving.done(saved.name)}
              </p>
            </>
          );
        }}
      </ByLayer>
      <p className="map-note">{words.saving.note}</p>
    </>
  );
}

/** Tells of each file that is on its way, or has failed. It stays when the sheet is closed. */
export function SaveNotices({ saving }: { saving: Saving }) {
  const words = useWords();
  return saving.saves.map((save) => {
    const { name, status } = save;
    if (status === "done") return null;
    const dismiss = () => saving.dismiss(name);
    if (status === "failed") {
      const title = words.saving.failed(name);
      return (
        <Notice key={name} tone="danger" icon={CircleAlert} title={title} onClose={dismiss}>
          {explanationOf(save.problem, words)}
          <div className="map-choices">
            {!isRefusal(save.problem) && <Button onClick={save.retry}>{words.retry}</Button>}
          </div>
        </Notice>
      );
    }
    return (
      <Notice key={name} icon={Download}>
        {words.saving.busy(name)}
        <div className="map-choices">
          <Button onClick={save.cancel}>{words.cancel}</Button>
        </div>
      </Notice>
    );
  });
}
