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

/** A run's cards. Of many, only a few are open, and the others' warnings are gathered below. */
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

  return (
    <section className="receipts" aria-label={words.receipts.title}>
      {listed.map((card) => (
        <Boundary
          key={card.receipt.id}
          fallback={() => <p className="notice warning">{words.transcript.unreadable}</p>}
        >
          <ReceiptCard
            card={card}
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
      <FoldedWarnings cards={cards.filter((card) => !isOpen(card))} />
    </section>
  );
}

/** Each warning of these cards once, the most common first, so that folding a card hides none. */
function FoldedWarnings({ cards }: { cards: Card[] }) {
  const words = useWords().receipts;
  const wording = useWording();
  const holders = new Map<string, string[]>();
  for (const { receipt } of cards) {
    for (const warning of wording.warnings(receipt)) {
      holders.set(warning, [...(holders.get(warning) ?? []), receipt.id]);
    }
  }
  if (holders.size === 0) return null;
  const items = [...holders]
    .sort(([, some], [, others]) => others.length - some.length)
    .map(([warning, ids]) => (
      <>
        {warning}{" "}
        <small>({ids.length > MOST_LISTED ? words.count(ids.length) : ids.join(", ")})</small>
      </>
    ));
  return (
    <Scroller className="card folded-warnings" label={words.foldedWarnings}>
      <Warnings title={words.warnings} items={items} />
    </Scroller>
  );
}
