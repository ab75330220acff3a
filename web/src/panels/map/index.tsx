/** The map panel. The state gives a query, the query gives results, and the results are drawn. */

import "maplibre-gl/dist/maplibre-gl.css";
import "./styles/layout.css";
import "./styles/controls.css";
import { useEffect, useRef, useState } from "react";
import type { PanelProps, State } from "../contract";
import { AlertsSheet } from "./alerts/AlertsSheet";
import { useAlerts } from "./alerts/useAlerts";
import { SourceChoice } from "./controls/AccountForm";
import { Badges } from "./controls/Badges";
import { Chips } from "./controls/Chips";
import { Failure, Faults, Findings } from "./controls/Notices";
import { SaveNotices } from "./controls/SaveForm";
import { Sheets } from "./controls/Sheets";
import { type SheetName, Toolbar } from "./controls/Toolbar";
import { useSaving } from "./controls/useSaving";
import { useSelection } from "./controls/useSelection";
import { useSharing } from "./controls/useSharing";
import { useSpeaking } from "./data/client";
import { isLoading, problemsOf } from "./data/findings";
import { useAccount } from "./data/useAccount";
import { useLiveRefresh, useRefresh } from "./data/useRefresh";
import { useResults } from "./data/useResults";
import { Stage } from "./Stage";
import { filtering, following } from "./state/changes";
import { useOpening } from "./state/useOpening";
import { useReading } from "./state/useReading";
import { CATALOGUES, Wording } from "./words";

export default function MapPanel(panel: PanelProps) {
  const { update, undo, language, propose, setUnread } = panel;
  const words = CATALOGUES[language];
  const upstream = useSpeaking(panel);
  const occasions = [panel.link, panel.runsEnded];
  const [sheet, setSheet] = useState<SheetName | null>(null);

  const root = useRef<HTMLDivElement>(null);

  const reading = useReading(panel);
  const { query } = reading;
  // New positions would start a playback again.
  const { attempt, renewal, refresh } = useRefresh(upstream, occasions, !!reading.timeline.playing);
  const asking = { upstream, attempt, renewal };
  const results = useResults(asking, query);
  useLiveRefresh(results, refresh, occasions);
  const account = useAccount(upstream, refresh);
  const selection = useSelection(results);
  const saving = useSaving(upstream, panel.user);
  const sharing = useSharing(results, reading, language);
  useOpening(panel, query, results);
  const alerts = useAlerts(upstream, occasions);
  useEffect(() => {
    setUnread(alerts.unread);
    return () => setUnread(0);
  }, [setUnread, alerts.unread]);

  function open(name: SheetName | null) {
    selection.pick([]);
    setSheet(name);
  }

  function showTrack(id: string, time = query?.time) {
    const from = selection.item?.layer === "events" ? selection.item.record : undefined;
    if (sheetsHideTimeline(root.current)) open(null);
    else selection.hold();
    if (query) update({ ...following(query, id, from), time: time ?? null });
  }

  function showAlert(changes: State) {
    if (sheetsHideTimeline(root.current)) open(null);
    update(changes);
  }

  const conditions = query && (
    <div className="map-conditions">
      {(account.linked || query.filters.source === "live") && (
        <SourceChoice
          source={query.filters.source}
          onChange={(source) => update(filtering(query, { source }))}
        />
      )}
      <Chips query={query} results={results} update={update} />
    </div>
  );
  const notices = (
    <>
      <Badges results={results} onRetry={refresh} onSources={() => open("sources")} />
      <Faults {...{ reading, update, onUndo: undo }} />
      {query &&
        problemsOf(results).map((problem) => (
          <Failure
            key={problem.code + problem.message}
            {...{ problem, query, update }}
            onRetry={refresh}
            onUndo={undo}
            onAccount={() => open("account")}
          />
        ))}
      <Findings {...{ results, query, update }} />
      {sharing.notice}
      <SaveNotices saving={saving} />
    </>
  );
  const sheets = (
    <Sheets
      {...{ query, results, account, selection, saving, update, upstream, attempt, language }}
      alertsSheet={
        <AlertsSheet
          {...{ alerts, upstream, query, results, language, propose }}
          onShow={showAlert}
        />
      }
      onRetry={refresh}
      open={sheet}
      onTrack={showTrack}
      onClose={() => open(null)}
    />
  );

  return (
    <Wording value={words}>
      <div ref={root} className="map-panel" data-loading={isLoading(results)}>
        <Toolbar
          {...{ query, alerts, language }}
          open={sheet}
          onOpen={open}
          onUndo={undo}
          onRefresh={refresh}
          onCopyLink={sharing.share}
        >
          {conditions}
        </Toolbar>
        <Stage {...{ panel, asking, reading, results, selection, notices, sheets, sheet }} />
      </div>
    </Wording>
  );
}

/** Whether the panel is so small that a sheet would cover a track, and hide its play button. */
function sheetsHideTimeline(panel: Element | null): boolean {
  const stage = panel?.querySelector(".map-stage");
  return !!stage && !!getComputedStyle(stage).getPropertyValue("--sheets-hide-timeline");
}
