import { useRef } from "react";
import { useStore } from "zustand";
import { useConversation } from "../app/context";
import type { Draft } from "../conversation/ratings";
import type { Run } from "../conversation/runs";
import { useAction } from "../ui/tasks";

export type RunFeedback = ReturnType<typeof useFeedback>;

/** A run's saved feedback, and the draft in its form. The draft stays until it has been saved. */
export function useFeedback({ id: run, seq }: Run) {
  const { ratings } = useConversation();
  const saved = useStore(ratings.store, ({ byRun }) => byRun?.get(run));
  const loaded = useStore(ratings.store, ({ byRun }) => byRun !== null);
  const sharedLater = useStore(ratings.store, ({ byRun }) =>
    [...(byRun?.values() ?? [])].some((other) => other.share && other.seq > seq),
  );
  const draft = useStore(ratings.store, ({ drafts }) => drafts.get(run));
  const setDraft = (changed: Draft | null) => ratings.setDraft(run, changed);
  const action = useAction((request: () => Promise<void>) => request());
  const { comment = "", share = false } = saved ?? {};
  const pressedButton = useRef<HTMLButtonElement>(null);

  const close = () => {
    // The control that has the focus is about to vanish.
    pressedButton.current?.focus({ preventScroll: true });
    setDraft(null);
    action.dismiss();
  };

  return {
    saved,
    /** Whether operators can read this run anyway, since sharing covers all earlier runs. */
    sharedLater,
    draft,
    setDraft,
    close,
    pressedButton,
    problem: action.problem,
    // Saving replaces, so it must wait until the earlier feedback is known.
    busy: action.busy || !loaded,
    /** Saves the rating at once, since many users stop there, and opens the form. */
    rate(rating: Draft["rating"]) {
      setDraft({ comment, share, ...draft, rating });
      // Another tab may have stopped the sharing, so only the form may send `share` as true.
      if (share || rating === saved?.rating) return;
      void action.run(() => ratings.save(run, { rating, comment, share }));
    },
    save: (feedback: Draft) => action.run(() => ratings.save(run, feedback).then(close)),
    remove: () => action.run(() => ratings.remove(run).then(close)),
  };
}
