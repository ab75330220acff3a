import { createStore, type StoreApi } from "zustand";
import { retryDelay } from "../api/backoff";
import type { Broker } from "../api/broker";
import type { Agent } from "../api/generated";
import { asProblem, isTemporary } from "../api/problems";
import type { Session } from "../auth/session";
import type { State } from "../panels/contract";
import type { Directory } from "./directory";
import { Line } from "./line";
import { Outbox, randomId } from "./outbox";
import { TabState } from "./tabState";
import { isSending, Uploads } from "./uploads";

/** The name of a conversation's tab state until it has an id. Others that have none start so too. */
export const NEW = "new";
/** The broker starts from a conversation's last event if it is asked for a later one. */
const NO_REPLAY = 2 ** 31 - 1;

export interface WorkServices {
  session: Session;
  broker: Broker;
  agents: Agent[];
  directory: Directory;
}

export interface Identity {
  /** Null until the first message or upload, because creating a conversation starts a sandbox. */
  id: string | null;
  /** Null while it is unknown, or if the user may no longer use it. */
  agent: Agent | null;
}

/** What is unfinished in a conversation, most urgent first. */
export type Unfinished = "notSent" | "sending" | "stopping" | "uploading" | "notUploaded";

/**
 * What the user has asked of one conversation in this tab: a message, a stop and uploads.
 *
 * It goes on while another conversation is on the screen, and after a reload. On the screen, the
 * conversation's feed has the line that sends the outbox. Off it, this opens its own while needed.
 */
export class Work {
  readonly identity: StoreApi<Identity>;
  readonly tabState: TabState;
  readonly outbox: Outbox;
  readonly uploads: Uploads;
  private place: "onScreen" | "offScreen" | "ended" = "offScreen";
  private line: Line | null = null;
  private creation: Promise<string> | null = null;

  constructor(
    private readonly services: WorkServices,
    name: string,
  ) {
    this.tabState = new TabState(name);
    const id = name.startsWith(NEW) ? null : name;
    const wanted = this.tabState.read("creation")?.agent;
    const agent = services.agents.find((each) => each.name === wanted) ?? null;
    this.identity = createStore<Identity>(() => ({ id, agent }));
    this.outbox = new Outbox(this.tabState, id !== null);
    this.uploads = new Uploads(services.broker, () => this.created(), this.tabState);
    this.outbox.store.subscribe(() => this.tendLine());
    this.identity.subscribe(() => this.tendLine());
    if (this.outbox.waiting) void this.createForMessage();
  }

  get id(): string | null {
    return this.identity.getState().id;
  }

  /** Whether anything has yet to reach the broker. */
  get underWay(): boolean {
    return !this.outbox.isEmpty || this.uploads.store.getState().some(isSending);
  }

  get unfinished(): Unfinished | null {
    const { draft, refusal, stopping, unacknowledged } = this.outbox.store.getState();
    const uploads = this.uploads.store.getState();
    if (refusal) return "notSent";
    if (stopping) return "stopping";
    if (unacknowledged) return "sending";
    if (uploads.some(isSending)) return "uploading";
    // Only a notice leads back to such a draft.
    if (draft && this.tabState.name.startsWith(`${NEW}-`)) return "notSent";
    return uploads.some(({ outcome }) => outcome !== "sent") ? "notUploaded" : null;
  }

  /** `title` names a conversation that has no name yet. */
  send(text: string, state: State | null, title?: string): void {
    const { id, agent } = this.identity.getState();
    const { directory } = this.services;
    if (!id) this.tabState.write("creation", { agent: agent?.name ?? "", title });
    else if (title && !directory.find(id)?.title) directory.rename(id, title).catch(console.warn);
    this.outbox.post(text, state);
    if (!this.outbox.waiting) return;
    this.uploads.dismissSent();
    void this.createForMessage();
  }

  show(): void {
    this.place = "onScreen";
    this.tendLine();
  }

  leave(): void {
    if (this.place === "ended") return;
    this.place = "offScreen";
    // The next new conversation must start empty, while this one goes on.
    if (this.tabState.name === NEW && this.underWay) this.tabState.moveTo(`${NEW}-${randomId()}`);
    this.tendLine();
  }

  /** Stops everything. What is stored resumes when the same user signs in again. */
  end(): void {
    this.place = "ended";
    this.tabState.close();
    this.uploads.cancelAll();
    this.tendLine();
  }

  /** Drops all that the tab has of a conversation that was deleted. */
  discard(): void {
    this.end();
    this.tabState.forget();
    this.outbox.store.setState({ unacknowledged: null, stopping: null, refusal: null });
    this.uploads.dismiss(() => true);
  }

  /** Opens a line while this is off the screen with something to send, and closes it after. */
  private tendLine(): void {
    const { id } = this;
    if (id && this.place === "offScreen" && !this.outbox.isEmpty) {
      const reader = { gone: () => this.discard() };
      this.line ??= new Line(id, NO_REPLAY, this.services.session, this.outbox, reader);
    } else if (this.line) {
      this.line.dispose();
      this.line = null;
      if (this.place === "offScreen") this.services.directory.refresh();
    }
  }

  /** Creates the conversation for a first message, which goes back to the draft if that fails. */
  private async createForMessage(): Promise<void> {
    const message = this.outbox.waiting;
    for (let failures = 0; this.outbox.waiting === message && this.place !== "ended"; failures++) {
      const problem = await this.created().then(() => null, asProblem);
      if (!problem || this.outbox.waiting !== message) return;
      // A user who is looking decides what to do. For one who has moved on, it is tried again.
      if (this.place === "onScreen" || !isTemporary(problem)) return this.outbox.takeBack(problem);
      await new Promise((resume) => setTimeout(resume, retryDelay(failures)));
    }
  }

  private async created(): Promise<string> {
    if (this.id) return this.id;
    this.creation ??= this.create().finally(() => {
      this.creation = null;
    });
    return this.creation;
  }

  private async create(): Promise<string> {
    const { session, broker, directory } = this.services;
    await session.freshen();
    const title = this.outbox.waiting ? this.tabState.read("creation")?.title : undefined;
    const summary = await broker.create(this.identity.getState().agent?.name ?? "", title);
    if (this.place === "ended") throw new Error("The user has signed out.");
    this.tabState.write("creation", null);
    this.tabState.moveTo(summary.id);
    directory.put(summary);
    this.identity.setState({ id: summary.id });
    return summary.id;
  }
}
