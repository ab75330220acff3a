import { File, Trash2 } from "lucide-react";
import { useCallback, useEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { useStore } from "zustand";
import type { WorkspaceFile } from "../api/generated";
import { useActiveRun, useConversation, useProgress, useServices } from "../app/context";
import { useFormats, useWords } from "../language";
import { Confirm, Dialog } from "../ui/Dialog";
import { DownloadButton } from "../ui/DownloadButton";
import { IconButton } from "../ui/IconButton";
import { Loading } from "../ui/Loading";
import { Retry } from "../ui/Retry";
import { useLoaded } from "../ui/tasks";
import { UnsavedNotice } from "./UnsavedNotice";

const MOST_SHOWN = 500;
const LOOK_AGAIN_MS = 5000;

export function Files({ id, onClose }: { id: string; onClose: () => void }) {
  const words = useWords().files;
  const formats = useFormats();
  const keptUntil = useProgress(({ status }) => status?.files_kept_until);
  const unsaved = useProgress(({ status }) => status?.unsaved);
  const { value, problem, reload } = useFiles(id);
  const [doomed, setDoomed] = useState<string | null>(null);
  const note = useRef<HTMLParagraphElement>(null);

  const isUnsaved = ({ path }: WorkspaceFile) => !!unsaved?.until && unsaved.paths.includes(path);
  const sorted = value?.toSorted(
    (a, b) =>
      Number(isUnsaved(b)) - Number(isUnsaved(a)) ||
      Date.parse(b.modified_at) - Date.parse(a.modified_at),
  );
  const deleted = () => {
    flushSync(() => setDoomed(null));
    // The button that opened the question goes with its row, so the focus cannot stay there.
    note.current?.focus();
    void reload();
  };

  return (
    <Dialog title={words.title} className="files" onClose={onClose}>
      <p ref={note} className="muted" tabIndex={-1}>
        {keptUntil && words.keptUntil(formats.moment(keptUntil))} {words.howKept}
      </p>
      {unsaved?.until && <UnsavedNotice unsaved={unsaved} nameless />}
      {problem && <Retry problem={problem} retry={reload} />}
      {!problem && !sorted && <Loading />}
      {sorted?.length === 0 && <p className="centred muted">{words.empty}</p>}
      <ul className="file-list" aria-label={words.title}>
        {sorted?.slice(0, MOST_SHOWN).map((file) => (
          <Row
            key={file.path}
            id={id}
            file={file}
            unsaved={isUnsaved(file)}
            onDelete={() => setDoomed(file.path)}
          />
        ))}
      </ul>
      {sorted && sorted.length > MOST_SHOWN && (
        <p className="muted">{words.newestOf(MOST_SHOWN, sorted.length)}</p>
      )}
      {doomed !== null && (
        <Deleting id={id} path={doomed} onDeleted={deleted} onClose={() => setDoomed(null)} />
      )}
    </Dialog>
  );
}

/** Lists the files, and again after each thing that may have changed them. */
function useFiles(id: string) {
  const { broker } = useServices();
  const running = useActiveRun() !== null;
  const status = useProgress((progress) => progress.status);
  const uploaded = useStore(
    useConversation().uploads.store,
    (all) => all.filter(({ outcome }) => outcome === "sent").length,
  );
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new function makes it load again
  const list = useCallback(() => broker.files(id), [broker, id, running, status, uploaded]);
  const files = useLoaded(list);
  // No event tells of a change by a program that is still running, or from another tab or device.
  const { value, reload } = files;
  useEffect(() => {
    if (!value) return;
    // A long list costs more of the user's rate, so it is read less often.
    const timer = setTimeout(reload, LOOK_AGAIN_MS * Math.max(1, value.length / MOST_SHOWN));
    return () => clearTimeout(timer);
  }, [value, reload]);
  return files;
}

interface RowProps {
  id: string;
  file: WorkspaceFile;
  unsaved: boolean;
  onDelete: () => void;
}

function Row({ id, file, unsaved, onDelete }: RowProps) {
  const words = useWords().files;
  const formats = useFormats();
  const { broker } = useServices();
  const name = file.path.slice(file.path.lastIndexOf("/") + 1);
  return (
    <li>
      <File size={16} className="muted" />
      <div>
        <p>{file.path}</p>
        <small className="muted">
          {formats.size(file.size)} · {formats.moment(file.modified_at)}
          {unsaved && <strong> · {words.notSaved}</strong>}
        </small>
      </div>
      <DownloadButton name={name} fetch={() => broker.readFile(id, file.path)} />
      <IconButton icon={Trash2} label={words.deleteNamed(file.path)} onClick={onDelete} />
    </li>
  );
}

interface DeletingProps {
  id: string;
  path: string;
  onDeleted: () => void;
  onClose: () => void;
}

function Deleting({ id, path, onDeleted, onClose }: DeletingProps) {
  const words = useWords().files;
  const { broker } = useServices();
  const { uploads } = useConversation();
  const remove = async () => {
    await broker.deleteFile(id, path);
    uploads.dismiss(({ name, outcome }) => name === path && outcome === "sent");
    onDeleted();
  };
  return (
    <Confirm
      title={words.deleteTitle}
      verb={words.delete}
      destructive
      action={remove}
      onClose={onClose}
    >
      <p>{words.deleteWarning(path)}</p>
    </Confirm>
  );
}
