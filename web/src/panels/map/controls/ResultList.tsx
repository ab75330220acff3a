/** The records as text, a page at a time: the way to them without a pointer or without WebGL. */

import { useMemo, useState } from "react";
import type { State } from "../../contract";
import { findingOf } from "../data/findings";
import type { Item, Result } from "../data/records";
import type { Results } from "../data/useResults";
import { ListedCells } from "../effort/CellSize";
import { sizeOf } from "../effort/grids";
import { filtering } from "../state/changes";
import type { AnyLayer, Query } from "../state/schema";
import { useWords } from "../words";
import * as format from "../words/formats";
import { ByLayer, Emptiness } from "./ByLayer";
import { unappliedTypes } from "./conditions";
import { describe, joined } from "./descriptions";
import { ordered } from "./ordering";
import { MarkIcon, Pager } from "./parts";

const PAGE = 25;

interface Props {
  query: Query | null;
  results: Results;
  update: (changes: State) => void;
  onPick: (item: Item) => void;
  onRetry: () => void;
}

export function ResultList({ query, results, update, onPick, onRetry }: Props) {
  const words = useWords();
  return (
    <ByLayer results={results} onRetry={onRetry}>
      {(layer, result) => {
        if (!result.count) return <Emptiness result={result} />;
        const types = unappliedTypes(layer, query, words);
        return (
          <>
            {types && <p className="map-note">{words.list.anyActivity(types)}</p>}
            {layer === "effort" && query && (
              <ListedCells
                size={sizeOf(result)}
                fixed={query.filters.cell}
                onChange={(changes) => update(filtering(query, changes))}
              />
            )}
            <Records {...{ layer, result, onPick }} />
          </>
        );
      }}
    </ByLayer>
  );
}

function Records(props: { layer: AnyLayer; result: Result<unknown>; onPick: Props["onPick"] }) {
  const { layer, result, onPick } = props;
  const words = useWords();
  const [wanted, setWanted] = useState(0);
  const { records, byHours } = useMemo(() => ordered(layer, result.items), [layer, result]);
  const pages = Math.ceil(result.items.length / PAGE);
  // A refresh can leave fewer pages.
  const page = Math.min(wanted, pages - 1);
  const first = page * PAGE;
  const shown = records.slice(first, first + PAGE).map((record, offset) => {
    const item = { layer, record } as Item;
    return { item, number: first + offset + 1, ...describe(item, words) };
  });
  const counted = (value: number) => format.number(words, value);
  const range = [first + 1, first + shown.length].map(counted).join("–");
  const label = joined(
    words.someOf(range, counted(result.count)),
    byHours ? words.list.byHours : null,
  );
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
        {shown.map(({ item, number, mark, title, heading = title, figure, summary }) => (
          <li key={number}>
            <button type="button" onClick={() => onPick(item)}>
              <strong className="map-row">
                {mark && <MarkIcon mark={mark} />}
                {heading}
                {figure && <span className="map-figure"> {figure}</span>}
              </strong>
              {summary && <span className="map-note">{summary}</span>}
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}
