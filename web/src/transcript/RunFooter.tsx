import { ChevronRight } from "lucide-react";
import { useState } from "react";
import { messagesOf, type Run } from "../conversation/runs";
import { FeedbackView, RatingButtons } from "../feedback/FeedbackView";
import { useFeedback } from "../feedback/useFeedback";
import { useWords } from "../language";
import { CopyButton } from "../ui/CopyButton";
import { TraceView } from "./TraceView";
import { useCopiedAnswer } from "./useCopiedAnswer";

/** The footer of a finished run. The run's trace is fetched each time the details are opened. */
export function RunFooter({ run }: { run: Run }) {
  const { seq, parts } = run;
  const words = useWords();
  const [open, setOpen] = useState(false);
  const feedback = useFeedback(run);
  const copiedAnswer = useCopiedAnswer(run);
  const answered = messagesOf(parts).some(({ text, withdrawn }) => text && !withdrawn);
  return (
    <>
      <div className="run-actions">
        {answered && <CopyButton text={copiedAnswer} label={words.transcript.copyAnswer} />}
        <RatingButtons feedback={feedback} />
        <button
          type="button"
          className="trace-toggle"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <ChevronRight size={14} /> {words.trace.title}
        </button>
      </div>
      <FeedbackView feedback={feedback} />
      {open && <TraceView seq={seq} />}
    </>
  );
}
