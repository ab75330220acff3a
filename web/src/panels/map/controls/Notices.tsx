/** Why the map is empty or incomplete. An error, no coverage and zero results each look different. */

import { CircleAlert, EyeOff, Layers, type LucideIcon, SearchX, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { State } from "../../contract";
import type { ApiProblem } from "../data/client";
import { answered, findingOf, unresolvedIn } from "../data/findings";
import type { Results } from "../data/useResults";
import { type Choice, CLEARED, choosing } from "../state/changes";
import type { Query, Reading } from "../state/schema";
import { lookUp, useWords } from "../words";
import * as format from "../words/formats";
import { Button } from "./parts";

const MOST_NAMED = 8;
const NEEDS_ACCOUNT = ["not_linked", "link_expired"];
const CHOICES = new Map<string, Choice>([
  ["ambiguous_region", "regions"],
  ["unknown_region", "regions"],
  ["unknown_flag", "flags"],
  ["ambiguous_watchlist", "watchlist"],
  ["unknown_watchlist", "watchlist"],
]);

type Update = (changes: State) => void;

interface NoticeProps {
  tone?: "warning" | "danger";
  icon?: LucideIcon;
  title?: string;
  children: ReactNode;
}

export function Notice({ tone, icon: Icon = TriangleAlert, title, children }: NoticeProps) {
  return (
    <div
      className={`notice map-notice ${tone ?? ""}`}
      role={tone === "danger" ? "alert" : "status"}
    >
      <Icon size={17} />
      <div>
        {title && <strong>{title}</strong>}
        {children}
      </div>
    </div>
  );
}

export function Findings({ results }: { results: Results }) {
  const words = useWords();
  const { findings } = words;
  return answered(results).map(({ layer, result }) => {
    const finding = findingOf(result);
    if (finding === "found") return null;
    const number = (value: number) => format.number(words, value);
    const part = findings.partNote(number(result.items.length), number(result.count));
    const reason = result.provenance.coverage?.reason;
    const uncovered = (
      <>
        {findings.coverageNote}
        {reason && (
          <p className="map-note" lang="en">
            {reason}
          </p>
        )}
      </>
    );
    const look = {
      nothing_found: { icon: SearchX, children: findings.nothingNote },
      no_coverage: { icon: EyeOff, tone: "warning", children: uncovered },
      part: { icon: Layers, tone: "warning", children: part },
    } as const;
    const title = `${words.counted[layer]}: ${findings[finding]}`;
    return <Notice key={layer} title={title} {...look[finding]} />;
  });
}

interface FailureProps {
  problem: ApiProblem;
  query: Query;
  update: Update;
  onRetry: () => void;
  onAccount: () => void;
}

export function Failure({ problem, query, update, onRetry, onAccount }: FailureProps) {
  const words = useWords();
  const key = CHOICES.get(problem.code);
  const { watchlist, not_on } = query.filters;
  const given = key === "watchlist" ? [watchlist ?? [], not_on ?? []] : key && query.filters[key];
  const unresolved = key && unresolvedIn((given ?? []).flat(), problem);
  const needsAccount = NEEDS_ACCOUNT.includes(problem.code);
  // The API's advice for those is about its command line.
  const detail = needsAccount ? null : (unresolved ?? problem.message);
  return (
    <Notice tone="danger" icon={CircleAlert} title={words.findings.failed}>
      <p>{lookUp(words.problems, problem.code)}</p>
      <p className="map-note">{detail}</p>
      <div className="map-choices">
        {unresolved &&
          problem.candidates.map(({ id, name }) => (
            <Button
              key={id}
              title={id}
              onClick={() => update(choosing(query, key, unresolved, id))}
            >
              {name}
            </Button>
          ))}
        {needsAccount && <Button onClick={onAccount}>{words.account.link}</Button>}
        {!key && !needsAccount && <Button onClick={onRetry}>{words.retry}</Button>}
      </div>
    </Notice>
  );
}

export function Faults({ reading, update }: { reading: Reading; update: Update }) {
  const { findings } = useWords();
  const { faults, ignored } = reading;
  const named = (keys: string[]) => (
    <code>{keys.slice(0, MOST_NAMED).join(", ").slice(0, 300)}</code>
  );
  const withoutIgnored = Object.fromEntries(ignored.map((key) => [key, null]));
  const reset = (
    <div className="map-choices">
      <Button onClick={() => update({ ...withoutIgnored, ...CLEARED })}>{findings.reset}</Button>
    </div>
  );
  if (faults.length) {
    return (
      <Notice tone="danger" icon={CircleAlert} title={findings.invalid}>
        {findings.invalidNote} {named(faults)}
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
