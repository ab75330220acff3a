/** The sheet under the bell: what has fired, the alerts themselves, and a form for a new one. */

import "./alerts.css";
import { useState } from "react";
import type { PanelProps } from "../../contract";
import { explanationOf } from "../controls/explanations";
import { Button } from "../controls/parts";
import type { Upstream } from "../data/client";
import type { Alert } from "../data/generated";
import type { Results } from "../data/useResults";
import type { Query } from "../state/schema";
import { useWords } from "../words";
import { AlertForm } from "./AlertForm";
import { AlertRow } from "./AlertRow";
import { FiredList } from "./FiredList";
import type { Alerts } from "./useAlerts";
import { ALERT_WORDS } from "./words";

const PARTS = ["fired", "alerts", "adding"] as const;

interface Props extends Pick<PanelProps, "language" | "propose"> {
  alerts: Alerts;
  upstream: Upstream;
  query: Query | null;
  results: Results;
  onShow: PanelProps["update"];
}

export function AlertsSheet({ alerts, upstream, query, results, onShow, ...panel }: Props) {
  const words = useWords();
  const said = ALERT_WORDS[panel.language];
  const [chosen, choose] = useState<(typeof PARTS)[number]>();
  const [added, setAdded] = useState<Alert>();
  const { list, problem } = alerts;

  const failure = problem && (
    <div className="notice danger" role="alert">
      {list && said.outdated} {explanationOf(problem, words)}
      <div className="map-choices">
        <Button onClick={alerts.reload}>{words.retry}</Button>
      </div>
    </div>
  );
  if (!list) return failure || <p className="map-note">{words.loading}</p>;

  const part = chosen ?? (list.items.length ? "fired" : "adding");
  if (!chosen) choose(part);
  function showAdded(alert: Alert) {
    setAdded(alert);
    choose("alerts");
  }
  return (
    <>
      <div className="map-alert-parts">
        {PARTS.map((each) => (
          <Button key={each} aria-pressed={each === part} onClick={() => choose(each)}>
            {said.parts[each]}
          </Button>
        ))}
      </div>
      {failure}
      {part === "adding" ? (
        <AlertForm {...{ alerts, query, results, said }} onAdded={showAdded} />
      ) : !list.items.length ? (
        <p>{said.noAlerts}</p>
      ) : part === "fired" ? (
        <FiredList {...{ alerts, upstream, said, onShow }} propose={panel.propose} />
      ) : (
        <ul className="map-alerts">
          {[...list.items].reverse().map((alert) => (
            <AlertRow
              key={alert.id}
              {...{ alert, alerts, said, onShow }}
              added={added?.id === alert.id ? added : undefined}
            />
          ))}
        </ul>
      )}
    </>
  );
}
