import { EventType } from "@ag-ui/core";
import { createStore, type StoreApi } from "zustand";
import type { ClientFrame, Entry, Message } from "../api/generated";
import { MAX_MESSAGE_CHARS } from "../api/limits";
import { Problem } from "../api/problems";
import type { State } from "../panels/contract";
import type { TabState } from "./tabState";

interface Unsent {
  draft: string;
  unacknowledged: Message | null;
  /** The run that the user asked to stop, until it has ended. */
  stopping: string | null;
  /** Why the last message went back to the draft. */
  refusal: Problem | null;
}

/** Holds a message from the first keystroke until the broker has stored it, and a stop likewise. */
export class Outbox {
  readonly store: StoreApi<Unsent>;
  /** Whether the waiting message may have reached the broker. */
  private mayHaveArrived: boolean;

  constructor(tabState: TabState, created: boolean) {
    this.mayHaveArrived = created;
    const refusal = tabState.read("refusal");
    this.store = createStore<Unsent>(() => ({
      draft: tabState.read("draft") ?? "",
      unacknowledged: tabState.read("unacknowledged"),
      stopping: tabState.read("stopping"),
      refusal: refusal ? new Problem(refusal) : null,
    }));
    this.store.subscribe((now, before) => {
      for (const key of ["draft", "unacknowledged", "stopping"] as const) {
        if (now[key] !== before[key]) tabState.write(key, now[key] || null);
      }
      if (now.refusal !== before.refusal) tabState.write("refusal", now.refusal?.code ?? null);
    });
  }

  get waiting(): Message | null {
    return this.store.getState().unacknowledged;
  }

  get isEmpty(): boolean {
    return !this.waiting && !this.store.getState().stopping;
  }

  /** Returns the frames to send now. The broker refuses any that it already has, harmlessly. */
  framesToSend(): ClientFrame[] {
    const { unacknowledged, stopping } = this.store.getState();
    const cancel: ClientFrame | null = stopping ? { type: "cancel", id: stopping } : null;
    this.mayHaveArrived = true;
    return [unacknowledged, cancel].filter((frame) => frame !== null);
  }

  write(draft: string): void {
    this.store.setState({ draft, refusal: null });
  }

  post(text: string, state: State | null): void {
    const unacknowledged: Message = { type: "message", id: randomId(), text, state };
    this.mayHaveArrived = false;
    this.store.setState({ unacknowledged, stopping: null, refusal: null });
    if ([...text].length > MAX_MESSAGE_CHARS) this.takeBack(new Problem("message_too_long"));
  }

  /** Asks to stop a run. A message that has not left yet goes back to the draft, and never runs. */
  stop(run: string): void {
    if (run === this.waiting?.id && !this.mayHaveArrived) this.takeBack(null);
    else this.store.setState({ stopping: run });
  }

  /** Drops what an event shows to be done. */
  follow({ event }: Entry): void {
    if (event.type === EventType.RUN_STARTED) this.acknowledge(event.runId);
    if (event.type === EventType.RUN_FINISHED) this.stopped(event.runId);
  }

  /** Handles the broker's refusal of the frame with that id. */
  refused(problem: Problem, id: string | null): void {
    if (problem.code === "duplicate") this.acknowledge(id);
    else if (problem.code === "not_running") this.stopped(id);
    else if (id === null || id === this.waiting?.id) this.takeBack(problem);
  }

  /** Returns the waiting message to the draft, before anything typed since. */
  takeBack(refusal: Problem | null): void {
    const { unacknowledged, draft } = this.store.getState();
    if (!unacknowledged) return;
    const joined = draft ? `${unacknowledged.text}\n\n${draft}` : unacknowledged.text;
    this.store.setState({ draft: joined, unacknowledged: null, stopping: null, refusal });
  }

  private acknowledge(run: string | null): void {
    if (this.waiting?.id === run) this.store.setState({ unacknowledged: null });
  }

  private stopped(run: string | null): void {
    if (run && run === this.store.getState().stopping) this.store.setState({ stopping: null });
  }
}

/** `crypto.randomUUID` is missing from a page that is served without TLS. */
export function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
