import { CircleStop, RotateCw } from "lucide-react";
import { memo, useState } from "react";
import { canAskAgain } from "../api/problems";
import { useConversation, useMustWait, useProgress, useReceipts } from "../app/context";
import { focusComposer } from "../chat/Composer";
import type { Part, Run } from "../conversation/runs";
import { phaseOf } from "../conversation/sandbox";
import { useFormats, useWords } from "../language";
import { FactCard } from "../memory/FactCard";
import { type Citation, cardsOf, ShowCitation } from "../receipts/citations";
import { Receipts } from "../receipts/Receipts";
import { Boundary } from "../ui/Boundary";
import { Spinner } from "../ui/Loading";
import { ProblemNotice } from "../ui/ProblemNotice";
import { AttachmentView } from "./AttachmentView";
import { CallView } from "./CallView";
import { Message } from "./Message";
import { RunFooter } from "./RunFooter";

const isCommand = (question: string) => question.startsWith("!");

export const RunView = memo(function RunView({ run }: { run: Run }) {
  const formats = useFormats();
  const note = run.startedAt ? formats.moment(run.startedAt) : "";
  const [followed, follow] = useState<Citation | null>(null);
  const cards = cardsOf(run.parts, useReceipts());
  const views = run.parts.map((part, position) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: parts are only appended, and a sandbox may repeat an id
    <PartView key={position} part={part} running={!run.ending} byAgent={!isCommand(run.question)} />
  ));
  // The cards go just above the answer. Below it, they would push it out of view as it streams.
  const answerStart = run.parts.findLastIndex(({ kind }) => kind !== "text") + 1;
  if (cards.length > 0) {
    views.splice(answerStart, 0, <Receipts key="receipts" cards={cards} followed={followed} />);
  }
  return (
    <article className="run" aria-busy={!run.ending}>
      <Question text={run.question} note={note} />
      <ShowCitation value={follow}>{views}</ShowCitation>
      <Ending run={run} />
      {run.ending && <RunFooter run={run} />}
    </article>
  );
});

export function Question({ text, note }: { text: string; note: string }) {
  return (
    <div className="question">
      <p className={isCommand(text) ? "command" : undefined}>{text}</p>
      <small className="muted">{note}</small>
    </div>
  );
}

interface PartProps {
  part: Part;
  running: boolean;
  /** Whether the agent answers the run, and the user did not just type a command. */
  byAgent: boolean;
}

const PartView = memo(function PartView({ part, running, byAgent }: PartProps) {
  const words = useWords().transcript;
  return (
    <Boundary fallback={() => <p className="notice warning">{words.unreadable}</p>}>
      {part.kind === "text" && <Message message={part} running={running} />}
      {part.kind === "call" && <CallView call={part} {...{ running, byAgent }} />}
      {part.kind === "attachment" && <AttachmentView attachment={part} />}
      {part.kind === "fact" && <FactCard proposal={part} running={running} />}
    </Boundary>
  );
});

function Ending({ run }: { run: Run }) {
  const { ending } = run;
  const words = useWords().transcript;
  if (ending === null) return <Working />;
  if (typeof ending !== "string") {
    return (
      <>
        <ProblemNotice problem={ending} quiet />
        {canAskAgain(ending) && <AskAgain run={run} />}
      </>
    );
  }
  if (ending === "finished") return null;
  return (
    <p className="run-note muted">
      <CircleStop size={16} /> {words.stopped}
    </p>
  );
}

/** Sends a run's question again, for as long as it is the last one. */
function AskAgain({ run }: { run: Run }) {
  const words = useWords();
  const conversation = useConversation();
  const isLast = useProgress(({ transcript }) => transcript.ended.at(-1) === run);
  const mustWait = useMustWait();
  const ask = () => {
    conversation.send(run.question);
    focusComposer();
  };
  if (!isLast || mustWait) return null;
  return (
    <button type="button" className="button ask-again" onClick={ask}>
      <RotateCw size={14} /> {words.retry}
    </button>
  );
}

function Working() {
  const words = useWords().transcript;
  const phase = useProgress(({ status }) => status && phaseOf(status));
  const waiting = phase === "starting" ? words.waitingForSandbox : words.working;
  return (
    <p className="run-note muted">
      <Spinner /> {phase === "waking" ? words.restoring : waiting}
    </p>
  );
}
