import { useState } from "react";
import type { ConversationSummary } from "../api/generated";
import { MAX_TITLE_CHARS } from "../api/limits";
import { useConversationId, useServices } from "../app/context";
import { useWords } from "../language";
import { Confirm } from "../ui/Dialog";

interface Props {
  item: ConversationSummary;
  onClose: () => void;
}

export function Renaming({ item, onClose }: Props) {
  const words = useWords().sidebar;
  const { directory } = useServices();
  const [title, setTitle] = useState(item.title ?? "");
  const rename = () => directory.rename(item.id, title.replace(/\s+/g, " ").trim());
  return (
    <Confirm title={words.renameTitle} verb={words.save} action={rename} onClose={onClose}>
      <input
        className="field"
        aria-label={words.titleField}
        data-first-focus
        required
        pattern=".*\S.*"
        maxLength={MAX_TITLE_CHARS}
        value={title}
        onFocus={(event) => event.target.select()}
        onChange={(event) => setTitle(event.target.value)}
      />
    </Confirm>
  );
}

export function Deleting({ item, onClose }: Props) {
  const words = useWords().sidebar;
  const { allWork, directory, memory, navigation } = useServices();
  const current = useConversationId() === item.id;
  const remove = async () => {
    await directory.delete(item.id);
    // Deleting a conversation also deletes its pending facts.
    memory.refresh();
    if (current) navigation.startNew();
    allWork.discard(item.id);
  };
  return (
    <Confirm
      title={words.deleteTitle}
      verb={words.delete}
      destructive
      action={remove}
      onClose={onClose}
    >
      <p>{words.deleteWarning(item.title ?? words.untitled)}</p>
    </Confirm>
  );
}
