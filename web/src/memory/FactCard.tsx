import "./memory.css";
import { Brain } from "lucide-react";
import { useEffect, useId, useRef } from "react";
import { useStore } from "zustand";
import type { Fact } from "../api/generated";
import { useServices } from "../app/context";
import type { Proposal } from "../conversation/runs";
import { useWords } from "../language";
import { Decision } from "./Decision";
import { FactText } from "./FactText";
import { ReadingFailure } from "./ReadingFailure";

/** A proposal in the transcript, with what has become of it since. */
export function FactCard({ proposal, running }: { proposal: Proposal; running: boolean }) {
  const words = useWords().memory;
  const { memory } = useServices();
  const { facts, gone, forgotten, enabled, failure } = useStore(memory.store);
  const card = useRef<HTMLElement>(null);
  const textId = useId();
  useEffect(() => memory.lookUp(proposal.id), [memory, proposal.id]);

  const isThis = ({ id }: Fact) => id === proposal.id;
  const fact = facts?.find(isThis) ?? forgotten.find(isThis);
  const goneAs = forgotten.some(isThis) ? "forgotten" : "gone";
  const state = gone.has(proposal.id) ? goneAs : (!failure && fact?.status) || "unknown";
  const notes = {
    unknown: "",
    pending: running ? words.notes.running : words.notes.pending,
    accepted: words.notes.accepted,
    gone: words.notes.gone,
    forgotten: words.notes.forgotten,
  };

  return (
    <figure
      ref={card}
      className="card fact-card"
      data-state={state}
      tabIndex={-1}
      aria-label={words.proposal}
    >
      <figcaption>
        <Brain size={16} />
        <strong aria-live="polite">{words.states[state]}</strong>
      </figcaption>
      <FactText id={textId} text={proposal.text} />
      <footer>
        {state === "unknown" ? (
          <ReadingFailure quiet />
        ) : (
          <p className="fact-note muted">
            {enabled || gone.has(proposal.id) ? notes[state] : words.notes.off}
          </p>
        )}
        {fact && state !== "unknown" && (
          <Decision
            fact={fact}
            forgotten={state === "forgotten"}
            describedBy={textId}
            // Until its run ends, a sandbox can scroll another card under the pointer.
            held={running}
            onDecide={() => card.current?.focus({ preventScroll: true })}
          />
        )}
      </footer>
    </figure>
  );
}
