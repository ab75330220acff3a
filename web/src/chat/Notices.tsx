import { useStore } from "zustand";
import type { Status } from "../api/generated";
import { useAgent, useConversation, useProgress } from "../app/context";
import { useWords } from "../language";
import { ProblemNotice } from "../ui/ProblemNotice";

const TONES = { starting: "", ready: "", closed: "", failed: "danger" };

/** Shows problems with the connection, the sandbox or the model, above the message box. */
export function Notices() {
  const words = useWords().chat;
  const lost = useProgress(({ connection }) => connection === "lost");
  const status = useProgress((progress) => progress.status);
  const replayed = useProgress((progress) => progress.replayed);
  const refusal = useStore(useConversation().outbox.store, (unsent) => unsent.refusal);
  const agent = useAgent();
  return (
    <div className="notices" aria-live="polite">
      {lost && <p className="notice warning">{words.connectionLost}</p>}
      {!lost && status && <SandboxNotice {...status} />}
      {replayed && !agent && <p className="notice warning">{words.noAgent}</p>}
      <UnloadedFeedback />
      {refusal && <ProblemNotice problem={refusal} />}
    </div>
  );
}

function SandboxNotice({ sandbox, detail }: Status) {
  const words = useWords().sandbox;
  const gone = sandbox === "closed" || sandbox === "failed";
  if (!gone && !detail) return null;
  return (
    <p className={`notice ${TONES[sandbox]}`}>
      {sandbox !== "closed" && <strong>{words[sandbox]}: </strong>}
      {words.reason(detail)} {gone && words.gone}
    </p>
  );
}

/** Without this, a conversation that is shared would look as if it were not. */
function UnloadedFeedback() {
  const words = useWords();
  const { ratings } = useConversation();
  if (!useStore(ratings.store, ({ failed }) => failed)) return null;
  return (
    <p className="notice warning">
      {words.feedback.notLoaded}{" "}
      <button type="button" className="text-button" onClick={ratings.load}>
        {words.retry}
      </button>
    </p>
  );
}
