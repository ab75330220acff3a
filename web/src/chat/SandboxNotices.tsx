import { Moon } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Status } from "../api/generated";
import { useConversationId, useProgress } from "../app/context";
import { phaseOf } from "../conversation/sandbox";
import { useFormats, useWords } from "../language";
import { TechnicalDetails } from "../ui/ProblemNotice";
import { Files } from "./Files";
import { UnsavedNotice } from "./UnsavedNotice";

/** Says what has become of the sandbox and its files, and which files are not saved. */
export function SandboxNotices() {
  const words = useWords().files;
  const id = useConversationId();
  const status = useProgress((progress) => progress.status);
  const lost = useProgress(({ connection }) => connection === "lost");
  // The dialog is kept here, since deleting a file in it can remove the notice that opened it.
  const [filesShown, showFiles] = useState(false);
  if (!id || !status) return null;

  const filesButton = (
    <button type="button" className="text-button" onClick={() => showFiles(true)}>
      {words.open}
    </button>
  );
  return (
    <>
      {status.unsaved && <UnsavedNotice unsaved={status.unsaved}>{filesButton}</UnsavedNotice>}
      {!lost && <PhaseNotice status={status}>{filesButton}</PhaseNotice>}
      {filesShown && <Files id={id} onClose={() => showFiles(false)} />}
    </>
  );
}

function PhaseNotice({ status, children }: { status: Status; children: ReactNode }) {
  const all = useWords();
  const words = all.sandbox;
  const formats = useFormats();
  const { detail, files_kept_until } = status;
  const kept = files_kept_until && all.files.keptUntil(formats.moment(files_kept_until));
  const phase = phaseOf(status);

  switch (phase) {
    case "asleep":
      return (
        kept && (
          <p className="sleep-note muted">
            <Moon size={14} />
            <span>
              {kept} {words.carryOn}
            </span>
          </p>
        )
      );
    case "closed":
      return <p className="notice">{words.wasClosed}</p>;
    case "filesExpired":
      return <p className="notice">{words.wereExpired}</p>;
    case "notRestored":
      return (
        <div className="notice danger problem">
          <p>
            <strong>{words.notRestored}.</strong> {kept} {words.restoreAgain} {children}
          </p>
          <TechnicalDetails text={detail} />
        </div>
      );
    case "failed":
      return (
        <p className="notice danger">
          <strong>{words.failed}: </strong>
          <span lang="en">{detail}</span> {kept ? words.startsWithFiles : words.startsAnew}
        </p>
      );
    case "waking":
      return detail && <p className="notice">{all.transcript.restoring}</p>;
    default:
      return (
        detail && (
          <p className="notice">
            <strong>{words[phase]}: </strong>
            <span lang="en">{detail}</span>
          </p>
        )
      );
  }
}
