import "./transcript.css";
import { ArrowDown } from "lucide-react";
import { useState } from "react";
import { useStore } from "zustand";
import { useConversation, useProgress } from "../app/context";
import { messagesOf, type Run } from "../conversation/runs";
import { useWords } from "../language";
import { explain } from "../language/explain";
import { IconButton } from "../ui/IconButton";
import { Scroller } from "../ui/Scroller";
import { Question, RunView } from "./RunView";
import { useFollowing } from "./useFollowing";

const RUNS_AT_A_TIME = 20;

export function Transcript() {
  const words = useWords().transcript;
  const { ended, open } = useProgress((progress) => progress.transcript);
  const waiting = useStore(useConversation().outbox.store, (unsent) => unsent.unacknowledged);
  const [first, setFirst] = useState(Math.max(0, ended.length - RUNS_AT_A_TIME));
  const { scroller, content, following, follow, keepPlace } = useFollowing(waiting?.id);
  const runs = [...ended.slice(first), ...(open ? [open] : [])];

  const showEarlier = () => keepPlace(() => setFirst(Math.max(0, first - RUNS_AT_A_TIME)));

  return (
    <div className="transcript">
      <Scroller ref={scroller} className="transcript-scroller" label={words.title}>
        <div ref={content} className="transcript-runs">
          {first > 0 && (
            <button type="button" className="button earlier" onClick={showEarlier}>
              {words.earlier}
            </button>
          )}
          {runs.map((run) => (
            <RunView key={run.id} run={run} />
          ))}
          {waiting && <Question text={waiting.text} note={words.sending} />}
        </div>
      </Scroller>
      {!following && (
        <IconButton
          className="button latest"
          icon={ArrowDown}
          label={words.latest}
          onClick={follow}
        />
      )}
      <Announcement run={runs.at(-1)} />
    </div>
  );
}

/** A screen reader hears when a run starts and ends, rather than each word as it comes. */
function Announcement({ run }: { run: Run | undefined }) {
  const words = useWords();
  const flawed = run?.ending === "finished" && hasUnsupportedFigure(run);
  const ending = flawed ? "unsupported" : (run?.ending ?? "working");
  return (
    <p className="visually-hidden" role="status">
      {run && (typeof ending === "string" ? words.announce[ending] : explain(ending, words))}
    </p>
  );
}

function hasUnsupportedFigure({ parts }: Run): boolean {
  return messagesOf(parts).some(
    ({ check, withdrawn }) =>
      !withdrawn && check?.figures.some(({ verdict }) => verdict === "unsupported"),
  );
}
