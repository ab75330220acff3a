import { createStore } from "zustand";
import type { Broker } from "../api/broker";
import type { Fact } from "../api/generated";
import { asProblem, type Problem } from "../api/problems";

interface Known {
  /** Oldest first. Null until they have been read. */
  facts: Fact[] | null;
  enabled: boolean;
  /** The ids of facts that were proposed, and that the broker no longer has. */
  gone: ReadonlySet<string>;
  /** The accepted facts that were deleted in this tab. Only here can that still be undone. */
  forgotten: Fact[];
  /** Why the last load failed. The other fields may then be out of date. */
  failure: Problem | null;
}

/** The user's accepted and proposed facts, shared by the transcript's cards and the dialog. */
export class Memory {
  readonly store = createStore<Known>(() => ({
    facts: null,
    enabled: true,
    gone: new Set(),
    forgotten: [],
    failure: null,
  }));
  private readonly proposed = new Set<string>();
  private latest = 0;

  constructor(private readonly broker: Broker) {}

  /** Loads the status of a fact. The transcript says only that it was proposed. */
  lookUp(id: string): void {
    this.proposed.add(id);
    this.refresh();
  }

  /** Reloads the facts. Calls made together share one request, and older answers are ignored. */
  readonly refresh = (): void => {
    const reading = ++this.latest;
    queueMicrotask(async () => {
      if (reading !== this.latest) return;
      const known = await this.read().catch((error) => ({ failure: asProblem(error) }));
      if (reading === this.latest) this.store.setState(known);
    });
  };

  accept({ id }: Fact): Promise<void> {
    return this.change(async () => {
      const accepted = await this.broker.acceptFact(id);
      this.store.setState(({ facts }) => ({
        facts: facts?.map((fact) => (fact.id === id ? accepted : fact)),
      }));
    });
  }

  delete(fact: Fact): Promise<void> {
    return this.change(async () => {
      try {
        await this.broker.deleteFact(fact.id);
      } catch (error) {
        if (asProblem(error).code !== "not_found") throw error;
      }
      this.store.setState(({ facts, gone, forgotten }) => ({
        facts: facts && without(facts, fact),
        gone: new Set(gone).add(fact.id),
        forgotten: fact.status === "accepted" ? [...without(forgotten, fact), fact] : forgotten,
      }));
    });
  }

  /** Undoes the deletion of an accepted fact. */
  restore(fact: Fact): Promise<void> {
    return this.change(async () => {
      // It has another id if the same fact has been accepted again since.
      const restored = await this.broker.restoreFact(fact);
      this.store.setState(({ facts, gone, forgotten }) => ({
        facts: facts && inOrder([...without(facts, restored), restored]),
        gone: new Set([...gone].filter((id) => id !== restored.id)),
        forgotten: without(forgotten, fact),
      }));
    });
  }

  setEnabled(enabled: boolean): Promise<void> {
    return this.change(async () => {
      this.store.setState(await this.broker.changeMemorySettings({ enabled }));
    });
  }

  /** Sends a change, then reloads. A refusal often means that something changed elsewhere. */
  private change(request: () => Promise<void>): Promise<void> {
    return request().finally(this.refresh);
  }

  private async read(): Promise<Omit<Known, "forgotten">> {
    // A fact that is proposed while the list is on its way is missing from it, but not gone.
    const gone = new Set(this.proposed);
    const [facts, { enabled }] = await Promise.all([
      this.broker.facts(),
      this.broker.memorySettings(),
    ]);
    for (const { id } of facts) gone.delete(id);
    return { facts, enabled, gone, failure: null };
  }
}

export function inOrder(facts: Fact[]): Fact[] {
  return facts.toSorted((a, b) => Date.parse(a.proposed_at) - Date.parse(b.proposed_at));
}

export function without(facts: Fact[], ...others: Fact[]): Fact[] {
  return facts.filter(({ id }) => !others.some((other) => other.id === id));
}
