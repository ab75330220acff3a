import { createContext } from "react";
import type { CheckedFigure, StoredReceipt } from "../api/generated";
import { citedBy } from "../conversation/receipts";
import { messagesOf, type Part, type Text } from "../conversation/runs";

export interface Citation extends Pick<CheckedFigure, "receipt" | "name"> {
  /** The figure's mark, to which the user can return. */
  from: HTMLElement;
}

/** Brings a cited value's card into view. It acts on each new object, so pass a copy. */
export const ShowCitation = createContext<(citation: Citation) => void>(() => {});

export interface Card {
  receipt: StoredReceipt;
  /** Whether the answer cites it. A withdrawn message does not count. */
  cited: boolean;
  /** Whether it comes from an earlier run. */
  earlier: boolean;
}

/**
 * Lists a run's cards: its own receipts, and the earlier ones that it cites. Those are repeated so
 * that their warnings stay beside the answer, even if their own run is not on the page.
 */
export function cardsOf(parts: Part[], known: ReadonlyMap<string, StoredReceipt>): Card[] {
  const own = new Set(parts.flatMap((part) => (part.kind === "receipt" ? [part.id] : [])));
  const messages = messagesOf(parts);
  const cited = new Set(messages.filter(({ withdrawn }) => !withdrawn).flatMap(citedIn));
  const ids = new Set([...messages.flatMap(citedIn).filter((id) => !own.has(id)), ...own]);
  return [...ids].flatMap((id) => {
    const receipt = known.get(id);
    return receipt ? [{ receipt, cited: cited.has(id), earlier: !own.has(id) }] : [];
  });
}

function citedIn({ check }: Text): string[] {
  return citedBy(check);
}
