/** Why the map is empty or incomplete. An error, no coverage and zero results each look different. */

import {
  CircleAlert,
  CircleHelp,
  EyeOff,
  Layers,
  type LucideIcon,
  SearchX,
  TriangleAlert,
  X,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import type { State } from "../../contract";
import type { ApiProblem } from "../data/client";
import { answered, distinct, findingOf, isLoading, namesOf, problemsOf } from "../data/findings";
import type { Candidate } from "../data/generated";
import type { Results } from "../data/useResults";
import { CLEARED, filtering } from "../state/changes";
import type { Filters, Query, Reading } from "../state/schema";
import { useWords } from "../words";
import * as format from "../words/formats";
import { explanationOf, isRefusal, noteOn } from "./explanations";
import { Button, IconButton } from "./parts";

const MOST_NAMED = 8;
const NEEDS_ACCOUNT = ["not_linked", "link_expired"];

type Update = (changes: State) => void;

interface NoticeProps {
  tone?: "warning" | "danger";
  /** Whether the map shows nothing until the user acts. A screen reader then says it at once. */
  urgent?: boolean;
  icon?: LucideIcon;
  title?: string;
  onClose?: () => void;
  children: ReactNode;
}

export function Notice(props: NoticeProps) {
  const { tone, urgent = tone === "danger", icon: Icon = TriangleAlert, title, onClose } = props;
  const words = useWords();
  return (
    <div className={`notice map-notice ${tone ?? ""}`} role={urgent ? "alert" : "status"}>
      <Icon size={17} />
      <div>
        {title && <strong>{title}</strong>}
        {props.children}
      </div>
      {onClose && <IconButton icon={X} label={words.dismiss} onClick={onClose} />}
    </div>
  );
}

interface FindingsProps {
  results: Results;
  query: Query | null;
  update: Update;
}

export function Findings({ results, query, update }: FindingsProps) {
  const words = useWords();
  if (!query) return null;
  if (!query.layers.length) {
    return (
      <Notice icon={Layers} title={words.findings.noLayer}>
        {words.findings.noLayerNote}
        <div className="map-choices">
          <Button onClick={() => update({ layers: ["events"] })}>
            {words.findings.showEvents}
          </Button>
        </div>
      </Notice>
    );
  }
  return (
    <>
      <UnknownVessels {...{ results, query, update }} />
      <Shortfalls results={results} />
    </>
  );
}

/** Says which vessels of the query do not exist, even where the others were found. */
function UnknownVessels({ results, query, update }: FindingsProps & { query: Query }) {
  const { findings } = useWords();
  const unknown = namesOf(results).filter(({ field, name }) => field === "vessels" && !name);
  const [first] = unknown;
  if (!first) return null;
  const named = unknown.slice(0, MOST_NAMED).map(({ given }) => given);
  return (
    <Notice tone="warning" icon={SearchX} title={findings.unknown_vessel}>
      {findings.unknownVessel(named.join(", ") + (unknown.length > named.length ? ", …" : ""))}
      <Choices
        {...{ query, update }}
        field="vessels"
        given={first.given}
        candidates={first.candidates}
      />
    </Notice>
  );
}

const LOOKS = {
  nothing_found: { icon: SearchX },
  no_coverage: { icon: EyeOff, tone: "warning" },
  vessel_not_heard: { icon: EyeOff, tone: "warning" },
  unknown_vessel: { icon: SearchX, tone: "warning" },
  station: { icon: SearchX, tone: "warning" },
  part: { icon: Layers, tone: "warning" },
} as const;

/** Says which layers are empty or incomplete. Layers with the same finding share one notice. */
function Shortfalls({ results }: { results: Results }) {
  const words = useWords();
  const [hidden, setHidden] = useState<string[]>([]);
  // A new search brings the notices back. A renewal, during which nothing is loading, does not.
  if (hidden.length && isLoading(results)) setHidden([]);
  const vesselsNamed = namesOf(results).some(({ field, name }) => field === "vessels" && !name);
  const all = answered(results).flatMap(({ layer, result }) => {
    const finding = findingOf(result);
    if (finding === "found" || (finding === "unknown_vessel" && vesselsNamed)) return [];
    const note = noteOn(result, words);
    return [
      { layer, finding, note, key: finding + note, reason: result.provenance.coverage?.reason },
    ];
  });
  return distinct(all, ({ key }) => key).map(({ key, finding, note }) => {
    if (hidden.includes(key)) return null;
    const sharing = all.filter((each) => each.key === key);
    const layers = format.allOf(
      words,
      sharing.map(({ layer }) => words.layers[layer]),
    );
    const reasons = new Set(sharing.map(({ reason }) => reason).filter(Boolean));
    return (
      <Notice
        key={key}
        title={`${layers}: ${words.findings[finding].toLowerCase()}`}
        onClose={() => setHidden([...hidden, key])}
        {...LOOKS[finding]}
      >
        {note}
        <p className="map-note">{[...reasons].join("\n")}</p>
      </Notice>
    );
  });
}

interface FailureProps {
  problem: ApiProblem;
  query: Query;
  update: Update;
  onRetry: () => void;
  onUndo: (() => void) | null;
  onAccount: () => void;
}

export function Failure({ problem, query, update, onRetry, onUndo, onAccount }: FailureProps) {
  const words = useWords();
  const { code, field, given, candidates } = problem;
  const undo = (
    <div className="map-choices">{onUndo && <Button onClick={onUndo}>{words.undo}</Button>}</div>
  );
  if (field && given) {
    // A name that must be settled is a question to the user. Nothing has failed.
    const sure = code.startsWith("ambiguous");
    const look = sure ? { icon: CircleHelp } : ({ icon: SearchX, tone: "warning" } as const);
    return (
      <Notice urgent title={given.startsWith("private:") ? undefined : `“${given}”`} {...look}>
        {explanationOf(problem, words)}
        <Choices {...{ query, update, field, given, candidates, sure }} />
        {!candidates.length && undo}
      </Notice>
    );
  }
  if (isRefusal(problem)) {
    return (
      <Notice urgent tone="warning" title={words.findings.invalid}>
        {explanationOf(problem, words)}
        {undo}
      </Notice>
    );
  }
  return (
    <Notice tone="danger" icon={CircleAlert} title={words.findings.failed}>
      {explanationOf(problem, words)}
      <div className="map-choices">
        {NEEDS_ACCOUNT.includes(code) ? (
          <Button onClick={onAccount}>{words.account.link}</Button>
        ) : (
          <Button onClick={onRetry}>{words.retry}</Button>
        )}
      </div>
    </Notice>
  );
}

/** Repeats the notices' choices for one field of the request, to stand beside its box. */
export function Suggestions(props: FindingsProps & { query: Query; field: string }) {
  const { results, query, update, field } = props;
  const unknown = namesOf(results).filter(({ name }) => !name);
  const first = [...problemsOf(results), ...unknown].find((each) => each.field === field);
  if (!first?.given) return null;
  return (
    <Choices {...{ query, update, field }} given={first.given} candidates={first.candidates} />
  );
}

interface ChoicesProps {
  query: Query;
  update: Update;
  /** The field of the API's request, and its value that stands for nothing or for several. */
  field: string;
  given: string;
  candidates: Candidate[];
  /** Whether each candidate has that very name, and is no guess at a mistyped one. */
  sure?: boolean;
}

/** Offers what a name may have meant. A choice takes the name's place in the query. */
function Choices({ query, update, field, given, candidates, sure }: ChoicesProps) {
  const words = useWords();
  // The regions layer sends its own countries as flags too.
  const keys = (field === "flags" ? ["flags", "region_flags"] : [field]) as (keyof Filters)[];
  function choose(id: string) {
    const replaced = (value: unknown) => (value === given ? id : value);
    const changes = keys.map((key) => {
      const held = query.filters[key];
      return [key, Array.isArray(held) ? [...new Set(held.map(replaced))] : replaced(held)];
    });
    update(filtering(query, Object.fromEntries(changes)));
  }
  if (!candidates.length) return null;
  return (
    <fieldset className="map-choices map-candidates">
      <legend className={sure ? "visually-hidden" : "map-note"}>{words.findings.meant}</legend>
      {candidates.map(({ id, name, detail }) => (
        <Button key={id} title={id} onClick={() => choose(id)}>
          {name}
          {detail && <span className="map-note">{detail}</span>}
        </Button>
      ))}
    </fieldset>
  );
}

interface FaultsProps {
  reading: Reading;
  update: Update;
  onUndo: (() => void) | null;
}

export function Faults({ reading, update, onUndo }: FaultsProps) {
  const { findings, undo } = useWords();
  const { faults, ignored } = reading;
  const named = (keys: string[]) => (
    <code>{keys.slice(0, MOST_NAMED).join(", ").slice(0, 300)}</code>
  );
  const withoutIgnored = Object.fromEntries(ignored.map((key) => [key, null]));
  // The user drew while the agent chose another area.
  const twoAreas = faults.some((fault) => fault.startsWith("drawn + "));
  const reset = (
    <div className="map-choices">
      {onUndo && faults.length > 0 && (
        <Button className="button primary" onClick={onUndo}>
          {undo}
        </Button>
      )}
      {twoAreas && <Button onClick={() => update({ drawn: null })}>{findings.dropDrawn}</Button>}
      <Button onClick={() => update({ ...withoutIgnored, ...CLEARED })}>{findings.reset}</Button>
    </div>
  );
  if (faults.length) {
    return (
      <Notice tone="danger" icon={CircleAlert} title={findings.invalid}>
        {twoAreas ? findings.twoAreas : findings.invalidNote} {named(faults)}
        {reset}
      </Notice>
    );
  }
  if (!ignored.length) return null;
  return (
    <Notice tone="warning">
      {findings.ignored} {named(ignored)}
      {reset}
    </Notice>
  );
}
