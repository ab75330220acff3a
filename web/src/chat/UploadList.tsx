import { CircleAlert, CircleCheck, RotateCw, X } from "lucide-react";
import { useStore } from "zustand";
import { useConversation } from "../app/context";
import { canRetry, type Upload } from "../conversation/uploads";
import { useFormats, useWords } from "../language";
import { explain } from "../language/explain";
import { Confirm } from "../ui/Dialog";
import { IconButton } from "../ui/IconButton";
import { Spinner } from "../ui/Loading";
import { chooseFiles, focusComposer } from "./Composer";

const ICONS = {
  sending: <Spinner />,
  sent: <CircleCheck size={16} />,
  asking: <CircleAlert size={16} />,
  failed: <CircleAlert size={16} />,
};

export function UploadList() {
  const all = useStore(useConversation().uploads.store);
  const inQuestion = all.find(({ outcome }) => outcome === "asking");
  return (
    <>
      <ul className="uploads" aria-label={useWords().uploads.title} aria-live="polite">
        {all.map((upload) => (
          <Row key={upload.key} upload={upload} />
        ))}
      </ul>
      {inQuestion && <ReplaceQuestion key={inQuestion.key} upload={inQuestion} />}
    </>
  );
}

function ReplaceQuestion({ upload }: { upload: Upload }) {
  const words = useWords().uploads;
  const { uploads } = useConversation();
  return (
    <Confirm
      title={words.replaceTitle}
      verb={words.replace}
      destructive
      action={async () => uploads.decide(upload, true)}
      onClose={() => uploads.decide(upload, false)}
    >
      <p>{words.replaceNote(upload.name)}</p>
    </Confirm>
  );
}

function Row({ upload }: { upload: Upload }) {
  const words = useWords();
  const formats = useFormats();
  const { uploads } = useConversation();
  const { key, name, size, outcome, bytesSent, file, replace } = upload;
  const state = typeof outcome === "string" ? outcome : "failed";
  const sending = state === "sending";

  // Both remove the row, and with it the button that has the focus.
  const retry = () => {
    if (file) uploads.add(file, replace);
    // A page cannot read a file again after a reload, unless the user chooses it.
    else chooseFiles();
    focusComposer();
  };
  const dismiss = () => {
    uploads.dismiss((each) => each.key === key);
    focusComposer();
  };

  return (
    <li data-state={state}>
      {ICONS[state]}
      <div>
        <p>
          <strong>{name}</strong> {size > 0 && <span className="muted">{formats.size(size)}</span>}
        </p>
        <small>
          {typeof outcome === "string" ? words.uploads[outcome] : explain(outcome, words)}
        </small>
        {sending && <progress aria-label={name} max={size || 1} value={bytesSent} />}
      </div>
      {canRetry(upload) && (
        <IconButton icon={RotateCw} label={words.uploads.retry(name)} onClick={retry} />
      )}
      <IconButton
        icon={X}
        label={sending ? words.uploads.cancel(name) : words.dismiss}
        onClick={sending ? () => uploads.cancel(upload) : dismiss}
      />
    </li>
  );
}
