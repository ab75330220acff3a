import "./welcome.css";
import { ArrowRight } from "lucide-react";
import type { Agent, Example } from "../api/generated";
import { MAX_TITLE_CHARS } from "../api/limits";
import {
  useAgent,
  useConversation,
  useConversationId,
  useMustWait,
  useServices,
} from "../app/context";
import { prefer, usePreferences } from "../browser/preferences";
import { useWords } from "../language";
import { agentName } from "../language/agentName";
import { Phrase } from "../ui/Phrase";
import { focusComposer } from "./Composer";

/** Shows an empty conversation: the agent's name and suggested questions. */
export function Welcome() {
  const words = useWords().welcome;
  const { config, agents } = useServices();
  const agent = useAgent();
  const language = usePreferences((preferences) => preferences.language);
  const created = useConversationId() !== null;
  if (!agent) return <div className="welcome" />;
  return (
    <div className="welcome">
      <div>
        <h2>{words.title(agentName(agent.name))}</h2>
        <p className="muted">{agent.descriptions?.[language] ?? agent.description}</p>
        {agents.length > 1 && !created && <AgentChoice current={agent} />}
        {!config.model_set && <NoModel commands={agent.direct_commands} />}
        <Examples agent={agent} />
        <p className="welcome-note muted">{words.sandbox}</p>
      </div>
    </div>
  );
}

function AgentChoice({ current }: { current: Agent }) {
  const { agents } = useServices();
  const conversation = useConversation();
  const choose = (agent: Agent) => {
    prefer({ agent: agent.name });
    conversation.choose(agent);
  };
  return (
    <label className="agent-choice">
      {useWords().welcome.agent}
      <select
        className="field"
        value={current.name}
        onChange={({ target }) => choose(agents[target.selectedIndex] ?? current)}
      >
        {agents.map((agent) => (
          <option key={agent.name} value={agent.name}>
            {agentName(agent.name)}
          </option>
        ))}
      </select>
    </label>
  );
}

function NoModel({ commands }: { commands: boolean }) {
  const words = useWords().welcome;
  const { embedded } = useServices().config;
  return (
    <div className="notice warning">
      <strong>{words.noModel}</strong>
      <p>
        <Phrase text={embedded ? words.setModelHere : words.setModelInChart} />{" "}
        {commands && words.commandsWork}
      </p>
    </div>
  );
}

function Examples({ agent }: { agent: Agent }) {
  const words = useWords().welcome;
  const conversation = useConversation();
  const language = usePreferences((preferences) => preferences.language);
  const asking = useServices().config.model_set;
  const mustWait = useMustWait();
  const offered = agent.examples.filter(
    ({ command }) => asking || (command && agent.direct_commands),
  );
  const send = ({ question, command }: Example) => {
    const text = question[language] ?? "";
    // A command makes a poor title, and the question says what it is for.
    if (asking) conversation.send(text);
    else conversation.send(`!${command}`, asTitle(text));
    focusComposer();
  };
  if (offered.length === 0) return null;
  return (
    <ul className="examples" aria-label={words.examples}>
      {offered.map(({ question, command }) => (
        <li key={question.en}>
          <button type="button" disabled={mustWait} onClick={() => send({ question, command })}>
            <span>
              {question[language]}
              {!asking && <code>!{command}</code>}
            </span>
            <ArrowRight size={16} />
          </button>
        </li>
      ))}
    </ul>
  );
}

function asTitle(question: string): string {
  const line = question.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return [...line].slice(0, MAX_TITLE_CHARS).join("");
}
