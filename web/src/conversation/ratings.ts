import { createStore } from "zustand";
import type { Broker } from "../api/broker";
import type { Feedback, NewFeedback } from "../api/generated";

interface Known {
  /** By the run's id. Null until it has been read. */
  byRun: ReadonlyMap<string, Feedback> | null;
  failed: boolean;
}

/** The user's feedback on the runs of one conversation. */
export class Ratings {
  readonly store = createStore<Known>(() => ({ byRun: null, failed: false }));

  constructor(
    private readonly broker: Broker,
    private readonly conversationId: () => string | null,
  ) {}

  readonly load = async (): Promise<void> => {
    const id = this.conversationId();
    try {
      const all = id ? await this.broker.feedback(id) : [];
      this.store.setState({ byRun: new Map(all.map((each) => [each.run, each])), failed: false });
    } catch {
      this.store.setState({ failed: true });
    }
  };

  async save(run: string, feedback: NewFeedback): Promise<void> {
    const saved = await this.broker.saveFeedback(this.conversationId() ?? "", run, feedback);
    this.store.setState(({ byRun }) => ({ byRun: new Map(byRun).set(run, saved) }));
  }

  async remove(run: string): Promise<void> {
    await this.broker.deleteFeedback(this.conversationId() ?? "", run);
    const byRun = new Map(this.store.getState().byRun);
    byRun.delete(run);
    this.store.setState({ byRun });
  }
}
