import "./receipts.css";
import { useState } from "react";
import { useWords } from "../language";
import { Boundary } from "../ui/Boundary";
import { Scroller } from "../ui/Scroller";
import type { Card, Citation } from "./citations";
import { ReceiptCard, Warnings } from "./ReceiptCard";
import { useWording } from "./wording";

const MOST_OPEN = 2;
const MOST_LISTED = 5;

/**
 * A run's cards. Of many, only a few are open. The warnings that several cards share, or that a
 * folded one has, are gathered below them, so that each is shown once and none needs a click.
 */
export function Receipts({ cards, followed }: { cards: Card[]; followed: Citation | null }) {
  const words = useWords();
  const [chosen, setChosen] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [all, setAll] = useState(false);
  const choose = (id: string, open: boolean) => setChosen(new Map(chosen).set(id, open));

  const [opened, setOpened] = useState(followed);
  if (followed !== opened) {
    setOpened(followed);
    choose(followed?.receipt ?? "", true);
  }

  const ranked = [...cards.filter(({ cited }) => cited), ...cards.filter(({ cited }) => !cited)];
  const first = ranked
    .slice(0, MOST_OPEN)
    .filter((card) => card.cited || cards.length <= MOST_OPEN);
  const isOpen = (card: Card) => chosen.get(card.receipt.id) ?? first.includes(card);
  const listed = cards.filter(
    (card) => all || chosen.has(card.receipt.id) || ranked.slice(0, MOST_LISTED).includes(card),
  );
  const openIds = new Set(cards.filter(isOpen).map(({ receipt }) => receipt.id));
  const gathered = useWarnings(cards).filter(
    ([, ids]) => ids.length > 1 || !ids.every((id) => openIds.has(id)),
  );
  const below = new Set(gathered.map(([warning]) => warning));

  return (
    <section className="receipts" aria-label={words.receipts.title}>
      {listed.map((card) => (
        <Boundary
          key={card.receipt.id}
          fallback={() => <p className="notice warning">{words.transcript.unreadable}</p>}
        >
          <ReceiptCard
            card={card}
            warningsBelow={below}
            open={isOpen(card)}
            toggle={() => choose(card.receipt.id, !isOpen(card))}
            followed={followed?.receipt === card.receipt.id ? followed : null}
          />
        </Boundary>
      ))}
      {listed.length < cards.length && (
        <button type="button" className="text-button" onClick={() => setAll(true)}>
          {words.receipts.showAll(cards.length)}
        </button>
      )}
      <GatheredWarnings warnings={gathered} />
    </section>
  );
}

/**
 * Lists each warning with the ids of the receipts that have it. An upstream puts its gravest
 * warning first, so every receipt's first comes before any receipt's second.
 */
function useWarnings(cards: Card[]): [string, string[]][] {
  const wording = useWording();
  const all = cards.flatMap(({ receipt }) =>
    wording.warnings(receipt).map((warning, rank) => ({ warning, rank, id: receipt.id })),
  );
  const holders = new Map<string, string[]>();
  for (const { warning, id } of all.sort((one, other) => one.rank - other.rank)) {
    holders.set(warning, [...(holders.get(warning) ?? []), id]);
  }
  return [...holders];
}

function GatheredWarnings({ warnings }: { warnings: [string, string[]][] }) {
  const words = useWords().receipts;
  if (warnings.length === 0) return null;
  const items = warnings.map(([warning, ids]) => (
    <>
      {warning}{" "}
      <small>({ids.length > MOST_LISTED ? words.count(ids.length) : ids.join(", ")})</small>
    </>
  ));
  return (
    <Scroller className="card gathered-warnings" label={words.gatheredWarnings}>
      <Warnings items={items} />
    </Scroller>
  );
}
