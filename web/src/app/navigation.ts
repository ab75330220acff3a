import { createStore, type StoreApi } from "zustand";
import { usePreferences } from "../browser/preferences";
import { Conversation, type ConversationServices } from "../conversation/conversation";
import { TabState } from "../conversation/tabState";
import {
  conversationAddress,
  conversationIn,
  type PanelLink,
  panelAddress,
  panelLinkIn,
} from "./addresses";

export type Side = "chat" | "panel";

interface Place {
  conversation: Conversation;
  link: PanelLink | null;
  /** The one in front, on a screen too narrow for both. */
  side: Side;
}

/** Keeps the address and the open conversation in step. */
export class Navigation {
  readonly store: StoreApi<Place>;
  private stopWatchingId = () => {};

  constructor(private readonly services: ConversationServices) {
    this.store = createStore(() => this.arrive());
    addEventListener("popstate", this.reload);
  }

  go(address: string): void {
    if (address !== location.pathname + location.hash) history.pushState(null, "", address);
    this.reload();
  }

  startNew(): void {
    new TabState("new").write("view", null);
    this.go("/");
  }

  /** Opens a link beside this conversation if its agent has that panel, or else in a new one. */
  open(link: PanelLink): void {
    const { agent } = this.store.getState().conversation.store.getState();
    if (agent?.panel === link.panel) this.store.setState({ link: { ...link }, side: "panel" });
    else this.go(panelAddress(link));
  }

  show(side: Side): void {
    this.store.setState({ side });
  }

  readonly reload = (): void => {
    this.leave();
    this.store.setState(this.arrive());
  };

  dispose(): void {
    removeEventListener("popstate", this.reload);
    this.leave();
  }

  private arrive(): Place {
    const { agents } = this.services;
    const id = conversationIn(location.pathname);
    const wanted = panelLinkIn(location.href);
    const chosen = agents.filter(({ name }) => name === usePreferences.getState().agent);
    const candidates = [...chosen, ...agents];
    const able = wanted && candidates.find(({ panel }) => panel === wanted.panel);
    const agent = id ? null : (able ?? candidates[0] ?? null);
    const conversation = new Conversation(this.services, { id, agent });
    if (wanted) conversation.view.reset();
    this.stopWatchingId = conversation.store.subscribe((now, before) => {
      if (now.id && !before.id) history.replaceState(null, "", conversationAddress(now.id));
    });
    return { conversation, link: wanted, side: able ? "panel" : "chat" };
  }

  private leave(): void {
    this.stopWatchingId();
    this.store.getState().conversation.dispose();
  }
}
