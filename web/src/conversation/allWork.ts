import { createStore } from "zustand";
import { TabState } from "./tabState";
import { type Identity, NEW, type Unfinished, Work, type WorkServices } from "./work";

export interface WorkElsewhere {
  work: Work;
  id: string | null;
  unfinished: Unfinished;
}

/** The work of every conversation that this tab has opened, or had left unfinished at a reload. */
export class AllWork {
  /** The unfinished work of the conversations that are not on the screen. */
  readonly store = createStore<WorkElsewhere[]>(() => []);
  private readonly all = new Set<Work>();
  private onScreen: Work | null = null;
  private recalled: Work | null = null;

  constructor(private readonly services: WorkServices) {
    addEventListener("beforeunload", this.askBeforeLeaving);
    const names = TabState.namesWith("unacknowledged", "stopping", "draft", "uploads");
    for (const name of names) this.add(name);
  }

  /** Returns the work of the conversation that is coming on the screen. */
  show({ id, agent }: Identity): Work {
    const name = id ?? this.recalled?.tabState.name ?? NEW;
    const work = [...this.all].find(({ tabState }) => tabState.name === name) ?? this.add(name);
    // A first message that is on its way keeps the agent that it was written to.
    const keepsAgent =
      work.identity.getState().agent && (id || name !== NEW || work.outbox.waiting);
    if (!keepsAgent) work.identity.setState({ agent });
    this.recalled = null;
    this.onScreen = work;
    work.show();
    // After a reload none is on the screen yet, so the others start only now.
    for (const other of this.all) if (other !== work) other.leave();
    this.publish();
    return work;
  }

  /** Chooses what the next new conversation shows: work that has no id, and so no address. */
  recall(work: Work): void {
    this.recalled = work;
  }

  /** Drops the work of a conversation that was deleted. */
  discard(id: string): void {
    for (const work of this.all) {
      if (work.id !== id) continue;
      work.discard();
      this.all.delete(work);
    }
  }

  dispose(): void {
    removeEventListener("beforeunload", this.askBeforeLeaving);
    for (const work of this.all) work.end();
  }

  private add(name: string): Work {
    const work = new Work(this.services, name);
    this.all.add(work);
    for (const store of [work.identity, work.outbox.store, work.uploads.store]) {
      store.subscribe(() => work !== this.onScreen && this.publish());
    }
    return work;
  }

  private publish(): void {
    const elsewhere = [...this.all].flatMap((work) => {
      const { id, unfinished } = work;
      return unfinished && work !== this.onScreen ? [{ work, id, unfinished }] : [];
    });
    this.store.setState(elsewhere, true);
  }

  /** A page cannot tell a reload from the closing of its tab, which would lose all of this. */
  private readonly askBeforeLeaving = (event: BeforeUnloadEvent): void => {
    if ([...this.all].some((work) => work.underWay)) event.preventDefault();
  };
}
