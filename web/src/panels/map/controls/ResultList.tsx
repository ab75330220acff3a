/** The records as text, a page at a time: the way to them without a pointer or without WebGL. */

import { useState } from "react";
import { findingOf } from "../data/findings";
import type { Item, Result } from "../data/records";
import type { Results } from "../data/useResults";
import type { AnyLayer } from "../state/schema";
import { useWords } from "../words";
import * as format from "../words/formats";
import { ByLayer, Emptiness } from "./ByLayer";
import { describe } from "./descriptions";
import { MarkIcon, Pager } from "./parts";

const PAGE = 25;

interface Props {
  results: Results;
  onPick: (item: Item) => void;
  onRetry: () => void;
}

export function ResultList({ results, onPick, onRetry }: Props) {
  return (
    <ByLayer results={results} onRetry={onRetry}>
      {(layer, result) =>
        result.count ? <Records {...{ layer, result, onPick }} /> : <Emptiness result={result} />
      }
    </ByLayer>
  );
}

function Records(props: { layer: AnyLayer; result: Result<unknown>; onPick: Props["onPick"] }) {
  const { layer, result, onPick } = props;
  const words = useWords();
  const [wanted, setWanted] = useState(0);
  const pages = Math.ceil(result.items.length / PAGE);
  // A refresh can leave fewer pages.
  const page = Math.min(wanted, pages - 1);
  const first = page * PAGE;
  const shown = result.items.slice(first, first + PAGE).map((record, offset) => {
    const item = { layer, record } as Item;
    return { item, number: first + offset + 1, ...describe(item, words) };
  });
  const counted = (value: number) => format.number(words, value);
  const range = [first + 1, first + shown.length].map(counted).join("–");
  const label = words.someOf(range, counted(result.count));
  return (
    <>
      {pages > 1 ? (
        <Pager {...{ page, pages, label }} onPage={setWanted} />
      ) : (
        <p className="map-note">{label}</p>
      )}
      {findingOf(result) === "part" && (
        <p className="map-note">
          {words.findings.partNote(counted(result.items.length), counted(result.count))}
        </p>
      )}
      <ul className="map-list">
        {shown.map(({ item, number, mark, title, summary }) => (
          <li key={number}>
            <button type="button" onClick={() => onPick(item)}>
              <strong className="map-row">
                {mark && <MarkIcon mark={mark} />}
                {title}
              </strong>
              <span className="map-note">{summary}</span>
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}
