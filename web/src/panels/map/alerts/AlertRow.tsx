import { useState } from "react";
import type { State } from "../../contract";
import { joined } from "../controls/descriptions";
import { Button } from "../controls/parts";
import type { Alert } from "../data/generated";
import { useWords } from "../words";
import * as format from "../words/formats";
import { describeAlert, stateOfSearch } from "./searches";
import type { Alerts } from "./useAlerts";
import { useAttempt } from "./useAttempt";
import type { AlertWords } from "./words";

interface Props {
  alert: Alert;
  /** The answer to adding it just now, which alone has the warnings of its first search. */
  added?: Alert;
  alerts: Alerts;
  said: AlertWords;
  onShow: (changes: State) => void;
}

export function AlertRow({ alert, added, alerts, said, onShow }: Props) {
  const words = useWords();
  const { attempt, busy, failure } = useAttempt();
  const [removing, setRemoving] = useState(false);
  const which = { name: alert.id, owner: alert.owner };
  const organisation = /^org:(.*)/s.exec(alert.owner)?.[1];
  const { from, to } = alert.search as { from?: string; to?: string };
  const webhooks = new Set([...alert.webhooks_allowed, ...(alert.webhook ? [alert.webhook] : [])]);

  const sendTo = (webhook: string | null) =>
    alerts.change("webhooks/choose", { ...which, webhook });
  async function remove() {
    // The API keeps an alert that has a webhook, so that no sandbox can end the sending.
    if (alert.webhook) await sendTo(null);
    await alerts.change("alerts/remove", which);
  }

  return (
    <li aria-label={alert.name}>
      {added && <p role="status">{said.added(alert.name)}</p>}
      <strong className="map-row">
        {alert.name}
        {!alert.active && <span className="map-alert-stopped">{said.stopped}</span>}
      </strong>
      <p>
        {joined(describeAlert(alert, words), (from || to) && format.period(words, { from, to }))}
      </p>
      <p className="map-note">
        {joined(
          organisation ? said.organisation(organisation) : said.onlyMe,
          said.counts(format.number(words, alert.fired), format.number(words, alert.unread)),
        )}
      </p>
      {[...new Set([...alert.warnings, ...(added?.warnings ?? [])])].map((warning) => (
        <p key={warning} className="notice warning">
          {warning}
        </p>
      ))}
      {webhooks.size > 0 && (
        <label>
          <span className="map-label">{said.webhook}</span>
          <select
            className="field"
            value={alert.webhook ?? ""}
            onChange={({ target: { value } }) => attempt(() => sendTo(value || null))}
          >
            <option value="">{said.noWebhook}</option>
            {[...webhooks].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      )}
      {failure}
      <div className="map-choices">
        <Button onClick={() => onShow(stateOfSearch(alert))}>{said.showSearch}</Button>
        <Button onClick={() => setRemoving(!removing)}>
          {removing ? words.cancel : said.remove}
        </Button>
      </div>
      {removing && (
        <>
          <p role="alert">{organisation ? said.confirmShared : said.confirm}</p>
          <Button
            className="button danger"
            aria-disabled={busy}
            onClick={() => busy || attempt(remove)}
          >
            {said.removeForGood}
          </Button>
        </>
      )}
    </li>
  );
}
