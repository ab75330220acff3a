/** Shows every active filter as a chip, including those that only a link or the agent can set. */

import { ChevronDown, X } from "lucide-react";
import { type MouseEvent, useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { State } from "../../contract";
import { namesOf, regionsOf } from "../data/findings";
import type { Name } from "../data/generated";
import type { Results } from "../data/useResults";
import type { Query } from "../state/schema";
import { useWords } from "../words";
import * as format from "../words/formats";
import { type Condition, conditionsOf, nameKey } from "./conditions";
import { useFitting } from "./useFitting";

/** A filter with more values than this is one chip, until the user asks for all. */
const MOST_APART = 4;

interface Props {
  query: Query;
  results: Results;
  update: (changes: State) => void;
}

/** One value of a filter, or with a `size`, all of its values together. */
interface Chip {
  key: string;
  condition: Condition;
  size?: number;
}

export function Chips({ query, results, update }: Props) {
  const words = useWords();
  const [listed, setListed] = useState(false);
  const list = useRef<HTMLUListElement>(null);
  const toggle = useRef<HTMLButtonElement>(null);
  const names = useNames(results);
  const chips = useMemo(() => {
    const filters = conditionsOf(query, { names, regions: regionsOf(results) }, words);
    return filters.flatMap(({ key, whole, each }): Chip[] =>
      each.length > MOST_APART && !listed
        ? [{ key, condition: whole, size: each.length }]
        : each.map((condition) => ({ key: `${key} ${condition.id}`, condition })),
    );
  }, [query, names, results, words, listed]);
  if (listed && !chips.length) setListed(false);

  const texts = listed ? [] : chips.map(({ condition }) => condition.text + condition.idle);
  const fitting = useFitting(list, texts, format.period(words, query.time));
  const shown = listed ? chips : chips.slice(0, fitting);
  const more = chips.slice(shown.length).reduce((sum, { size = 1 }) => sum + size, 0);

  function remove({ removal }: Condition, { currentTarget }: MouseEvent) {
    const chip = currentTarget.closest(".map-chip");
    const neighbour = chip?.nextElementSibling ?? chip?.previousElementSibling;
    neighbour?.querySelector("button")?.focus();
    update(removal());
  }
  function listAll() {
    flushSync(() => setListed(true));
    toggle.current?.focus();
  }

  return (
    <>
      <ul ref={list} className="map-chips" aria-label={words.chips.inForce} data-listed={listed}>
        {shown.map(({ key, condition, size }) => (
          <li className="map-chip" key={key} data-idle={!!condition.idle}>
            {size && (
              <button type="button" aria-expanded={false} onClick={listAll}>
                <Label condition={condition} />
                <ChevronDown size={13} />
              </button>
            )}
            <button
              type="button"
              aria-label={words.remove(condition.text)}
              aria-description={condition.idle}
              title={words.remove(condition.text)}
              onClick={(event) => remove(condition, event)}
            >
              {!size && <Label condition={condition} />}
              <X size={13} />
            </button>
          </li>
        ))}
      </ul>
      {(listed || more > 0) && (
        <button
          ref={toggle}
          type="button"
          className="map-all-chips"
          aria-expanded={listed}
          onClick={() => setListed(!listed)}
        >
          {listed ? words.chips.fewer : words.chips.more(format.number(words, more), more === 1)}
        </button>
      )}
    </>
  );
}

function Label({ condition: { text, idle } }: { condition: Condition }) {
  if (!idle) return <span>{text}</span>;
  return (
    <span>
      <s>{text}</s> {idle}
    </span>
  );
}

/** Collects what the API says that each value stands for, and keeps it while the next search runs. */
function useNames(results: Results): Map<string, Name> {
  const [kept, setKept] = useState({
    results: null as Results | null,
    names: new Map<string, Name>(),
  });
  if (kept.results === results) return kept.names;
  const names = new Map(kept.names);
  for (const name of namesOf(results)) names.set(nameKey(name.field, name.given), name);
  setKept({ results, names });
  return names;
}
