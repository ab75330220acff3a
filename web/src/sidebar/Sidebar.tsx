import "./sidebar.css";
import { CircleUserRound, LogOut, SquarePen, X } from "lucide-react";
import { useServices } from "../app/context";
import { forgetEverything } from "../conversation/tabState";
import { useWords } from "../language";
import { MemoryButton } from "../memory/MemoryButton";
import { Brand } from "../ui/Brand";
import { IconButton } from "../ui/IconButton";
import { Preferences } from "../ui/Preferences";
import { ConversationList } from "./ConversationList";

export function Sidebar({ onClose }: { onClose?: () => void }) {
  const words = useWords();
  const { navigation, session, user } = useServices();
  const signOut = () => {
    forgetEverything();
    history.replaceState(null, "", "/");
    void session.signOut();
  };
  return (
    <aside className="sidebar">
      <header>
        <Brand />
        {onClose && <IconButton icon={X} label={words.close} onClick={onClose} />}
      </header>
      <button type="button" className="button" onClick={() => navigation.startNew()}>
        <SquarePen size={16} /> {words.sidebar.new}
      </button>
      <ConversationList />
      <footer>
        <MemoryButton />
        <Preferences />
        <div className="account">
          <CircleUserRound size={18} />
          <span className="clipped" title={user.name}>
            {user.name}
          </span>
          <IconButton icon={LogOut} label={words.sidebar.signOut} onClick={signOut} />
        </div>
      </footer>
    </aside>
  );
}
