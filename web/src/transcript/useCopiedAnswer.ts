import { useReceipts } from "../app/context";
import { messagesOf, type Run, type Text } from "../conversation/runs";
import { useDescriptions } from "../figures/descriptions";
import { withFigures } from "../figures/places";
import { useWords } from "../language";
import { type Card, cardsOf } from "../receipts/citations";
import { useWording } from "../receipts/wording";
import { isUnchecked } from "./Message";
import { useTranscriptWords } from "./words";

const CITATION = /\[([^[\]]*)\]\(receipt:[^()\s]*\)/g;

/**
 * Returns a function that writes a run's answer for the clipboard. No mark or card goes with it,
 * so the text itself flags the unsupported figures, and ends with the sources and warnings.
 */
export function useCopiedAnswer({ parts, ending }: Run): () => string {
  const words = useWords();
  const { unfinishedAnswer } = useTranscriptWords();
  const receipts = useReceipts();
  const { reason } = useDescriptions();
  const wording = useWording();

  const message = (part: Text) => {
    const { figures = [], complete = true } = part.check ?? {};
    const unsupported = figures.filter(({ verdict }) => verdict === "unsupported");
    const flag = (source: string) => `${source} (${words.figures.unsupported})`;
    return [
      withFigures(part.text, unsupported, flag).replace(CITATION, "$1"),
      [...new Set(unsupported.map((each) => `${flag(each.text)}: ${reason(each)}`))].join("\n"),
      complete ? "" : words.figures.incomplete,
      isUnchecked(part) ? words.figures.unchecked : "",
    ];
  };

  const card = ({ receipt }: Card) =>
    [
      words.receipts.named(receipt.id, wording.text(receipt, receipt.title)),
      ...wording.attribution(receipt).map(({ term, texts }) => `- ${term}: ${texts.join("; ")}`),
      ...wording.warnings(receipt).map((warning) => `- ${words.receipts.warning}: ${warning}`),
      ...(receipt.link ? [`- ${receipt.link}`] : []),
    ].join("\n");

  return () => {
    const answer = messagesOf(parts).filter(({ withdrawn }) => !withdrawn);
    const cards = cardsOf(parts, receipts).filter(({ cited, earlier }) => cited || !earlier);
    const note = ending === "finished" ? "" : unfinishedAnswer;
    return [...answer.flatMap(message), note, ...cards.map(card)].filter(Boolean).join("\n\n");
  };
}
