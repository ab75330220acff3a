import { CircleHelp, TriangleAlert } from "lucide-react";
import { useContext } from "react";
import type { Check, CheckedFigure } from "../api/generated";
import { useWords } from "../language";
import { ShowCitation } from "../receipts/citations";
import { Scroller } from "../ui/Scroller";
import { useDescriptions } from "./descriptions";

/** What a message's marks mean. It also lists the unsupported figures that could get no mark. */
export function CheckNotes({ check: { figures, complete } }: { check: Check }) {
  const words = useWords().figures;
  const unsupported = figures.filter(({ verdict }) => verdict === "unsupported");
  return (
    <>
      {unsupported.length > 0 && <UnsupportedList figures={unsupported} />}
      {!complete && (
        <p className="notice warning check-notice" role="note">
          {words.incomplete}
        </p>
      )}
      {figures.some(({ verdict }) => verdict === "found") && <Footnote text={words.foundNote} />}
    </>
  );
}

export function Footnote({ text }: { text: string }) {
  return (
    <p className="check-footnote muted">
      <CircleHelp size={13} /> {text}
    </p>
  );
}

function UnsupportedList({ figures }: { figures: CheckedFigure[] }) {
  const words = useWords().figures;
  const show = useContext(ShowCitation);
  const { reason } = useDescriptions();
  const distinct = new Map(figures.map((figure) => [`${figure.text} ${reason(figure)}`, figure]));
  const title = words.doNotRely(distinct.size);
  return (
    <div className="notice danger check-notice" role="note">
      <strong>
        <TriangleAlert size={14} /> {title}
      </strong>
      <Scroller className="short-list" label={title}>
        <ul>
          {[...distinct].map(([key, figure]) => (
            <li key={key}>
              <bdi>{figure.text}</bdi>: {reason(figure)}{" "}
              {figure.label && (
                <button
                  type="button"
                  className="text-button"
                  onClick={(event) => show({ ...figure, from: event.currentTarget })}
                >
                  {words.showReceipt}
                </button>
              )}
            </li>
          ))}
        </ul>
      </Scroller>
    </div>
  );
}
