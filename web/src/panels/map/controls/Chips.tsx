/** Shows every active filter as a chip, including those that only a link or the agent can set. */

import { ChevronDown, X } from "lucide-react";
import { type MouseEvent, useMemo, useRef, useState } from "react";
import type { State } from "../../contract";
import { namesOf, regionsOf } from "../data/findings";
import type { Name } from "../data/generated";
import type { Results } from "../data/useResults";
import type { Query } from "../state/schema";
import { useWords } from "../words";
import * as format from "../words/formats";
import { type Condition, conditionsOf, nameKey } from "./conditions";

/** A filter with more values than this is one chip, until the user asks for all. */
const MOST_APART = 4;

interface Props {
  query: Query;
  results: Results;
  update: (changes: State) => void;
}

export function Chips({ query, results, update }: Props) {
  const words = useWords();
  const [listed, setListed] = useState(false);
  const toggle = useRef<HTMLButtonElement>(null);
  const names = useNames(results);
  const filters = useMemo(
    () => conditionsOf(query, { names, regions: regionsOf(results) }, words),
    [query, names, results, words],
  );
  const count = filters.reduce((sum, { each }) => sum + each.length, 0);
  const grouped = filters.some(({ each }) => each.length > MOST_APART);
  if (!count) return null;

  function remove({ removal }: Condition, { currentTarget }: MouseEvent) {
    const chip = currentTarget.closest(".map-chip");
    const neighbour = chip?.nextElementSibling ?? chip?.previousElementSibling;
    neighbour?.querySelector("button")?.focus();
    update(removal());
  }
  function list() {
    setListed(true);
    toggle.current?.focus();
  }
  const removing = (condition: Condition) => ({
    "aria-label": words.remove(condition.text),
    "aria-description": condition.idle,
    title: words.remove(condition.text),
    onClick: (event: MouseEvent) => remove(condition, event),
  });

  return (
    <>
      <ul className="map-chips" aria-label={words.chips.inForce} data-listed={listed}>
        {filters.flatMap(({ key, whole, each }) =>
          each.length > MOST_APART && !listed ? (
            <li className="map-chip" key={key} data-idle={!!whole.idle}>
              <button type="button" aria-expanded={false} onClick={list}>
                <Label condition={whole} />
                <ChevronDown size={13} />
              </button>
              <button type="button" {...removing(whole)}>
                <X size={13} />
              </button>
            </li>
          ) : (
            each.map((condition) => (
              <li className="map-chip" key={`${key} ${condition.id}`} data-idle={!!condition.idle}>
                <button type="button" {...removing(condition)}>
                  <Label condition={condition} />
                  <X size={13} />
                </button>
              </li>
            ))
          ),
        )}
      </ul>
      <button
        ref={toggle}
        type="button"
        className="map-all-chips"
        data-needed={listed || grouped}
        aria-expanded={listed}
        onClick={() => setListed(!listed)}
      >
        {listed ? words.chips.fewer : words.chips.all(format.number(words, count))}
      </button>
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
