import { File } from "lucide-react";
import { useCallback, useEffect } from "react";
import type { WorkspaceFile } from "../api/generated";
import { useActiveRun, useServices } from "../app/context";
import { useFormats, useWords } from "../language";
import { Dialog } from "../ui/Dialog";
import { DownloadButton } from "../ui/DownloadButton";
import { Loading } from "../ui/Loading";
import { ProblemNotice } from "../ui/ProblemNotice";
import { useLoaded } from "../ui/tasks";

const MOST_SHOWN = 500;

export function Files({ id, onClose }: { id: string; onClose: () => void }) {
  const words = useWords().files;
  const { broker } = useServices();
  const { value, problem, reload } = useLoaded(useCallback(() => broker.files(id), [broker, id]));
  const running = useActiveRun() !== null;
  // A run that ends while the list is open may have written more.
  useEffect(() => (running ? () => void reload() : undefined), [running, reload]);

  const newest = value?.toSorted((a, b) => Date.parse(b.modified_at) - Date.parse(a.modified_at));
  return (
    <Dialog title={words.title} className="files" onClose={onClose}>
      <p className="notice warning">{words.temporary}</p>
      {problem && <ProblemNotice problem={problem} />}
      {!problem && !newest && <Loading />}
      {newest?.length === 0 && <p className="centred muted">{words.empty}</p>}
      <ul>
        {newest?.slice(0, MOST_SHOWN).map((file) => (
          <Row key={file.path} id={id} file={file} />
        ))}
      </ul>
      {newest && newest.length > MOST_SHOWN && (
        <p className="muted">{words.newestOf(MOST_SHOWN, newest.length)}</p>
      )}
    </Dialog>
  );
}

function Row({ id, file }: { id: string; file: WorkspaceFile }) {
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
        </small>
      </div>
      <DownloadButton name={name} fetch={() => broker.readFile(id, file.path)} />
    </li>
  );
}
