import { createStore, type StoreApi } from "zustand";
import type { ClientFrame, Message } from "../api/generated";
import { MAX_MESSAGE_CHARS } from "../api/limits";
import { Problem } from "../api/problems";
import type { State } from "../panels/contract";
import type { TabState } from "./tabState";

interface Unsent {
  draft: string;
  unacknowledged: Message | null;
  /** The run that the user asked to stop. */
  stopping: string | null;
  refusal: Problem | null;
}

/** Holds a message from the first keystroke until the broker has stored it. */
export class Outbox {
  readonly store: StoreApi<Unsent>;

  constructor(tabState: TabState) {
    this.store = createStore<Unsent>(() => ({
      draft: tabState.read("draft") ?? "",
      unacknowledged: tabState.read("unacknowledged"),
      stopping: null,
      refusal: null,
    }));
    this.store.subscribe((now, before) => {
      for (const key of ["draft", "unacknowledged"] as const) {
        if (now[key] !== before[key]) tabState.write(key, now[key] || null);
      }
    });
  }

  get waiting(): Message | null {
    return this.store.getState().unacknowledged;
  }

  /** The frames to send on each new connection. The broker ignores any that it already has. */
  get frames(): ClientFrame[] {
    const { unacknowledged, stopping } = this.store.getState();
    const cancel: ClientFrame | null = stopping ? { type: "cancel", id: stopping } : null;
    return [unacknowledged, cancel].filter((frame) => frame !== null);
  }

  write(draft: string): void {
    this.store.setState({ draft, refusal: null });
  }

  post(text: string, state: State | null): void {
    const unacknowledged: Message = { type: "message", id: randomId(), text, state };
    this.store.setState({ unacknowledged, stopping: null, refusal: null });
    if ([...text].length > MAX_MESSAGE_CHARS) this.takeBack(new Problem("message_too_long"));
  }

  stop(run: string): void {
    this.store.setState({ stopping: run });
  }

  acknowledge(run: string): void {
    if (this.waiting?.id === run) this.store.setState({ unacknowledged: null });
  }

  /** Returns the waiting message to the draft, before anything typed since. */
  takeBack(refusal: Problem | null): void {
    const { unacknowledged, draft } = this.store.getState();
    if (!unacknowledged) return;
    const joined = draft ? `${unacknowledged.text}\n\n${draft}` : unacknowledged.text;
    this.store.setState({ draft: joined, unacknowledged: null, refusal });
  }
}

/** `crypto.randomUUID` is missing from a page that is served without TLS. */
function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
