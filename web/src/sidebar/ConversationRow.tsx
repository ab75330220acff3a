import { FolderOpen, Pencil, Trash2 } from "lucide-react";
import type { ConversationSummary } from "../api/generated";
import { conversationAddress } from "../app/addresses";
import { useConversationId, useServices } from "../app/context";
import { WorkNote } from "../chat/WorkNote";
import { useFormats, useWords } from "../language";
import { agentName } from "../language/agentName";
import { IconButton } from "../ui/IconButton";
import { InnerLink } from "../ui/InnerLink";
import { moveByKey } from "./rowFocus";

export type Edit = "rename" | "delete";

interface Props {
  item: ConversationSummary;
  index: number;
  onEdit: (edit: Edit) => void;
}

export function ConversationRow({ item, index, onEdit }: Props) {
  const { sidebar: words, sandbox } = useWords();
  const formats = useFormats();
  const { navigation, agents } = useServices();
  const current = useConversationId() === item.id;
  const title = item.title ?? words.untitled;
  const address = conversationAddress(item.id);
  // Tab stops once in each other row. The right arrow leads to its buttons.
  const tabIndex = current ? 0 : -1;

  return (
    <li onKeyDown={(event) => moveByKey(event, index)}>
      <InnerLink
        href={address}
        title={title}
        aria-current={current ? "page" : undefined}
        follow={() => (current ? navigation.show("chat") : navigation.go(address))}
      >
        <span className="clipped">{title}</span>
        <small className="clipped muted">
          <SavedFilesMark until={item.files_kept_until} />
          {formats.moment(item.updated_at)}
          {agents.length > 1 && ` · ${agentName(item.agent)}`}
        </small>
        {!current && <WorkNote id={item.id} />}
        {!current && item.unsaved?.until && <small className="files-note">{sandbox.unsaved}</small>}
      </InnerLink>
      <div className="item-actions">
        <IconButton
          icon={Pencil}
          label={words.rename}
          tabIndex={tabIndex}
          onClick={() => onEdit("rename")}
        />
        <IconButton
          icon={Trash2}
          label={words.delete}
          tabIndex={tabIndex}
          onClick={() => onEdit("delete")}
        />
      </div>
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
