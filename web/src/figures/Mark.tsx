import "./figures.css";
import { BadgeCheck, TriangleAlert } from "lucide-react";
import { type ComponentProps, createContext, type ReactNode, useContext } from "react";
import type { CheckedFigure } from "../api/generated";
import { useWords } from "../language";
import { ShowCitation } from "../receipts/citations";
import { useDescriptions } from "./descriptions";

/** The figures of the message that is being drawn. */
export const Figures = createContext<CheckedFigure[]>([]);

interface Props {
  figure: CheckedFigure;
  children?: ReactNode;
}

/** What `withoutRepeats` says of a verified figure's label. */
interface Shortening {
  /** The part that a table's headings do not say. */
  "data-label"?: string;
  /** Set if it stands for the answer's own words, so that a selection must include it. */
  "data-quoted"?: string;
}

/** A figure with its verdict. */
export function Mark({ value: index, children, ...rest }: ComponentProps<"data"> & Shortening) {
  const figure = useContext(Figures)[Number(index)];
  if (!figure) return null;
  if (figure.verdict === "verified") return <Verified {...rest} figure={figure} />;
  if (figure.verdict === "found") return <Found>{children}</Found>;
  return <Unsupported figure={figure}>{children}</Unsupported>;
}

/**
 * A button, which Markdown cannot make and so cannot imitate. It shows the text that the broker
 * verified, even if this page reads the source differently. It is not a `<button>`, because that
 * cannot run over the end of a line, and would leave a bracket before it alone there.
 */
function Verified({ figure, "data-label": shortened, "data-quoted": quoted }: Props & Shortening) {
  const words = useWords().figures;
  const show = useContext(ShowCitation);
  const label = useDescriptions().label(figure);
  return (
    // biome-ignore lint/a11y/useSemanticElements: see above
    <span
      role="button"
      tabIndex={0}
      className="mark verified"
      aria-label={words.verifiedAs(figure.text, label)}
      title={words.showReceipt}
      onClick={(event) => show({ ...figure, from: event.currentTarget })}
      onKeyDown={(event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        show({ ...figure, from: event.currentTarget });
      }}
    >
      <BadgeCheck size={13} />
      <bdi>{figure.text}</bdi> <small data-quoted={quoted}>{shortened ?? label}</small>
    </span>
  );
}

function Found({ children }: Pick<Props, "children">) {
  const words = useWords().figures;
  return (
    <span className="mark found" title={words.foundMeans}>
      <bdi>{children}</bdi>
      <span className="visually-hidden"> ({words.found})</span>
    </span>
  );
}

/** The verdict is real text, so that it is copied with a selection. */
function Unsupported({ figure, children }: Props) {
  const words = useWords().figures;
  return (
    <span className="mark unsupported" title={useDescriptions().reason(figure)}>
      <TriangleAlert size={13} />
      <bdi>{children}</bdi> <small>({words.unsupported})</small>
    </span>
  );
}
