import { FolderOpen, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { useStore } from "zustand";
import type { ConversationSummary } from "../api/generated";
import { conversationAddress } from "../app/addresses";
import { useConversationId, useServices } from "../app/context";
import { isSending } from "../conversation/uploads";
import { useFormats, useWords } from "../language";
import { agentName } from "../language/agentName";
import { IconButton } from "../ui/IconButton";
import { InnerLink } from "../ui/InnerLink";
import { ProblemNotice } from "../ui/ProblemNotice";
import { Deleting, Renaming } from "./Editing";

export function ConversationList() {
  const words = useWords();
  const { directory } = useServices();
  const { items, next, loading, failure } = useStore(directory.store);
  return (
    <nav className="conversations" aria-label={words.sidebar.title}>
      <h2>{words.sidebar.title}</h2>
      {items.length === 0 && !failure && (
        <p className="muted">{loading ? words.loading : words.sidebar.empty}</p>
      )}
      <ul>
        {items.map((item) => (
          <Item key={item.id} item={item} />
        ))}
      </ul>
      {failure && <ProblemNotice problem={failure} />}
      {(next || failure) && (
        <button type="button" className="button" onClick={() => directory.loadMore()}>
          {failure ? words.retry : words.sidebar.more}
        </button>
      )}
    </nav>
  );
}

function Item({ item }: { item: ConversationSummary }) {
  const words = useWords().sidebar;
  const formats = useFormats();
  const { navigation, agents } = useServices();
  const current = useConversationId() === item.id;
  const [editing, setEditing] = useState<"rename" | "delete" | null>(null);
  const title = item.title ?? words.untitled;
  const address = conversationAddress(item.id);
  const done = () => setEditing(null);

  return (
    <li>
      <InnerLink
        href={address}
        title={title}
        aria-current={current ? "page" : undefined}
        follow={() => (current ? navigation.show("chat") : navigation.go(address))}
      >
        <span className="clipped">{title}</span>
        <small className="clipped muted">
          <SavedFilesMark until={item.files_kept_until} />
          {formats.moment(item.created_at)}
          {agents.length > 1 && ` · ${agentName(item.agent)}`}
        </small>
        {!current && <FilesNote item={item} />}
      </InnerLink>
      <div className="item-actions">
        <IconButton icon={Pencil} label={words.rename} onClick={() => setEditing("rename")} />
        <IconButton icon={Trash2} label={words.delete} onClick={() => setEditing("delete")} />
      </div>
      {editing === "rename" && <Renaming item={item} onClose={done} />}
      {editing === "delete" && <Deleting item={item} onClose={done} />}
    </li>
  );
}

/** Shows which conversations have saved files, for a user who needs to make room. */
function SavedFilesMark({ until }: { until?: string | null }) {
  const words = useWords().files;
  const formats = useFormats();
  if (!until) return null;
  const label = words.keptUntil(formats.moment(until));
  return (
    <span className="saved-files" role="img" aria-label={label} title={label}>
      <FolderOpen size={12} />
    </span>
  );
}

/** Says that a conversation which is not on the screen has an upload or files to attend to. */
function FilesNote({ item }: { item: ConversationSummary }) {
  const words = useWords();
  const uploads = useStore(useServices().allUploads.store, (all) => all[item.id]) ?? [];
  if (uploads.some(isSending)) return <small className="muted">{words.uploads.sending}</small>;
  if (item.unsaved?.until) return <small className="files-note">{words.sandbox.unsaved}</small>;
  const unfinished = uploads.some(({ outcome }) => outcome !== "sent");
  return unfinished && <small className="files-note">{words.uploads.unfinished}</small>;
}
