import { createStore } from "zustand";
import type { Broker } from "../api/broker";
import type { ConversationSummary } from "../api/generated";
import { asProblem, type Problem } from "../api/problems";
import { TabState } from "./tabState";

const ROWS_AT_A_TIME = 30;
const MOST_IN_A_REQUEST = 500;
/** Other tabs say when they change something. This catches the terminal and other devices. */
const LOOK_EVERY_MS = 15_000;

interface Listing {
  /** What the user is searching for, or nothing. */
  text: string;
  /** The rows to show, the last active first. They are those of `answered`. */
  items: ConversationSummary[];
  /** The search that `items` answers. Null until the list has been read. */
  answered: string | null;
  hasMore: boolean;
  failure: Problem | null;
  /** Every conversation that has been seen, since the open one may not be among the rows. */
  known: ReadonlyMap<string, ConversationSummary>;
}

/** The user's conversations: the rows of the list, kept up to date, and their search. */
export class Directory {
  readonly store = createStore<Listing>(() => ({
    text: "",
    items: [],
    answered: null,
    hasMore: false,
    failure: null,
    known: new Map(),
  }));
  private wanted = ROWS_AT_A_TIME;
  private reading: Promise<void> | null = null;
  private canceller = new AbortController();
  private otherTabs: BroadcastChannel | null = null;

  constructor(private readonly broker: Broker) {}

  find(id: string | null): ConversationSummary | undefined {
    return id === null ? undefined : this.store.getState().known.get(id);
  }

  /** Reads the list, and again whenever it may have changed, until the signal aborts. */
  follow(signal: AbortSignal): void {
    const look = () => document.hidden || this.reading || this.read();
    // The message is empty, since another user may be signed in there.
    const otherTabs = new BroadcastChannel("mothership.conversations");
    otherTabs.onmessage = () => document.hidden || this.read();
    this.otherTabs = otherTabs;
    document.addEventListener("visibilitychange", look, { signal });
    addEventListener("focus", look, { signal });
    addEventListener("online", look, { signal });
    const timer = setInterval(look, LOOK_EVERY_MS);
    signal.addEventListener("abort", () => {
      clearInterval(timer);
      otherTabs.close();
      this.otherTabs = null;
    });
    void this.read();
  }

  search(text: string): void {
    if (text === this.store.getState().text) return;
    this.wanted = ROWS_AT_A_TIME;
    this.store.setState({ text, failure: null });
    void this.read();
  }

  showOlder(): Promise<void> {
    this.wanted = this.store.getState().items.length + ROWS_AT_A_TIME;
    return this.read();
  }

  /** Reads the list again, here and in the other tabs, after this one has changed something. */
  refresh(): void {
    this.otherTabs?.postMessage(null);
    void this.read();
  }

  put(summary: ConversationSummary): void {
    const { items, known } = this.store.getState();
    this.store.setState({
      items: items.map((item) => (item.id === summary.id ? summary : item)),
      known: new Map(known).set(summary.id, summary),
    });
    if (!known.has(summary.id)) this.refresh();
  }

  async rename(id: string, title: string): Promise<void> {
    this.put(await this.broker.rename(id, title));
    this.refresh();
  }

  async delete(id: string): Promise<void> {
    try {
      await this.broker.delete(id);
    } catch (error) {
      if (asProblem(error).code !== "not_found") throw error;
    }
    new TabState(id).forget();
    this.store.setState(({ items, known }) => ({
      items: items.filter((item) => item.id !== id),
      known: new Map([...known].filter(([each]) => each !== id)),
    }));
    this.refresh();
  }

  /** Reads all the rows anew, since activity reorders them. Only the last call's answer counts. */
  readonly read = async (): Promise<void> => {
    const { text } = this.store.getState();
    // A browser has few connections, and requests that hang would take them all.
    this.canceller.abort();
    this.canceller = new AbortController();
    const settle = (outcome: Partial<Listing>) => {
      if (this.reading !== reading) return;
      this.reading = null;
      this.store.setState(outcome);
    };
    const reading: Promise<void> = this.fetchRows(text, this.canceller.signal).then(
      ({ rows, hasMore }) => {
        const known = new Map([...this.store.getState().known, ...rows]);
        settle({ items: [...rows.values()], answered: text, hasMore, failure: null, known });
      },
      (error) => settle(this.lacksRows() ? { failure: asProblem(error) } : {}),
    );
    this.reading = reading;
    while (this.reading) await this.reading;
  };

  private async fetchRows(q: string, signal: AbortSignal) {
    const { wanted } = this;
    const rows = new Map<string, ConversationSummary>();
    let after: string | null | undefined;
    do {
      const limit = Math.min(wanted - rows.size, MOST_IN_A_REQUEST);
      const page = await this.broker.conversations({ q, limit, after }, signal);
      for (const item of page.items) rows.set(item.id, item);
      after = page.next;
    } while (after && rows.size < wanted);
    return { rows, hasMore: !!after };
  }

  /** Whether the user is waiting for rows. If not, a failure to read them can pass unmentioned. */
  private lacksRows(): boolean {
    const { text, answered, items, hasMore } = this.store.getState();
    return answered !== text || (hasMore && items.length < this.wanted);
  }
}
