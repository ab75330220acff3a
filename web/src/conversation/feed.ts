import { EventType } from "@ag-ui/core";
import { createStore, type StoreApi } from "zustand";
import type { EventFrame, ServerFrame, Status, StoredReceipt } from "../api/generated";
import { Problem } from "../api/problems";
import { Socket } from "../api/socket";
import type { Session } from "../auth/session";
import type { Outbox } from "./outbox";
import { type Transcript, withEvent } from "./runs";
import type { View } from "./view";

const DRAW_EVERY_MS = 50;

export interface Progress {
  transcript: Transcript;
  /** Whether the events from before this tab connected have all been read. */
  replayed: boolean;
  connection: "connecting" | "open" | "lost";
  status: Status | null;
  /** Why the conversation cannot be shown. */
  failure: Problem | null;
}

/** Whether the conversation has a sandbox. */
export function isLive(status: Status | null): boolean {
  return status?.sandbox === "starting" || status?.sandbox === "ready";
}

/** Turns a conversation's frames into what the page shows, and sends what is in the outbox. */
export class Feed {
  readonly store: StoreApi<Progress>;
  /** Every receipt so far, by id. An event that refers to one always comes after it. */
  readonly receipts = new Map<string, StoredReceipt>();
  private socket: Socket | null = null;
  private session: Session | null = null;
  private transcript: Transcript = { ended: [], open: null };
  private drawing?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly outbox: Outbox,
    private readonly view: View,
    replayed: boolean,
  ) {
    this.store = createStore<Progress>(() => ({
      transcript: this.transcript,
      replayed,
      connection: "connecting",
      status: null,
      failure: null,
    }));
  }

  connect(id: string, session: Session): void {
    this.session = session;
    this.socket = new Socket(id, session, {
      frame: (frame) => this.receive(frame),
      lost: (cause) => {
        if (cause === "not_found") return this.fail(new Problem(cause));
        if (cause === "too_large") this.outbox.takeBack(new Problem("message_too_long"));
        this.store.setState({ connection: "lost" });
      },
    });
  }

  /** Sends the outbox, but only after the replay, which acknowledges a message that did arrive. */
  async flush(): Promise<void> {
    // The socket passes a new token on at once, and so ahead of the message.
    if (this.outbox.waiting) await this.session?.freshen();
    if (this.store.getState().connection !== "open") return;
    for (const frame of this.outbox.frames) this.socket?.send(frame);
  }

  fail(failure: Problem): void {
    this.store.setState({ failure });
  }

  dispose(): void {
    this.socket?.dispose();
    clearTimeout(this.drawing);
  }

  private receive(frame: ServerFrame): void {
    if (frame.type === "event") this.record(frame);
    if (frame.type === "status") this.report(frame);
    if (frame.type === "error")
      this.refused(new Problem(frame.code, frame.message), frame.id ?? null);
  }

  private record(entry: EventFrame): void {
    const { event } = entry;
    const { replayed } = this.store.getState();
    this.transcript = withEvent(this.transcript, entry);
    if (event.type === EventType.CUSTOM && event.name === "receipt") {
      this.receipts.set(event.value.id, event.value);
    }
    this.view.follow(entry, this.outbox.waiting?.id);

    if (event.type === EventType.RUN_STARTED) {
      // Together, or the message would vanish for a moment between the outbox and the transcript.
      if (replayed) this.draw();
      this.outbox.acknowledge(event.runId);
    } else if (replayed) {
      this.drawing ??= setTimeout(() => this.draw(), DRAW_EVERY_MS);
    }
  }

  /** Handles a status frame. A connection's first one marks the end of its replay. */
  private report(status: Status): void {
    const caughtUp = this.store.getState().connection !== "open";
    this.draw();
    this.store.setState({ status, replayed: true, connection: "open" });
    if (caughtUp) void this.flush();
  }

  private refused(problem: Problem, id: string | null): void {
    if (problem.code === "unavailable") this.socket?.drop();
    else if (problem.code === "duplicate" || problem.code === "not_running") return;
    else if (id === null || id === this.outbox.waiting?.id) this.outbox.takeBack(problem);
  }

  private draw(): void {
    clearTimeout(this.drawing);
    this.drawing = undefined;
    this.store.setState({ transcript: this.transcript });
  }
}
