import { CircleAlert, CircleCheck, X } from "lucide-react";
import { useStore } from "zustand";
import { useConversation } from "../app/context";
import type { Upload } from "../conversation/uploads";
import { useFormats, useWords } from "../language";
import { explain } from "../language/explain";
import { Confirm } from "../ui/Dialog";
import { IconButton } from "../ui/IconButton";
import { Spinner } from "../ui/Loading";

const ICONS = {
  sending: <Spinner />,
  sent: <CircleCheck size={16} />,
  asking: <CircleAlert size={16} />,
  failed: <CircleAlert size={16} />,
};

export function UploadList() {
  const all = useStore(useConversation().uploads.store);
  const inQuestion = all.find((upload) => upload.file)?.file;
  return (
    <>
      <ul className="uploads" aria-label={useWords().uploads.title} aria-live="polite">
        {all.map((upload) => (
          <Row key={upload.name} upload={upload} />
        ))}
      </ul>
      {inQuestion && <ReplaceQuestion key={inQuestion.name} file={inQuestion} />}
    </>
  );
}

function ReplaceQuestion({ file }: { file: File }) {
  const words = useWords().uploads;
  const { uploads } = useConversation();
  return (
    <Confirm
      title={words.replaceTitle}
      verb={words.replace}
      destructive
      action={async () => uploads.decide(file, true)}
      onClose={() => uploads.decide(file, false)}
    >
      <p>{words.replaceNote(file.name)}</p>
    </Confirm>
  );
}

function Row({ upload }: { upload: Upload }) {
  const words = useWords();
  const formats = useFormats();
  const { uploads } = useConversation();
  const { name, size, outcome } = upload;
  const state = typeof outcome === "string" ? outcome : "failed";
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
      </div>
      {state !== "sending" && (
        <IconButton
          icon={X}
          label={words.dismiss}
          onClick={() => uploads.dismiss((each) => each === upload)}
        />
      )}
    </li>
  );
}
