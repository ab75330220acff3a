import { type ReactNode, useEffect, useState } from "react";
import type { Unsaved } from "../api/generated";
import { useFormats, useWords } from "../language";
import { TechnicalDetails } from "../ui/ProblemNotice";

const MOST_NAMED = 5;
const MINUTE_MS = 60_000;
const TICK_MS = 10_000;

interface Props {
  unsaved: Unsaved;
  /** Set above a list that marks the files itself. */
  nameless?: boolean;
  children?: ReactNode;
}

/** Names the files that are not saved, with the cause, the time left, and what the user can do. */
export function UnsavedNotice({ unsaved, nameless, children }: Props) {
  const words = useWords().unsaved;
  const { code, count, paths, until } = unsaved;
  // A newer broker may have a cause that this page does not know.
  const known = new Map(Object.entries(words.causes)).get(code);
  const { cause, remedy } = known ?? { cause: unsaved.message, remedy: "" };
  const named = paths.slice(0, MOST_NAMED);
  const others = (count ?? 0) - named.length;
  const unnumbered = until ? words.changesTitle : words.lostChangesTitle;
  const title = count === null ? unnumbered : (until ? words.title : words.lostTitle)(count);
  return (
    <div className={`notice problem unsaved ${until ? "warning" : "danger"}`}>
      <p>
        <strong>{title}</strong> {cause}
      </p>
      {until ? (
        <p>
          <Deadline until={until} /> {words.download} {remedy}{" "}
          {paths.some((path) => path.startsWith("~/")) && words.inHome} {children}
        </p>
      ) : (
        <p>{words.lost}</p>
      )}
      {named.length > 0 && !nameless && (
        <ul>
          {named.map((path, position) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: long paths may be cut to the same text
            <li key={position}>
              <bdi>{path}</bdi>
            </li>
          ))}
          {others > 0 && <li>{words.others(others)}</li>}
        </ul>
      )}
      {known && <TechnicalDetails text={unsaved.message} />}
    </div>
  );
}

function Deadline({ until }: { until: string }) {
  const words = useWords().unsaved;
  const formats = useFormats();
  const [, redraw] = useState(0);
  useEffect(() => {
    const ticking = setInterval(() => redraw((ticks) => ticks + 1), TICK_MS);
    return () => clearInterval(ticking);
  }, []);
  const minutes = Math.floor((Date.parse(until) - Date.now()) / MINUTE_MS);
  // A screen reader should not interrupt its user every minute.
  return <span aria-live="off">{words.deadline(formats.moment(until), minutes)}</span>;
}
