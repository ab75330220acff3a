import { ChevronRight, Undo2 } from "lucide-react";
import type { Text } from "../conversation/runs";
import { CheckNotes, Footnote } from "../figures/CheckNotes";
import { useWords } from "../language";
import { Markdown } from "./Markdown";

/** One of the agent's messages. A withdrawn one is folded away under the reason. */
export function Message({ message, running }: { message: Text; running: boolean }) {
  const words = useWords().figures;
  const { text, complete, check, withdrawn } = message;
  const content = (
    <div className="message">
      <Markdown text={text} growing={running && !complete} figures={check?.figures} />
      {check && <CheckNotes check={check} />}
      {isUnchecked(message) && !running && <Footnote text={words.unchecked} />}
    </div>
  );
  if (!withdrawn) return content;
  return (
    <details className="withdrawn">
      <summary>
        <Undo2 size={14} />
        {new Map(Object.entries(words.withdrawnFor)).get(withdrawn) ?? words.withdrawn}
        <ChevronRight size={14} />
      </summary>
      {content}
    </details>
  );
}

/** Whether it may have figures, and has no check. Transcripts from before receipts have none. */
export function isUnchecked({ text, check }: Text): boolean {
  return !check && /\p{N}/u.test(text);
}
