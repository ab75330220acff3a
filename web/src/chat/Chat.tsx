import "./chat.css";
import { useStore } from "zustand";
import type { Problem } from "../api/problems";
import { useConversation, useProgress, useServices } from "../app/context";
import { SkipLink } from "../app/SkipLink";
import { useWords } from "../language";
import { explain } from "../language/explain";
import { Transcript } from "../transcript/Transcript";
import { catchFocus } from "../ui/focus";
import { Loading } from "../ui/Loading";
import { RetryButton } from "../ui/RetryButton";
import { Composer } from "./Composer";
import { DropZone } from "./DropZone";
import { Notices } from "./Notices";
import { UploadList } from "./UploadList";
import { Welcome } from "./Welcome";

export function Chat() {
  const failure = useProgress((progress) => progress.failure);
  if (failure) return <Failed failure={failure} />;
  return (
    <DropZone>
      <Body />
      <div className="chat-foot">
        <Notices />
        <UploadList />
        <Composer />
      </div>
    </DropZone>
  );
}

function Body() {
  const replayed = useProgress((progress) => progress.replayed);
  const begun = useProgress(({ transcript }) => !!transcript.open || transcript.ended.length > 0);
  const sending = useStore(useConversation().outbox.store, (unsent) => !!unsent.unacknowledged);
  if (!replayed) return <Loading />;
  if (!begun && !sending) return <Welcome />;
  return (
    <>
      <SkipLink to="box" />
      <Transcript />
      <SkipLink to="header" />
    </>
  );
}

/** Says why the conversation cannot be shown. What the user had written is kept. */
function Failed({ failure }: { failure: Problem }) {
  const words = useWords();
  const { navigation, allWork } = useServices();
  const conversation = useConversation();
  const { unacknowledged, draft } = useStore(conversation.outbox.store);
  const unsent = [unacknowledged?.text, draft].filter(Boolean).join("\n\n");

  const startNew = () => {
    allWork.discard(conversation.store.getState().id ?? "");
    navigation.startNew();
    const { outbox } = navigation.store.getState().conversation;
    if (unsent) outbox.write([unsent, outbox.store.getState().draft].filter(Boolean).join("\n\n"));
  };

  return (
    <div ref={catchFocus} className="centred" role="alert" tabIndex={-1}>
      <h2>{words.chat.cannotOpen}</h2>
      <p className="muted">{explain(failure, words)}</p>
      {unsent && <p className="muted">{words.chat.unsentKept}</p>}
      {failure.code === "not_found" ? (
        <button type="button" className="button primary" onClick={startNew}>
          {words.chat.startNew}
        </button>
      ) : (
        <RetryButton problem={failure} retry={conversation.load} />
      )}
    </div>
  );
}
