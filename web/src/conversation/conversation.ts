import type { StoreApi } from "zustand";
import { asProblem } from "../api/problems";
import type { AllWork } from "./allWork";
import { Feed, type Progress } from "./feed";
import type { Outbox } from "./outbox";
import { Ratings } from "./ratings";
import { Receipts } from "./receipts";
import { hasWorkspace } from "./sandbox";
import { isSending, type Uploads } from "./uploads";
import { View } from "./view";
import type { Identity, Work, WorkServices } from "./work";

export interface ConversationServices extends WorkServices {
  allWork: AllWork;
}

let opened = 0;

/** The conversation on the screen. What must outlast the screen is in its `Work`. */
export class Conversation {
  /** Stays the same when a new conversation gets its id. */
  readonly key = opened++;
  readonly store: StoreApi<Identity>;
  readonly outbox: Outbox;
  readonly uploads: Uploads;
  readonly view: View;
  readonly feed: Feed;
  readonly ratings: Ratings;
  readonly receipts: Receipts;
  private readonly work: Work;
  private readonly stopAwaitingId: () => void;
  private loading = false;
  private disposed = false;

  constructor(
    private readonly services: ConversationServices,
    wanted: Identity,
  ) {
    const { broker, session, allWork } = services;
    this.work = allWork.show(wanted);
    this.store = this.work.identity;
    this.outbox = this.work.outbox;
    this.uploads = this.work.uploads;
    this.view = new View(this.work.tabState);
    this.receipts = new Receipts(broker, () => this.work.id ?? "");
    this.feed = new Feed(broker, this.outbox, this.view, this.receipts, this.work.id === null);
    this.feed.store.subscribe((now, before) => this.notice(now, before));
    this.ratings = new Ratings(broker, () => this.work.id, this.work.tabState);
    this.stopAwaitingId = this.store.subscribe((now, before) => {
      if (now.id && !before.id) this.feed.connect(now.id, 0, session);
    });
    void this.ratings.load();
    void this.load();
  }

  choose(agent: Identity["agent"]): void {
    this.view.reset();
    this.store.setState({ agent });
  }

  /**
   * Sends a message, unless it must wait: for a run, or for an upload, which it may be about.
   * `title` names a conversation that has no name yet.
   */
  send(text: string, title?: string): void {
    if (this.activeRun || this.uploads.store.getState().some(isSending)) return;
    const state = this.store.getState().agent?.panel ? this.view.store.getState() : null;
    this.work.send(text, state, title);
    if (this.outbox.waiting) this.view.sent(this.outbox.waiting.id);
  }

  stop(): void {
    if (this.activeRun) this.outbox.stop(this.activeRun);
  }

  /** Reads the conversation and connects to it. After a failure it can be called again. */
  readonly load = async (): Promise<void> => {
    const { id } = this.work;
    if (!id || this.loading) return;
    const { broker, directory, agents, session } = this.services;
    this.loading = true;
    const both = [broker.get(id), this.loadLatest(id)] as const;
    try {
      // Neither may still be running when the next attempt starts.
      await Promise.allSettled(both);
      const [summary, lastSeq] = await Promise.all(both);
      directory.put(summary);
      this.store.setState({ agent: agents.find(({ name }) => name === summary.agent) ?? null });
      if (!this.disposed) this.feed.connect(id, lastSeq, session);
    } catch (error) {
      this.feed.fail(asProblem(error));
    }
    this.loading = false;
  };

  dispose(): void {
    this.disposed = true;
    this.stopAwaitingId();
    this.feed.dispose();
    this.work.leave();
  }

  private get activeRun(): string | undefined {
    return (this.outbox.waiting ?? this.feed.store.getState().transcript.open)?.id;
  }

  private loadLatest(id: string): Promise<number> {
    return this.feed.loadLatest(id).catch((error) => {
      // During an upgrade an older broker may lack the route. Its socket replays everything.
      if (asProblem(error).code === "not_found") return 0;
      throw error;
    });
  }

  private notice(now: Progress, before: Progress): void {
    const { directory } = this.services;
    // A run changes the order of the list, and a first message gives the title.
    if (before.replayed && now.transcript.open?.id !== before.transcript.open?.id) {
      directory.refresh();
    }
    if (now.connection === "open" && before.connection !== "open") this.retryFailedReads();
    if (!now.status || now.status === before.status) return;
    if (!hasWorkspace(now.status)) this.uploads.dismissSent();
    const listed = directory.find(this.work.id);
    const { files_kept_until, unsaved } = now.status;
    if (listed) directory.put({ ...listed, files_kept_until, unsaved });
  }

  private retryFailedReads(): void {
    if (this.ratings.store.getState().failed) void this.ratings.load();
    if (this.receipts.store.getState().failed) void this.receipts.fetchMissing();
  }
}
