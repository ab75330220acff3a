import { useEffect, useId, useRef, useState } from "react";
import { useStore } from "zustand";
import type { ConversationSummary } from "../api/generated";
import { useServices } from "../app/context";
import { useFormats, useWords } from "../language";
import { Spinner } from "../ui/Loading";
import { Retry } from "../ui/Retry";
import { useAction } from "../ui/tasks";
import { ConversationRow, type Edit } from "./ConversationRow";
import { Deleting, Renaming } from "./Editing";
import { focusRow } from "./rowFocus";
import { SearchBox } from "./SearchBox";

interface Editing {
  edit: Edit;
  item: ConversationSummary;
  index: number;
}

export function ConversationList() {
  const words = useWords();
  const { directory } = useServices();
  const { items, text, answered, hasMore, failure } = useStore(directory.store);
  const list = useRef<HTMLElement>(null);
  const keysId = useId();
  // A row can move or go at any moment, which would close a dialog that it held.
  const [editing, setEditing] = useState<Editing | null>(null);

  // The control that had the focus may be gone after a deletion or after Show older.
  const [landing, land] = useState<{ row: number; from?: Element | null } | null>(null);
  useEffect(() => {
    const isAdrift = [document.body, landing?.from].includes(document.activeElement);
    if (landing && isAdrift) focusRow(list.current, landing.row);
  }, [landing]);

  const older = useAction(async () => {
    const from = document.activeElement;
    await (failure ? directory.read() : directory.showOlder());
    if (!directory.store.getState().failure)
      land({ row: answered === text ? items.length : 0, from });
  });
  const stopEditing = () => {
    setEditing(null);
    land({ row: editing?.index ?? 0 });
  };
  // The rows of another search must not pass for the answer to one that failed.
  const shown = failure && answered !== text ? [] : items;

  return (
    <nav ref={list} className="conversations" aria-label={words.sidebar.title}>
      <SearchBox onDown={() => focusRow(list.current, 0)} />
      <div className="conversation-rows">
        <Heading />
        <ul aria-busy={answered !== text && !failure} aria-describedby={keysId}>
          {shown.map((item, index) => (
            <ConversationRow
              key={item.id}
              item={item}
              index={index}
              onEdit={(edit) => setEditing({ edit, item, index })}
            />
          ))}
        </ul>
        {failure && <Retry problem={failure} retry={older.run} />}
        {hasMore && answered === text && !failure && (
          <button type="button" className="button" onClick={() => older.run()}>
            {older.busy && <Spinner />} {words.sidebar.more}
          </button>
        )}
      </div>
      <p id={keysId} className="list-keys muted">
        {words.sidebar.keys}
      </p>
      {editing?.edit === "rename" && <Renaming item={editing.item} onClose={stopEditing} />}
      {editing?.edit === "delete" && <Deleting item={editing.item} onClose={stopEditing} />}
    </nav>
  );
}

/** Names the list, and says how many rows a search found, or why there are none. */
function Heading() {
  const { sidebar: words, loading } = useWords();
  const formats = useFormats();
  const { items, text, answered, hasMore, failure } = useStore(useServices().directory.store);

  function status(): string | null {
    if (answered !== text) return failure ? null : loading;
    if (items.length === 0) return text ? words.nothingFound : words.empty;
    return text ? words.found(formats.count(items.length), hasMore) : null;
  }
  return (
    <header className="muted">
      <h2>{words.title}</h2>
      <p aria-live="polite">{status()}</p>
    </header>
  );
}
