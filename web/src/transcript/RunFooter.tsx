import { ChevronRight } from "lucide-react";
import { useState } from "react";
import type { Run } from "../conversation/runs";
import { useWords } from "../language";
import { CopyButton } from "../ui/CopyButton";
import { TraceView } from "./TraceView";

/** The footer of a finished run. The run's trace is fetched each time the details are opened. */
export function RunFooter({ run: { seq, parts, ending } }: { run: Run }) {
  const words = useWords();
  const [open, setOpen] = useState(false);
  const answer = parts.flatMap((part) => (part.kind === "text" ? [part.text] : [])).join("\n\n");
  return (
    <>
      <div className="run-actions">
        {ending === "finished" && answer && (
          <CopyButton text={answer} label={words.transcript.copyAnswer} />
        )}
        <button
          type="button"
          className="trace-toggle"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <ChevronRight size={14} /> {words.trace.title}
        </button>
      </div>
      {open && <TraceView seq={seq} />}
    </>
  );
}
