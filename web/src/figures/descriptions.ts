import type { CheckedFigure } from "../api/generated";
import { useReceipts } from "../app/context";
import { useWords } from "../language";
import { useWording } from "../receipts/wording";
import { type Label, withUnit } from "./labels";

/** Says, in the user's language, what a figure cites and why it is unsupported. */
export function useDescriptions() {
  const { reasons } = useWords().figures;
  const receipts = useReceipts();
  const wording = useWording();

  /** The receipt's own label and unit. */
  const labelParts = ({ receipt: id, name, label, unit }: CheckedFigure): Label => {
    const receipt = receipts.get(id ?? "");
    const text = (receipt && name && wording.label(receipt, name)) || label || "";
    return { text, unit: (unit && receipt ? wording.text(receipt, unit) : unit) ?? "" };
  };
  const label = (figure: CheckedFigure) => withUnit(labelParts(figure));

  const reason = (figure: CheckedFigure) => {
    const explain = reasons[figure.reason ?? "not_found"] ?? reasons.not_found;
    if (typeof explain === "string") return explain;
    return explain(wording.value(figure.value ?? ""), label(figure));
  };

  return { label, labelParts, reason };
}
