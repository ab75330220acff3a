import { Search, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { MAX_SEARCH_CHARS } from "../api/limits";
import { useServices } from "../app/context";
import { useWords } from "../language";
import { IconButton } from "../ui/IconButton";

const TYPING_PAUSE_MS = 200;

/** Searches as the user types. The down arrow calls `onDown`, to go on to the results. */
export function SearchBox({ onDown }: { onDown: () => void }) {
  const words = useWords().sidebar;
  const { directory } = useServices();
  const box = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState(directory.store.getState().text);
  useEffect(() => {
    const timer = setTimeout(() => directory.search(typed.trim()), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [directory, typed]);

  const clear = () => {
    setTyped("");
    directory.search("");
    box.current?.focus();
  };
  const press = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter") directory.search(typed.trim());
    else if (event.key === "ArrowDown") onDown();
    else if (event.key === "Escape" && typed) clear();
    else return;
    event.preventDefault();
  };

  return (
    <search className="conversation-search">
      <Search size={16} />
      <input
        ref={box}
        type="search"
        className="field"
        aria-label={words.search}
        placeholder={words.search}
        maxLength={MAX_SEARCH_CHARS}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
        onKeyDown={press}
      />
      {typed && <IconButton icon={X} label={words.clearSearch} tabIndex={-1} onClick={clear} />}
    </search>
  );
}
