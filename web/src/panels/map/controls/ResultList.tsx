/** The records as text, a page at a time: the way to them without a pointer or without WebGL. */

import { useState } from "react";
import { answered } from "../data/findings";
import type { Item } from "../data/records";
import type { Results } from "../data/useResults";
import type { Layer } from "../state/schema";
import { useWords } from "../words";
import * as format from "../words/formats";
import { describe } from "./descriptions";
import { MarkIcon, Pager } from "./parts";

const PAGE = 25;

type OnPick = (item: Item) => void;

export function ResultList({ results, onPick }: { results: Results; onPick: OnPick }) {
  const words = useWords();
  const found = answered(results).filter(({ result }) => result.count);
  if (!found.length) return <p className="map-note">{words.details.none}</p>;
  return found.map(({ layer, result }) => (
    <Records key={layer} layer={layer} records={result.items} onPick={onPick} />
  ));
}

function Records(props: { layer: Layer; records: unknown[]; onPick: OnPick }) {
  const { layer, records, onPick } = props;
  const words = useWords();
  const [page, setPage] = useState(0);
  const first = page * PAGE;
  const shown = records.slice(first, first + PAGE).map((record, offset) => {
    const item = { layer, record } as Item;
    return { item, number: first + offset + 1, ...describe(item, words) };
  });
  const range = [first + 1, first + shown.length].map((end) => format.number(words, end));
  return (
    <section aria-label={words.counted[layer]}>
      <div className="map-row map-apart">
        <h3 className="map-label">{words.counted[layer]}</h3>
        <Pager
          page={page}
          pages={Math.ceil(records.length / PAGE)}
          label={words.someOf(range.join("–"), format.number(words, records.length))}
          onPage={setPage}
        />
      </div>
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
    </section>
  );
}
