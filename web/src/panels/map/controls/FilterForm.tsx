import { Plus } from "lucide-react";
import { type SubmitEvent, useId, useState } from "react";
import type { State } from "../../contract";
import type { Results } from "../data/useResults";
import { CellSizeChoice } from "../effort/CellSize";
import { filtering } from "../state/changes";
import {
  ALL_LAYERS,
  EVENT_TYPES,
  type Filters,
  LOCAL_EVENTS,
  type Query,
  VERDICTS,
  VESSEL_TYPES,
} from "../state/schema";
import { useWords } from "../words";
import { Suggestions } from "./Notices";
import { IconButton } from "./parts";

const adding = (all: string[] | undefined, one: string) => [...new Set(all).add(one)];

/**
 * Adds a vessel as it was typed: the API knows which names and numbers exist, and the page does not.
 * Those that other filters name join the same list, since a vessel would have to fit every filter.
 */
function addingVessel({ vessels = [], mmsi = [], imo, name }: Filters, text: string): Filters {
  const earlier = [
    ...vessels,
    ...mmsi.map((each) => each.padStart(9, "0")),
    imo && `IMO ${imo}`,
    name,
  ];
  const all = earlier.filter((each) => each !== undefined);
  return { vessels: adding(all, text), mmsi: undefined, imo: undefined, name: undefined };
}

interface Props {
  query: Query;
  results: Results;
  linked: boolean;
  update: (changes: State) => void;
}

export function FilterForm({ query, results, linked, update }: Props) {
  const words = useWords();
  const { filters } = query;
  const change = (changes: Filters) => update(filtering(query, changes));
  return (
    <>
      <Ticks
        legend={words.filters.layers}
        options={ALL_LAYERS}
        names={words.layers}
        ticked={query.layers}
        onChange={(layers) => update({ layers })}
      />
      {query.layers.includes("effort") && <CellSizeChoice fixed={filters.cell} onChange={change} />}
      <Entry
        label={words.filters.regions}
        hint={words.filters.regionHint}
        onAdd={(text) => change({ regions: adding(filters.regions, text) })}
      />
      <Suggestions field="regions" {...{ results, query, update }} />
      <Entry
        label={words.filters.vessel}
        hint={words.filters.vesselHint}
        onAdd={(text) => change(addingVessel(filters, text))}
      />
      <Suggestions field="vessels" {...{ results, query, update }} />
      <Entry
        label={words.filters.flags}
        hint={words.filters.flagHint}
        onAdd={(text) => change({ flags: adding(filters.flags, text) })}
      />
      <Suggestions field="flags" {...{ results, query, update }} />
      <Ticks
        legend={words.filters.event_types}
        options={
          linked ? EVENT_TYPES : [...new Set([...LOCAL_EVENTS, ...(filters.event_types ?? [])])]
        }
        names={words.events}
        ticked={filters.event_types}
        onChange={(event_types) => change({ event_types })}
      />
      <p className="map-note">{words.filters.visits}</p>
      <Ticks
        legend={words.filters.verdicts}
        options={VERDICTS}
        names={words.verdicts}
        ticked={filters.verdicts}
        onChange={(verdicts) => change({ verdicts })}
      />
      <Ticks
        legend={words.filters.vessel_types}
        options={VESSEL_TYPES}
        names={words.vesselTypes}
        ticked={filters.vessel_types}
        onChange={(vessel_types) => change({ vessel_types })}
      />
      <p className="map-note">{words.filters.anyType}</p>
    </>
  );
}

interface TicksProps<Option extends string> {
  legend: string;
  options: readonly Option[];
  names: Record<Option, string>;
  ticked: Option[] | undefined;
  onChange: (ticked: Option[]) => void;
}

function Ticks<Option extends string>(props: TicksProps<Option>) {
  const { legend, options, names, ticked = [], onChange } = props;
  const toggle = (option: Option) =>
    onChange(options.filter((each) => ticked.includes(each) !== (each === option)));
  return (
    <fieldset className="map-pairs">
      <legend>{legend}</legend>
      {options.map((option) => (
        <label key={option}>
          <input
            type="checkbox"
            checked={ticked.includes(option)}
            onChange={() => toggle(option)}
          />
          {names[option]}
        </label>
      ))}
    </fieldset>
  );
}

function Entry(props: { label: string; hint: string; onAdd: (text: string) => void }) {
  const words = useWords();
  const id = useId();
  const [text, setText] = useState("");
  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (text.trim()) props.onAdd(text.trim());
    setText("");
  }
  return (
    <form onSubmit={submit}>
      <label className="map-label" htmlFor={id}>
        {props.label}
      </label>
      <div className="map-row">
        <input
          id={id}
          className="field"
          autoComplete="off"
          enterKeyHint="search"
          maxLength={200}
          placeholder={props.hint}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <IconButton type="submit" icon={Plus} label={words.filters.add(props.label)} />
      </div>
    </form>
  );
}
