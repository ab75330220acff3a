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
  /** Why the last load failed. The other fields may then be out of date. */
  failure: Problem | null;
}

/** The user's accepted and proposed facts, shared by the transcript's cards and the dialog. */
export class Memory {
  readonly store = createStore<Known>(() => ({
    facts: null,
    enabled: true,
    gone: new Set(),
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

  accept(id: string): Promise<void> {
    return this.change(async () => {
      const accepted = await this.broker.acceptFact(id);
      this.store.setState(({ facts }) => ({
        facts: facts?.map((fact) => (fact.id === id ? accepted : fact)),
      }));
    });
  }

  delete(id: string): Promise<void> {
    return this.change(async () => {
      try {
        await this.broker.deleteFact(id);
      } catch (error) {
        if (asProblem(error).code !== "not_found") throw error;
      }
      this.store.setState(({ facts, gone }) => ({
        facts: facts?.filter((fact) => fact.id !== id),
        gone: new Set(gone).add(id),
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

  private async read(): Promise<Known> {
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
