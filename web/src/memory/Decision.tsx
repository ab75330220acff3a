import { useStore } from "zustand";
import type { Fact } from "../api/generated";
import { useServices } from "../app/context";
import { useWords } from "../language";
import { ProblemNotice } from "../ui/ProblemNotice";
import { useAction } from "../ui/tasks";

type Verb = "accept" | "delete" | "restore";

interface Props {
  fact: Fact;
  /** The id of the element with the fact's text, for a screen reader to say with each button. */
  describedBy: string;
  /** Whether the user has deleted it, and can undo that. */
  forgotten?: boolean;
  /** Whether accepting has to wait. */
  held?: boolean;
  /** The pressed button is about to vanish, so this must move the focus to somewhere harmless. */
  onDecide: () => void;
}

/** The buttons that accept, delete or restore a fact. They never take the focus or submit a form. */
export function Decision({ fact, describedBy, forgotten, held, onDecide }: Props) {
  const words = useWords().memory;
  const { memory } = useServices();
  const enabled = useStore(memory.store, (known) => known.enabled);
  const { run, busy, problem } = useAction((verb: Verb) => {
    // Forget and Undo are one button, which stays and keeps the focus.
    if (fact.status === "pending") onDecide();
    return memory[verb](fact);
  });

  const button = (verb: Verb, label: string, disabled = false) => (
    <button
      key={fact.status === "pending" ? label : "toggle"}
      type="button"
      className={verb === "accept" ? "button primary" : "button"}
      aria-describedby={describedBy}
      aria-disabled={busy || disabled}
      onClick={() => !disabled && run(verb)}
    >
      {label}
    </button>
  );

  return (
    <>
      <div className="actions">
        {fact.status === "pending" && [
          button("delete", words.decline),
          button("accept", words.accept, held || !enabled),
        ]}
        {fact.status === "accepted" &&
          (forgotten ? button("restore", words.undo) : button("delete", words.delete))}
      </div>
      {problem && <ProblemNotice problem={problem} />}
    </>
  );
}
