import { useCallback, useId } from "react";
import type { Fact } from "../api/generated";
import { conversationAddress } from "../app/addresses";
import { useConversationId, useServices } from "../app/context";
import { useFormats, useWords } from "../language";
import { InnerLink } from "../ui/InnerLink";
import { useLoaded } from "../ui/tasks";
import { Decision } from "./Decision";
import { FactText } from "./FactText";

interface Props {
  fact: Fact;
  forgotten: boolean;
  onDecide: () => void;
  onLeave: () => void;
}

export function FactRow({ fact, forgotten, onDecide, onLeave }: Props) {
  const words = useWords().memory;
  const formats = useFormats();
  const textId = useId();
  return (
    <li data-forgotten={forgotten}>
      <FactText id={textId} text={fact.text} />
      <small className="muted">
        {fact.status === "pending" && <span className="pending-mark">{words.pending}</span>}
        <strong aria-live="polite">{forgotten && words.states.forgotten}</strong>
        <span>{formats.moment(fact.proposed_at)}</span>
        <Source id={fact.conversation} onLeave={onLeave} />
      </small>
      <Decision fact={fact} forgotten={forgotten} describedBy={textId} onDecide={onDecide} />
    </li>
  );
}

/** Links to the conversation that a fact came from, which may have been deleted since. */
function Source({ id, onLeave }: { id: string; onLeave: () => void }) {
  const words = useWords().memory;
  const { broker, directory, navigation } = useServices();
  const current = useConversationId() === id;
  const { value, problem } = useLoaded(
    useCallback(async () => directory.find(id) ?? broker.get(id), [directory, broker, id]),
  );
  if (problem?.code === "not_found") return <span>{words.sourceDeleted}</span>;

  const address = conversationAddress(id);
  const follow = () => {
    onLeave();
    if (current) navigation.show("chat");
    else navigation.go(address);
  };
  return (
    <InnerLink className="clipped" href={address} follow={follow}>
      {value?.title ?? words.source}
    </InnerLink>
  );
}
