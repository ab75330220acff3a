import { createStore, type StoreApi } from "zustand";
import { usePreferences } from "../browser/preferences";
import { Conversation, type ConversationServices } from "../conversation/conversation";
import type { Step } from "../conversation/view";
import {
  conversationAddress,
  conversationIn,
  type PanelLink,
  panelAddress,
  panelLinkIn,
} from "./addresses";

export type Side = "chat" | "panel";

/** A screen that shows one side at a time. */
export const NARROW = "(max-width: 859px)";

interface Place {
  conversation: Conversation;
  link: PanelLink | null;
  /** The one in front, on a screen too narrow for both. */
  side: Side;
}

/** What an entry of the browser's history holds beside its address. */
interface HistoryEntry {
  /** The step of the panel's state that it shows. */
  step?: string;
  /** The step of the entry before it, if that is one of the same conversation. */
  previous?: string;
  side?: Side;
  /** Whether the user left its chat by a link to the panel, so that Back must lead to the chat. */
  leftByLink?: boolean;
  /** Whether it was made for a link whose step is still to come. */
  awaitsStep?: boolean;
}

const presentEntry = (): HistoryEntry => history.state ?? {};

/** Keeps the browser's history in step with the open conversation and its panel's state. */
export class Navigation {
  readonly store: StoreApi<Place>;
  private stopWatching: (() => void)[] = [];
  /** Whether the browser is on its way back to a step that an undo has already shown. */
  private undoing = false;
  /** Whether the view is turning to a step that it already had, which needs no new entry. */
  private revisiting = false;

  constructor(private readonly services: ConversationServices) {
    this.store = createStore(() => this.arrive());
    this.stamp();
    addEventListener("popstate", this.traverse);
  }

  private get conversation(): Conversation {
    return this.store.getState().conversation;
  }

  go(address: string): void {
    if (address !== location.pathname + location.hash) history.pushState(null, "", address);
    this.reload();
  }

  startNew(): void {
    // Even at the same address, so that Back leads to what the panel showed.
    history.pushState(null, "", "/");
    this.reopen(true);
  }

  /** Opens a link beside this conversation if its agent has that panel, or else in a new one. */
  open(link: PanelLink): void {
    if (this.conversation.store.getState().agent?.panel === link.panel) {
      if (matchMedia(NARROW).matches && this.store.getState().side === "chat") {
        this.stamp({ leftByLink: true });
        history.pushState({ awaitsStep: true }, "", location.pathname);
      }
      this.store.setState({ link: { ...link } });
      this.show("panel");
    } else {
      this.go(panelAddress(link));
    }
  }

  show(side: Side): void {
    this.store.setState({ side });
    this.stamp({ leftByLink: false });
  }

  /** Takes back the last change of the panel's state, so that the browser's Forward redoes it. */
  readonly undo = (): void => {
    const step = this.conversation.view.earlier;
    if (!step) return;
    this.revisit(step);
    if (this.undoing) return;
    // After a visit to another conversation, the entry before this one is not that step's.
    this.undoing = presentEntry().previous === step;
    if (this.undoing) history.back();
    else this.stamp();
  };

  readonly reload = (): void => this.reopen(false);

  dispose(): void {
    removeEventListener("popstate", this.traverse);
    this.leave();
  }

  /** Follows Back, Forward, or an address that differs only in its fragment. */
  private readonly traverse = (): void => {
    const { view, store } = this.conversation;
    const { id } = store.getState();
    const shown = view.step.getState().id;
    const entry: HistoryEntry = this.undoing ? { step: shown } : presentEntry();
    const { step, side, leftByLink } = entry;
    this.undoing = false;
    // An entry from before the conversation's first message has no id in its address.
    const known = this.revisit(step);
    if (!known && (!id || id !== conversationIn(location.pathname))) {
      this.reload();
      return;
    }
    // On a narrow screen, a change behind the chat would look as if Back had done nothing.
    if (known && step !== shown && !leftByLink) this.store.setState({ side: "panel" });
    else if (known && side) this.store.setState({ side });
    this.stamp();
  };

  private revisit(step: string | undefined): boolean {
    this.revisiting = true;
    const known = this.conversation.view.goTo(step);
    this.revisiting = false;
    return known;
  }

  private reopen(afresh: boolean): void {
    this.leave();
    this.store.setState(this.arrive(afresh));
    this.stamp();
  }

  private arrive(afresh = false): Place {
    const { agents } = this.services;
    const id = conversationIn(location.pathname);
    const wanted = panelLinkIn(location.href);
    const chosen = agents.filter(({ name }) => name === usePreferences.getState().agent);
    const candidates = [...chosen, ...agents];
    const able = wanted && candidates.find(({ panel }) => panel === wanted.panel);
    const agent = id ? null : (able ?? candidates[0] ?? null);
    const conversation = new Conversation(this.services, { id, agent });

    const { view } = conversation;
    const entry = presentEntry();
    const known = view.goTo(entry.step);
    // A link is opened once. After that its entry has a step, with the user's changes.
    const link = known && !view.blank ? null : wanted;
    if (afresh || (link && !known)) view.restart();
    this.stopWatching = [
      conversation.store.subscribe((now, before) => now.id && !before.id && this.stamp()),
      view.step.subscribe((now, before) => this.record(now, before)),
    ];
    return { conversation, link, side: entry.side ?? (able ? "panel" : "chat") };
  }

  /** Gives a new step its entry in the browser's history. */
  private record(now: Step, before: Step): void {
    if (now.id === before.id || this.revisiting) return;
    // What happened while the tab was away is no act of the user's, and must not cut off Forward.
    const replayed = this.conversation.feed.store.getState().replayed;
    const previous = replayed ? before.id : presentEntry().previous;
    // The address loses a link's fragment, which no longer says what the panel shows.
    if (replayed && !presentEntry().awaitsStep) history.pushState(null, "", location.pathname);
    this.stamp({ previous, awaitsStep: false });
  }

  /** Writes the present place into the present entry. */
  private stamp(more: HistoryEntry = {}): void {
    const { conversation, side } = this.store.getState();
    const { id } = conversation.store.getState();
    const entry = { ...presentEntry(), ...more, step: conversation.view.step.getState().id, side };
    history.replaceState(entry, "", id ? conversationAddress(id) : undefined);
  }

  private leave(): void {
    for (const stop of this.stopWatching) stop();
    this.conversation.dispose();
  }
}
