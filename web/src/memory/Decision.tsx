import type { MouseEvent } from "react";
import { useStore } from "zustand";
import type { Fact } from "../api/generated";
import { useServices } from "../app/context";
import { useWords } from "../language";
import { ProblemNotice } from "../ui/ProblemNotice";
import { useAction } from "../ui/tasks";

type Verb = "accept" | "delete";

interface Props {
  fact: Fact;
  /** The id of the element with the fact's text, for a screen reader to say with each button. */
  describedBy: string;
  /** Whether accepting has to wait. */
  held?: boolean;
  /** The pressed button is about to vanish, so this must move the focus to somewhere harmless. */
  onDecide: () => void;
}

/** The buttons that accept or delete a fact. They never take the focus or submit a form. */
export function Decision({ fact, describedBy, held, onDecide }: Props) {
  const words = useWords().memory;
  const { memory } = useServices();
  const enabled = useStore(memory.store, (known) => known.enabled);
  const { run, busy, problem } = useAction((verb: Verb) => {
    onDecide();
    return memory[verb](fact.id);
  });

  const button = (verb: Verb, label: string, disabled = false) => (
    <button
      key={label}
      type="button"
      className={verb === "accept" ? "button primary" : "button"}
      aria-describedby={describedBy}
      aria-disabled={busy || disabled}
      onClick={(event) => !disabled && !isRepeat(event) && run(verb)}
    >
      {label}
    </button>
  );

  return (
    <>
      <div className="actions">
        {fact.status === "pending"
          ? [button("delete", words.decline), button("accept", words.accept, held || !enabled)]
          : button("delete", words.delete)}
      </div>
      {problem && <ProblemNotice problem={problem} />}
    </>
  );
}

/** Detects a double click's second half, which may land on a button that has just moved there. */
function isRepeat({ detail }: MouseEvent): boolean {
  return detail > 1;
}
