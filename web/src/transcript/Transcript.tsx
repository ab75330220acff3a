import "./transcript.css";
import { ArrowDown } from "lucide-react";
import { useStore } from "zustand";
import { useConversation, useConversationId, useProgress } from "../app/context";
import { messagesOf, type Run } from "../conversation/runs";
import { useWords } from "../language";
import { explain } from "../language/explain";
import { IconButton } from "../ui/IconButton";
import { Spinner } from "../ui/Loading";
import { ProblemNotice } from "../ui/ProblemNotice";
import { Scroller } from "../ui/Scroller";
import { useAction } from "../ui/tasks";
import { Question, RunView } from "./RunView";
import { useFollowing } from "./useFollowing";

export function Transcript() {
  const words = useWords().transcript;
  const { ended, open } = useProgress((progress) => progress.transcript);
  const waiting = useStore(useConversation().outbox.store, (unsent) => unsent.unacknowledged);
  const hasEarlier = useProgress((progress) => progress.hasEarlier);
  const { scroller, content, following, follow, keepPlace } = useFollowing(waiting?.id);
  const runs = open ? [...ended, open] : ended;

  const showAbove = (show: () => void) => {
    keepPlace(show);
    // With the first run, the button that had the focus goes.
    if (document.activeElement === document.body) scroller.current?.focus();
  };

  return (
    <div className="transcript">
      <Scroller ref={scroller} className="transcript-scroller" label={words.title}>
        <div ref={content} className="transcript-runs">
          {hasEarlier && <Earlier showAbove={showAbove} />}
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
          onClick={() => {
            follow();
            scroller.current?.focus();
          }}
        />
      )}
      <Announcement run={runs.at(-1)} />
    </div>
  );
}

function Earlier({ showAbove }: { showAbove: (show: () => void) => void }) {
  const words = useWords().transcript;
  const { feed } = useConversation();
  const id = useConversationId() ?? "";
  const { run, busy, problem } = useAction(async () => showAbove(await feed.fetchEarlier(id)));
  return (
    <>
      <button type="button" className="button earlier" aria-disabled={busy} onClick={run}>
        {busy && <Spinner />} {words.earlier}
      </button>
      {problem && <ProblemNotice problem={problem} />}
    </>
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
