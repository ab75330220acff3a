/**
 * The sheet that is open. Details lie over it, and a vessel's profile over those, so that closing
 * one leads back to the one before.
 */

import { type ReactNode, useState } from "react";
import type { Language, State } from "../../contract";
import type { Upstream } from "../data/client";
import type { Linking } from "../data/useAccount";
import type { Results } from "../data/useResults";
import { VesselProfile } from "../profile/VesselProfile";
import { PROFILE_WORDS } from "../profile/words";
import type { Period } from "../state/periods";
import type { Query } from "../state/schema";
import { useWords } from "../words";
import * as format from "../words/formats";
import { AccountForm } from "./AccountForm";
import { Details } from "./Details";
import { type Identity, idOf } from "./descriptions";
import { FilterForm } from "./FilterForm";
import { PeriodForm } from "./PeriodForm";
import { Pager, Sheet } from "./parts";
import { ResultList } from "./ResultList";
import { SaveForm } from "./SaveForm";
import { Sources } from "./Sources";
import type { SheetName } from "./Toolbar";
import type { Saving } from "./useSaving";
import type { Selection } from "./useSelection";

interface Props {
  open: SheetName | null;
  upstream: Upstream;
  attempt: number;
  language: Language;
  query: Query | null;
  results: Results;
  account: Linking;
  selection: Selection;
  saving: Saving;
  alertsSheet: ReactNode;
  update: (changes: State) => void;
  onTrack: (vesselId: string, period?: Period) => void;
  onRetry: () => void;
  onClose: () => void;
}

export function Sheets(props: Props) {
  const { open, selection, onClose } = props;
  const words = useWords();
  return (
    <>
      {open && (
        <Sheet key={open} title={words.sheets[open]} covered={!!selection.item} onClose={onClose}>
          {contentOf(open, props)}
        </Sheet>
      )}
      <RecordSheets {...props} />
    </>
  );
}

function contentOf(sheet: SheetName, props: Props) {
  const { query, results, account, selection, saving, update, onRetry } = props;
  switch (sheet) {
    case "filters":
      return query && <FilterForm {...{ query, results, update }} linked={account.linked} />;
    case "period":
      return query && <PeriodForm period={query.time} onChange={(time) => update({ time })} />;
    case "alerts":
      return props.alertsSheet;
    case "list":
      return (
        <ResultList
          {...{ query, results, update, onRetry }}
          onPick={(item) => selection.pick([item])}
        />
      );
    case "sources":
      return <Sources {...{ results, onRetry }} />;
    case "save":
      return <SaveForm {...{ query, results, saving, onRetry }} />;
    case "account":
      return <AccountForm account={account} />;
  }
}

function RecordSheets({ upstream, attempt, language, query, selection, onTrack }: Props) {
  const words = useWords();
  const { item, index, count } = selection;
  const [profiled, setProfiled] = useState<{ vesselId: string; over: typeof item }>();
  if (profiled && profiled.over !== item) setProfiled(undefined);
  if (!item) return null;

  const { open: label, title } = PROFILE_WORDS[language];
  const open = (vesselId: string) => setProfiled({ vesselId, over: item });
  function follow(vessel: Identity, period: Period) {
    const id = idOf(vessel);
    setProfiled(undefined);
    if (id) onTrack(id, period);
  }
  return (
    <>
      <Sheet title={words.sheets.details} covered={!!profiled} onClose={() => selection.pick([])}>
        <Pager
          page={index}
          pages={count}
          label={words.someOf(format.number(words, index + 1), format.number(words, count))}
          onPage={selection.turnTo}
        />
        <Details item={item} onTrack={onTrack} profile={{ label, open }} />
      </Sheet>
      {profiled && (
        <Sheet title={title} onClose={() => setProfiled(undefined)}>
          <VesselProfile
            {...{ upstream, attempt, language, query }}
            vesselId={profiled.vesselId}
            onTrack={follow}
          />
        </Sheet>
      )}
    </>
  );
}
