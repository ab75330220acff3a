import "./figures.css";
import { BadgeCheck, TriangleAlert } from "lucide-react";
import { createContext, useContext } from "react";
import type { CheckedFigure } from "../api/generated";
import { useWords } from "../language";
import { ShowCitation } from "../receipts/citations";
import { useDescriptions } from "./descriptions";

/** The figures of the message that is being drawn. */
export const Figures = createContext<CheckedFigure[]>([]);

/** A figure with its verdict. It shows the text that was checked, whatever its source was. */
export function Mark({ value: index }: { value?: unknown }) {
  const figure = useContext(Figures)[Number(index)];
  if (!figure) return null;
  if (figure.verdict === "verified") return <Verified figure={figure} />;
  return figure.verdict === "found" ? <Found figure={figure} /> : <Unsupported figure={figure} />;
}

/** It is a button with an icon. Markdown can make neither, so no answer can imitate it. */
function Verified({ figure }: { figure: CheckedFigure }) {
  const words = useWords().figures;
  const show = useContext(ShowCitation);
  const label = useDescriptions().label(figure);
  return (
    <button
      type="button"
      className="mark verified"
      aria-label={words.verifiedAs(figure.text, label)}
      title={words.showReceipt}
      onClick={() => show({ ...figure })}
    >
      <BadgeCheck size={13} />
      <bdi>{figure.text}</bdi> <small>{label}</small>
    </button>
  );
}

function Found({ figure }: { figure: CheckedFigure }) {
  const words = useWords().figures;
  return (
    <span className="mark found" title={words.foundMeans}>
      <bdi>{figure.text}</bdi>
      <span className="visually-hidden"> ({words.found})</span>
    </span>
  );
}

/** The verdict is real text, so that it is copied with a selection. */
function Unsupported({ figure }: { figure: CheckedFigure }) {
  const words = useWords().figures;
  return (
    <span className="mark unsupported" title={useDescriptions().reason(figure)}>
      <TriangleAlert size={13} />
      <bdi>{figure.text}</bdi> <small>({words.unsupported})</small>
    </span>
  );
}
