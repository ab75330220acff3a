import "./memory.css";
import { useEffect, useId, useRef, useState } from "react";
import { useStore } from "zustand";
import type { Fact } from "../api/generated";
import { useServices } from "../app/context";
import { useWords } from "../language";
import { agentName } from "../language/agentName";
import { Dialog } from "../ui/Dialog";
import { Loading } from "../ui/Loading";
import { ProblemNotice } from "../ui/ProblemNotice";
import { useAction } from "../ui/tasks";
import { FactRow } from "./FactRow";
import { inOrder, without } from "./memory";
import { ReadingFailure } from "./ReadingFailure";

export function MemoryDialog({ onClose }: { onClose: () => void }) {
  const words = useWords().memory;
  const { memory } = useServices();
  const { facts, enabled, failure } = useStore(memory.store);
  useEffect(memory.refresh, []);
  return (
    <Dialog title={words.title} className="memory" onClose={onClose}>
      <p className="muted">{words.about}</p>
      <ReadingFailure />
      {!facts && !failure && <Loading />}
      {facts && <Switch enabled={enabled} />}
      {facts && <FactsByAgent facts={facts} onLeave={onClose} />}
    </Dialog>
  );
}

function Switch({ enabled }: { enabled: boolean }) {
  const words = useWords().memory;
  const { memory } = useServices();
  const { run, problem } = useAction(() => memory.setEnabled(!enabled));
  const noteId = useId();
  return (
    <>
      <div className="memory-switch">
        <label>
          {words.use}
          <input
            type="checkbox"
            role="switch"
            checked={enabled}
            aria-checked={enabled}
            aria-describedby={noteId}
            onChange={() => run()}
          />
        </label>
        <p id={noteId} className="muted">
          {enabled ? words.whileOn : words.whileOff}
        </p>
      </div>
      {problem && <ProblemNotice problem={problem} />}
    </>
  );
}

function FactsByAgent({ facts, onLeave }: { facts: Fact[]; onLeave: () => void }) {
  const words = useWords().memory;
  const list = useRef<HTMLDivElement>(null);
  const { memory } = useServices();
  const everForgotten = useStore(memory.store, (known) => known.forgotten);
  // A forgotten fact stays, with its undo, only until the dialog closes.
  const [earlier] = useState(everForgotten);
  const forgotten = without(everForgotten, ...facts).filter((fact) => !earlier.includes(fact));
  const shown = inOrder([...facts, ...forgotten]);
  const agents = [...new Set(shown.map(({ agent }) => agent))].sort();
  const pendingFirst = ["pending", "accepted"].flatMap((wanted) =>
    shown.filter(({ status }) => status === wanted),
  );
  const keepFocus = () => list.current?.focus({ preventScroll: true });
  return (
    <div ref={list} className="facts" tabIndex={-1}>
      {shown.length === 0 && <p className="centred muted">{words.empty}</p>}
      {agents.map((agent) => (
        <section key={agent} aria-label={agentName(agent)}>
          <h3>{agentName(agent)}</h3>
          <ul>
            {pendingFirst
              .filter((fact) => fact.agent === agent)
              .map((fact) => (
                <FactRow
                  key={fact.id}
                  fact={fact}
                  forgotten={forgotten.includes(fact)}
                  onDecide={keepFocus}
                  onLeave={onLeave}
                />
              ))}
          </ul>
        </section>
      ))}
    </div>
  );
}
