import { EventType } from "@ag-ui/core";
import { createStore, type StoreApi } from "zustand";
import type { Broker } from "../api/broker";
import type { Entry, ServerFrame, Status, TranscriptPage } from "../api/generated";
import { Problem } from "../api/problems";
import { Socket } from "../api/socket";
import type { Session } from "../auth/session";
import type { Outbox } from "./outbox";
import type { Receipts } from "./receipts";
import { type Transcript, withEvent } from "./runs";
import type { View } from "./view";

const DRAW_EVERY_MS = 50;
const RUNS_AT_A_TIME = 20;
const NO_RUNS: Transcript = { ended: [], open: null };

export interface Progress {
  transcript: Transcript;
  /** Whether there are runs before the first one in `transcript`. */
  hasEarlier: boolean;
  /** Whether the last runs have been read, up to the moment that this tab connected. */
  replayed: boolean;
  connection: "connecting" | "open" | "lost";
  status: Status | null;
  /** Why the conversation cannot be shown. */
  failure: Problem | null;
}

/** Turns a conversation's last runs and its frames into what the page shows, and sends what is in the outbox. */
export class Feed {
  readonly store: StoreApi<Progress>;
  private socket: Socket | null = null;
  private session: Session | null = null;
  private transcript = NO_RUNS;
  /** A message from before the page was loaded. Its run may be among those that are not fetched. */
  private readonly leftOver: string | undefined;
  private drawing?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly broker: Broker,
    private readonly outbox: Outbox,
    private readonly view: View,
    private readonly receipts: Receipts,
    replayed: boolean,
  ) {
    this.leftOver = outbox.waiting?.id;
    this.store = createStore<Progress>(() => ({
      transcript: this.transcript,
      hasEarlier: false,
      replayed,
      connection: "connecting",
      status: null,
      failure: null,
    }));
  }

  /** Reads the conversation's last runs, and returns the `seq` from which to connect. */
  async loadLatest(id: string): Promise<number> {
    const page = await this.broker.transcript(id, RUNS_AT_A_TIME);
    const entries = entriesOf(page);
    // The panel's state can be older than these runs, if they were sent from a terminal.
    const stateSeq = page.state_seq ?? 0;
    if (stateSeq < (entries[0]?.seq ?? 0) && !this.view.hasSeen(stateSeq)) {
      for (const entry of entriesOf(await this.broker.transcript(id, 1, stateSeq + 1))) {
        this.view.follow(entry, this.outbox.waiting?.id);
      }
    }
    for (const entry of entries) this.record(entry);
    await this.receipts.fetchMissing();
    this.store.setState({ hasEarlier: !!page.next });
    return page.last_seq;
  }

  /** Fetches the runs before the first one, and returns a function that shows them. */
  async fetchEarlier(id: string): Promise<() => void> {
    const { ended, open } = this.transcript;
    const page = await this.broker.transcript(id, RUNS_AT_A_TIME, (ended[0] ?? open)?.seq);
    const entries = entriesOf(page);
    for (const entry of entries) this.noteReceipts(entry);
    await this.receipts.fetchMissing();
    const earlier = entries.reduce(withEvent, NO_RUNS).ended;
    return () => {
      this.transcript = { ...this.transcript, ended: [...earlier, ...this.transcript.ended] };
      this.store.setState({ transcript: this.transcript, hasEarlier: !!page.next });
    };
  }

  connect(id: string, after: number, session: Session): void {
    this.session = session;
    this.socket = new Socket(id, after, session, {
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
    if (frame.type === "event" && isCheck(frame)) void this.receipts.fetchMissing();
    if (frame.type === "status") this.report(frame);
    if (frame.type === "error")
      this.refused(new Problem(frame.code, frame.message), frame.id ?? null);
  }

  private record(entry: Entry): void {
    const { event } = entry;
    const { replayed } = this.store.getState();
    this.transcript = withEvent(this.transcript, entry);
    this.noteReceipts(entry);
    this.view.follow(entry, this.outbox.waiting?.id);

    if (event.type === EventType.RUN_STARTED) {
      // Together, or the message would vanish for a moment between the outbox and the transcript.
      if (replayed) this.draw();
      this.outbox.acknowledge(event.runId);
    } else if (replayed) {
      this.drawing ??= setTimeout(() => this.draw(), DRAW_EVERY_MS);
    }
  }

  private noteReceipts({ event }: Entry): void {
    if (event.type !== EventType.CUSTOM) return;
    if (event.name === "receipt") this.receipts.add(event.value);
    if (event.name === "check") this.receipts.need(event.value);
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
    else if (problem.code === "duplicate" && id === this.leftOver) this.outbox.acknowledge(id);
    else if (problem.code === "duplicate" || problem.code === "not_running") return;
    else if (id === null || id === this.outbox.waiting?.id) this.outbox.takeBack(problem);
  }

  private draw(): void {
    clearTimeout(this.drawing);
    this.drawing = undefined;
    this.store.setState({ transcript: this.transcript });
  }
}

/** Lists a page's events, oldest first. */
function entriesOf({ items }: TranscriptPage): Entry[] {
  return items.toReversed().flatMap((run) => run.events);
}

function isCheck({ event }: Entry): boolean {
  return event.type === EventType.CUSTOM && event.name === "check";
}
