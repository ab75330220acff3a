import { createStore, type StoreApi } from "zustand";
import type { Broker } from "../api/broker";
import type { Agent, ConversationSummary } from "../api/generated";
import { asProblem } from "../api/problems";
import type { Session } from "../auth/session";
import type { Directory } from "./directory";
import { Feed, type Progress } from "./feed";
import { Outbox } from "./outbox";
import { Ratings } from "./ratings";
import { Receipts } from "./receipts";
import { hasWorkspace } from "./sandbox";
import { TabState } from "./tabState";
import { type AllUploads, Uploads } from "./uploads";
import { View } from "./view";

export interface ConversationServices {
  session: Session;
  broker: Broker;
  agents: Agent[];
  directory: Directory;
  allUploads: AllUploads;
}

interface Identity {
  /** Null until the first message or upload, because creating a conversation starts a sandbox. */
  id: string | null;
  /** Null while it is unknown, or if the user may no longer use it. */
  agent: Agent | null;
}

let opened = 0;

/** The conversation on the screen. */
export class Conversation {
  /** Stays the same when a new conversation gets its id. */
  readonly key = opened++;
  readonly store: StoreApi<Identity>;
  readonly outbox: Outbox;
  readonly view: View;
  readonly feed: Feed;
  readonly ratings: Ratings;
  readonly receipts: Receipts;
  readonly uploads: Uploads;
  private readonly tabState: TabState;
  private creation: Promise<string> | null = null;
  private disposed = false;

  constructor(
    private readonly services: ConversationServices,
    { id, agent }: Identity,
  ) {
    this.store = createStore(() => ({ id, agent }));
    this.tabState = new TabState(id ?? "new");
    this.outbox = new Outbox(this.tabState);
    this.view = new View(this.tabState);
    const { broker, allUploads } = services;
    this.uploads = id
      ? allUploads.of(id)
      : new Uploads(broker, () => this.created(), this.tabState);
    this.receipts = new Receipts(broker, () => this.store.getState().id ?? "");
    this.feed = new Feed(broker, this.outbox, this.view, this.receipts, id === null);
    this.feed.store.subscribe((now, before) => this.notice(now, before));
    this.ratings = new Ratings(broker, () => this.store.getState().id);
    void this.ratings.load();
    if (id) void this.load(id);
    else this.outbox.takeBack(null);
  }

  choose(agent: Agent): void {
    this.view.reset();
    this.store.setState({ agent });
  }

  async send(text: string): Promise<void> {
    this.outbox.post(text, this.store.getState().agent?.panel ? this.view.store.getState() : null);
    if (!this.outbox.waiting) return;
    this.uploads.dismissSent();
    void this.feed.flush();
    await this.created().catch((error) => this.outbox.takeBack(asProblem(error)));
  }

  stop(): void {
    const run = this.outbox.waiting ?? this.feed.store.getState().transcript.open;
    if (run) this.outbox.stop(run.id);
    void this.feed.flush();
  }

  dispose(): void {
    this.disposed = true;
    this.feed.dispose();
  }

  private async load(id: string): Promise<void> {
    try {
      const latest = this.feed.loadLatest(id).catch((error) => {
        // During an upgrade an older broker may lack the route. Its socket replays everything.
        if (asProblem(error).code === "not_found") return 0;
        throw error;
      });
      this.attach(...(await Promise.all([this.services.broker.get(id), latest])));
    } catch (error) {
      this.feed.fail(asProblem(error));
    }
  }

  private async created(): Promise<string> {
    const { id } = this.store.getState();
    if (id) return id;
    this.creation ??= this.create().finally(() => {
      this.creation = null;
    });
    return this.creation;
  }

  private async create(): Promise<string> {
    await this.services.session.freshen();
    const summary = await this.services.broker.create(this.store.getState().agent?.name ?? "");
    this.tabState.moveTo(summary.id);
    this.services.allUploads.adopt(summary.id, this.uploads);
    this.attach(summary, 0);
    return summary.id;
  }

  private attach(summary: ConversationSummary, lastSeq: number): void {
    const { directory, agents, session } = this.services;
    directory.put(summary);
    const agent = agents.find(({ name }) => name === summary.agent) ?? null;
    this.store.setState({ id: summary.id, agent });
    if (!this.disposed) this.feed.connect(summary.id, lastSeq, session);
  }

  private notice(now: Progress, before: Progress): void {
    const run = now.transcript.open?.id;
    if (run && run !== before.transcript.open?.id) this.learnTitle();
    if (!now.status || now.status === before.status) return;
    if (!hasWorkspace(now.status)) this.uploads.dismissSent();
    const { directory } = this.services;
    const listed = directory.find(this.store.getState().id);
    const { files_kept_until, unsaved } = now.status;
    if (listed) directory.put({ ...listed, files_kept_until, unsaved });
  }

  /** The broker names a conversation after its first message. */
  private learnTitle(): void {
    const { directory, broker } = this.services;
    const { id } = this.store.getState();
    if (!id || directory.find(id)?.title) return;
    broker.get(id).then((summary) => directory.put(summary), console.warn);
  }
}
