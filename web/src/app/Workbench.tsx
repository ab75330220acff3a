import "./workbench.css";
import { useEffect, useState } from "react";
import { useStore } from "zustand";
import { prefer, usePreferences } from "../browser/preferences";
import { Chat } from "../chat/Chat";
import { Header } from "../chat/Header";
import { useWords } from "../language";
import { useFreshMemory } from "../memory/useFreshMemory";
import { Sidebar } from "../sidebar/Sidebar";
import { Modal } from "../ui/Dialog";
import { useMedia } from "../ui/media";
import { ConversationContext, useAgent, useProgress, useServices } from "./context";
import { PanelHost } from "./PanelHost";
import { Sides } from "./Sides";
import { SkipLink } from "./SkipLink";
import { isKnownAddress, UnknownAddress } from "./UnknownAddress";

export function Workbench() {
  const words = useWords();
  const { directory, navigation } = useServices();
  const conversation = useStore(navigation.store, (place) => place.conversation);
  const roomy = useMedia("(min-width: 1200px)");
  const docked = usePreferences(({ sidebar }) => sidebar) && roomy;
  const [drawer, setDrawer] = useState(false);
  const [unread, setUnread] = useState(0);
  useEffect(() => navigation.store.subscribe(() => setDrawer(false)), [navigation]);
  useEffect(() => {
    const shown = new AbortController();
    directory.follow(shown.signal);
    return () => shown.abort();
  }, [directory]);
  useFreshMemory();

  const toggleList = () => (roomy ? prefer({ sidebar: !docked }) : setDrawer(true));

  return (
    <ConversationContext value={conversation}>
      <div className="workbench">
        <SkipLink to="box" />
        <SkipLink to="header" />
        <SkipLink to="panel" />
        {docked && <Sidebar />}
        {drawer && !roomy && (
          <Modal className="drawer" label={words.sidebar.title} onClose={() => setDrawer(false)}>
            <Sidebar onClose={() => setDrawer(false)} />
          </Modal>
        )}
        <main key={conversation.key}>
          <Header listShown={docked || drawer} toggleList={toggleList} unread={unread} />
          {isKnownAddress() ? <ChatAndPanel {...{ unread, setUnread }} /> : <UnknownAddress />}
        </main>
      </div>
    </ConversationContext>
  );
}

function ChatAndPanel({ unread, setUnread }: { unread: number; setUnread: (n: number) => void }) {
  const words = useWords();
  const agent = useAgent();
  const failed = useProgress(({ failure }) => failure !== null);
  const name = failed ? null : agent?.panel;
  return (
    <Sides
      chat={<Chat />}
      panel={
        agent && name && <PanelHost key={agent.name} agent={agent.name} {...{ name, setUnread }} />
      }
      unread={unread}
      panelName={words.panel.name(name ?? "")}
    />
  );
}
