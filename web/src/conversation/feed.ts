import { EventType } from "@ag-ui/core";
import { createStore, type StoreApi } from "zustand";
import type { Broker } from "../api/broker";
import type { Entry, Status, TranscriptPage } from "../api/generated";
import { Problem } from "../api/problems";
import type { Session } from "../auth/session";
import { Line } from "./line";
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

/** Turns a conversation's last runs and its frames into what the page shows. */
export class Feed {
  readonly store: StoreApi<Progress>;
  private line: Line | null = null;
  private transcript = NO_RUNS;
  private drawing?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly broker: Broker,
    private readonly outbox: Outbox,
    private readonly view: View,
    private readonly receipts: Receipts,
    replayed: boolean,
  ) {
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
        this.view.follow(entry);
      }
    }
    this.transcript = NO_RUNS; // An earlier attempt may have got this far.
    for (const entry of entries) {
      this.record(entry);
      this.outbox.follow(entry);
    }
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
    this.store.setState({ failure: null });
    this.line = new Line(id, after, session, this.outbox, {
      event: (entry) => {
        this.record(entry);
        if (isCheck(entry)) void this.receipts.fetchMissing();
      },
      status: (status) => this.report(status),
      lost: () => {
        // What has been fetched can be read meanwhile, even if no socket ever gets through.
        this.draw();
        if (after > 0) this.store.setState({ replayed: true });
        this.store.setState({ connection: "lost" });
      },
      gone: () => this.fail(new Problem("not_found")),
    });
  }

  fail(failure: Problem): void {
    this.store.setState({ failure });
  }

  dispose(): void {
    this.line?.dispose();
    clearTimeout(this.drawing);
  }

  private record(entry: Entry): void {
    const { event } = entry;
    const { replayed } = this.store.getState();
    this.transcript = withEvent(this.transcript, entry);
    this.noteReceipts(entry);
    this.view.follow(entry);
    if (!replayed) return;
    // At once, or the message would vanish for a moment between the outbox and the transcript.
    if (event.type === EventType.RUN_STARTED) this.draw();
    else this.drawing ??= setTimeout(() => this.draw(), DRAW_EVERY_MS);
  }

  private noteReceipts({ event }: Entry): void {
    if (event.type !== EventType.CUSTOM) return;
    if (event.name === "receipt") this.receipts.add(event.value);
    if (event.name === "check") this.receipts.need(event.value);
  }

  /** Handles a status frame. A connection's first one marks the end of its replay. */
  private report(status: Status): void {
    this.draw();
    this.store.setState({ status, replayed: true, connection: "open" });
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
