import { useStore } from "zustand";
import { useAgent, useConversation, useProgress, useServices } from "../app/context";
import { useWords } from "../language";
import { ProblemNotice } from "../ui/ProblemNotice";
import { focusComposer } from "./Composer";
import { SandboxNotices } from "./SandboxNotices";
import { WorkNotices } from "./WorkNote";

/** Shows problems with the connection, the sandbox or the model, above the message box. */
export function Notices() {
  const words = useWords().chat;
  const lost = useProgress(({ connection }) => connection === "lost");
  const replayed = useProgress((progress) => progress.replayed);
  const refusal = useStore(useConversation().outbox.store, (unsent) => unsent.refusal);
  const agent = useAgent();
  return (
    <div className="notices" aria-live="polite">
      <RefusedLink />
      <WorkNotices />
      {lost && <p className="notice warning">{words.connectionLost}</p>}
      <SandboxNotices />
      {replayed && !agent && <p className="notice warning">{words.noAgent}</p>}
      <UnloadedFeedback />
      <UnloadedReceipts />
      {refusal && <ProblemNotice problem={refusal} />}
    </div>
  );
}

function RefusedLink() {
  const words = useWords();
  const { session, user } = useServices();
  const fault = useStore(session.refusedLink);
  const dismiss = () => {
    session.refusedLink.setState(null, true);
    focusComposer();
  };
  if (!fault) return null;
  return (
    <p className="notice warning">
      {words.entrance.refusedLink[fault]} {words.entrance.stillSignedIn(user.name)}{" "}
      <button type="button" className="text-button" onClick={dismiss}>
        {words.dismiss}
      </button>
    </p>
  );
}

/** Without this, a conversation that is shared would look as if it were not. */
function UnloadedFeedback() {
  const words = useWords().feedback;
  const { ratings } = useConversation();
  const failed = useStore(ratings.store, (known) => known.failed);
  return failed && <Unloaded text={words.notLoaded} retry={ratings.load} />;
}

/** Without this, an answer would look as if its figures came with no warning. */
function UnloadedReceipts() {
  const words = useWords().chat;
  const { receipts } = useConversation();
  const failed = useStore(receipts.store, (fetching) => fetching.failed);
  return failed && <Unloaded text={words.receiptsNotLoaded} retry={receipts.fetchMissing} />;
}

function Unloaded({ text, retry }: { text: string; retry: () => void }) {
  const press = () => {
    retry();
    focusComposer();
  };
  return (
    <p className="notice warning">
      {text}{" "}
      <button type="button" className="text-button" onClick={press}>
        {useWords().retry}
      </button>
    </p>
  );
}
