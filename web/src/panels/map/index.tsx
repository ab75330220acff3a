/** The map panel. The state gives a query, the query gives results, and the results are drawn. */

import "maplibre-gl/dist/maplibre-gl.css";
import "./styles/layout.css";
import "./styles/controls.css";
import { Undo2 } from "lucide-react";
import { useState } from "react";
import type { PanelProps } from "../contract";
import { SourceChoice } from "./controls/AccountForm";
import { Badges } from "./controls/Badges";
import { Chips } from "./controls/Chips";
import { Failure, Faults, Findings } from "./controls/Notices";
import { IconButton } from "./controls/parts";
import { Sheets } from "./controls/Sheets";
import { type SheetName, Toolbar } from "./controls/Toolbar";
import { useSelection } from "./controls/useSelection";
import { useSharing } from "./controls/useSharing";
import { isLoading, problemsOf } from "./data/findings";
import { useAccount } from "./data/useAccount";
import { useResults } from "./data/useResults";
import { Stage } from "./Stage";
import { filtering, following } from "./state/changes";
import { useDetour } from "./state/useDetour";
import { useReading } from "./state/useReading";
import { CATALOGUES, Wording } from "./words";

export default function MapPanel(panel: PanelProps) {
  const { update, upstream } = panel;
  const words = CATALOGUES[panel.language];
  const [attempt, setAttempt] = useState(0);
  const [sheet, setSheet] = useState<SheetName | null>(null);
  const retry = () => setAttempt((count) => count + 1);

  const reading = useReading(panel);
  const { query } = reading;
  const results = useResults(upstream, query, attempt);
  const account = useAccount(upstream, retry);
  const selection = useSelection(results);
  const sharing = useSharing(results, reading.view);
  const detour = useDetour(panel);

  function open(name: SheetName | null) {
    selection.pick([]);
    setSheet(name);
  }

  const conditions = query && (
    <div className="map-conditions">
      {detour.goBack && <IconButton icon={Undo2} label={words.back} onClick={detour.goBack} />}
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
      <Badges results={results} onSources={() => open("sources")} />
      <Faults reading={reading} update={update} />
      {query &&
        problemsOf(results).map((problem) => (
          <Failure
            key={problem.code + problem.message}
            {...{ problem, query, update }}
            onRetry={retry}
            onAccount={() => open("account")}
          />
        ))}
      <Findings results={results} />
      {sharing.notice}
    </>
  );
  const sheets = (
    <Sheets
      {...{ query, results, account, selection, update }}
      open={sheet}
      onTrack={(id) => query && detour.take(following(query, id))}
      onClose={() => open(null)}
    />
  );

  return (
    <Wording value={words}>
      <div className="map-panel" data-loading={isLoading(results)}>
        <Toolbar query={query} open={sheet} onOpen={open} onCopyLink={sharing.share} />
        {conditions}
        <Stage {...{ panel, reading, results, selection, notices, sheets }} />
      </div>
    </Wording>
  );
}
