import { createStore, type StoreApi } from "zustand";
import type { Broker } from "../api/broker";
import type { Feedback, NewFeedback } from "../api/generated";
import type { TabState } from "./tabState";

export type Draft = Pick<Feedback, "rating" | "comment" | "share">;

interface Known {
  /** By the run's id. Null until it has been read. */
  byRun: ReadonlyMap<string, Feedback> | null;
  failed: boolean;
  /** What the open forms hold, by the run's id. */
  drafts: ReadonlyMap<string, Draft>;
}

/** The user's feedback on the runs of one conversation. */
export class Ratings {
  readonly store: StoreApi<Known>;

  constructor(
    private readonly broker: Broker,
    private readonly conversationId: () => string | null,
    private readonly tabState: TabState,
  ) {
    const drafts = new Map(tabState.read("comments"));
    this.store = createStore<Known>(() => ({ byRun: null, failed: false, drafts }));
  }

  /** Changes a run's form, or closes it. An unsaved comment outlasts the screen and a reload. */
  setDraft(run: string, draft: Draft | null): void {
    const { byRun, drafts: before } = this.store.getState();
    const drafts = new Map(before);
    if (draft) drafts.set(run, draft);
    else drafts.delete(run);
    this.store.setState({ drafts });
    const unsaved = [...drafts].filter(
      ([id, { comment }]) => comment && comment !== byRun?.get(id)?.comment,
    );
    this.tabState.write("comments", unsaved.length > 0 ? unsaved : null);
  }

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
