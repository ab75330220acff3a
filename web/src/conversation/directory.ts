import { createStore } from "zustand";
import type { Broker } from "../api/broker";
import type { ConversationSummary } from "../api/generated";
import { asProblem, type Problem } from "../api/problems";
import { TabState } from "./tabState";

interface Listing {
  items: ConversationSummary[];
  next: string | null;
  loading: boolean;
  failure: Problem | null;
}

/** The user's conversations, newest first, as far as they have been fetched. */
export class Directory {
  readonly store = createStore<Listing>(() => ({
    items: [],
    next: null,
    loading: true,
    failure: null,
  }));

  constructor(private readonly broker: Broker) {}

  find(id: string | null): ConversationSummary | undefined {
    return this.store.getState().items.find((item) => item.id === id);
  }

  async loadMore(): Promise<void> {
    this.store.setState({ loading: true, failure: null });
    try {
      const { items, next } = await this.broker.conversations({
        limit: 30,
        after: this.store.getState().next,
      });
      this.put(...items);
      this.store.setState({ next: next ?? null, loading: false });
    } catch (error) {
      this.store.setState({ failure: asProblem(error), loading: false });
    }
  }

  refresh(): void {
    void this.broker.conversations(null).then(({ items }) => this.put(...items), console.warn);
  }

  put(...summaries: ConversationSummary[]): void {
    const all = [...this.store.getState().items, ...summaries];
    const items = [...new Map(all.map((item) => [item.id, item])).values()];
    items.sort((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
    this.store.setState({ items });
  }

  async rename(id: string, title: string): Promise<void> {
    this.put(await this.broker.rename(id, title));
  }

  async delete(id: string): Promise<void> {
    try {
      await this.broker.delete(id);
    } catch (error) {
      if (asProblem(error).code !== "not_found") throw error;
    }
    new TabState(id).forget();
    this.store.setState(({ items }) => ({ items: items.filter((item) => item.id !== id) }));
  }
}
