import type { SubmitEvent } from "react";
import { joined } from "../controls/descriptions";
import { namesOf, regionsOf } from "../data/findings";
import type { Alert } from "../data/generated";
import type { Results } from "../data/useResults";
import type { Query } from "../state/schema";
import { useWords } from "../words";
import { byKey, describeSearch, searchOf, standing } from "./searches";
import type { Alerts } from "./useAlerts";
import { useAttempt } from "./useAttempt";
import type { AlertWords } from "./words";

interface Props {
  alerts: Alerts;
  query: Query | null;
  results: Results;
  said: AlertWords;
  onAdded: (alert: Alert) => void;
}

/** Makes an alert of the map's search. */
export function AlertForm({ alerts, query, results, said, onAdded }: Props) {
  const words = useWords();
  const { attempt, busy, failure } = useAttempt();
  if (!query) return <p>{said.needsSearch}</p>;

  const search = searchOf(query);
  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    if (busy) return;
    const fields = Object.fromEntries(new FormData(event.currentTarget));
    attempt(() => alerts.change("alerts/add", { ...fields, search }).then(onAdded));
  }

  const known = { names: byKey(namesOf(results)), regions: regionsOf(results) };
  const placed = query.drawn || query.filters.near || query.filters.regions?.length;
  const organisations = alerts.list?.organisations ?? [];
  return (
    <form className="map-stack map-alert-form" onSubmit={submit}>
      <p>
        <span className="map-label">{said.looksFor}</span>
        {joined(placed ? null : said.anywhere, describeSearch(standing(query), known, words))}
      </p>
      <label>
        <span className="map-label">{said.name}</span>
        <input className="field" name="name" maxLength={200} autoComplete="off" required />
      </label>
      {organisations.length > 0 && (
        <label>
          <span className="map-label">{said.owner}</span>
          <select className="field" name="owner">
            <option value="user">{said.onlyMe}</option>
            {organisations.map((owner) => (
              <option key={owner} value={owner}>
                {said.organisation(owner.replace("org:", ""))}
              </option>
            ))}
          </select>
        </label>
      )}
      {failure}
      <button type="submit" className="button primary" aria-disabled={busy}>
        {said.add}
      </button>
      <p className="map-note">{said.about}</p>
    </form>
  );
}
