import type { CheckedFigure } from "../api/generated";
import { useReceipts } from "../app/context";
import { useWords } from "../language";
import { useWording } from "../receipts/wording";

/** Says, in the user's language, what a figure cites and why it is unsupported. */
export function useDescriptions() {
  const { reasons } = useWords().figures;
  const receipts = useReceipts();
  const wording = useWording();

  /** The receipt's own label, with its unit. */
  const label = ({ receipt: id, name, label, unit }: CheckedFigure) => {
    const receipt = receipts.get(id ?? "");
    const text = (receipt && name && wording.label(receipt, name)) || label || "";
    return unit ? `${text} (${receipt ? wording.text(receipt, unit) : unit})` : text;
  };

  const reason = (figure: CheckedFigure) => {
    const explain = reasons[figure.reason ?? "not_found"] ?? reasons.not_found;
    if (typeof explain === "string") return explain;
    return explain(wording.value(figure.value ?? ""), label(figure));
  };

  return { label, reason };
}
