/** The sheet that is open. Details lie over it, so that closing them leads back to the list. */

import type { State } from "../../contract";
import type { Item } from "../data/records";
import type { Linking } from "../data/useAccount";
import type { Results } from "../data/useResults";
import type { Query } from "../state/schema";
import { useWords } from "../words";
import { AccountForm } from "./AccountForm";
import { Details } from "./Details";
import { FilterForm } from "./FilterForm";
import { PeriodForm } from "./PeriodForm";
import { Pager, Sheet } from "./parts";
import { ResultList } from "./ResultList";
import { Sources } from "./Sources";
import type { SheetName } from "./Toolbar";
import type { Selection } from "./useSelection";

interface Props {
  open: SheetName | null;
  query: Query | null;
  results: Results;
  account: Linking;
  selection: Selection;
  update: (changes: State) => void;
  onTrack: (vesselId: string) => void;
  onClose: () => void;
}

export function Sheets(props: Props) {
  const { open, selection, onTrack, onClose } = props;
  const words = useWords();
  const { item, index, count } = selection;
  return (
    <>
      {open && (
        <Sheet key={open} title={words.sheets[open]} covered={!!item} onClose={onClose}>
          {contentOf(open, props)}
        </Sheet>
      )}
      {item && (
        <Sheet title={words.sheets.details} onClose={() => selection.pick([])}>
          <Pager
            page={index}
            pages={count}
            label={words.someOf(String(index + 1), String(count))}
            onPage={selection.turnTo}
          />
          <Details item={item} onTrack={onTrack} />
        </Sheet>
      )}
    </>
  );
}

function contentOf(sheet: SheetName, { query, results, account, selection, update }: Props) {
  switch (sheet) {
    case "filters":
      return query && <FilterForm query={query} linked={account.linked} update={update} />;
    case "period":
      return query && <PeriodForm period={query.time} onChange={(time) => update({ time })} />;
    case "list":
      return <ResultList results={results} onPick={(item: Item) => selection.pick([item])} />;
    case "sources":
      return <Sources results={results} />;
    case "account":
      return <AccountForm account={account} />;
  }
}
