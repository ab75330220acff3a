import { Suspense, useCallback, useRef } from "react";
import { flushSync } from "react-dom";
import { useStore } from "zustand";
import { usePreferences } from "../browser/preferences";
import { focusComposer } from "../chat/Composer";
import { useWords } from "../language";
import { panels } from "../panels";
import type { PanelProps } from "../panels/contract";
import { Boundary } from "../ui/Boundary";
import { Loading } from "../ui/Loading";
import { useAgent, useConversation, useProgress, useServices } from "./context";

interface Props extends Pick<PanelProps, "setUnread"> {
  agent: string;
  name: string;
}

/** Shows the panel with that name, and connects it to the open conversation. */
export function PanelHost({ agent, name, setUnread }: Props) {
  const { broker, config, navigation, user } = useServices();
  const { view } = useConversation();
  const state = useStore(view.store);
  const { byAgent = false } = useStore(view.step);
  const link = useStore(navigation.store, (place) => place.link);
  const language = usePreferences((preferences) => preferences.language);
  const dark = usePreferences((preferences) => preferences.dark);
  const upstream = useCallback(
    (path: string, request?: RequestInit) => broker.upstream(agent, path, request),
    [broker, agent],
  );
  const replayed = useProgress((progress) => progress.replayed);
  const runsEnded = useProgress(({ transcript }) => transcript.ended.at(-1)?.seq ?? 0);
  const propose = useProposing();
  const Panel = panels.get(name);
  if (!Panel) return <UnknownPanel name={name} />;
  // Wait for the replay, or the panel would draw and query each state that it passes through.
  if (!replayed) return <Loading />;

  return (
    <Boundary fallback={(retry) => <Crashed retry={retry} />}>
      <Suspense fallback={<Loading />}>
        <Panel
          state={state}
          update={view.update}
          amend={view.amend}
          undo={view.earlier ? navigation.undo : null}
          byAgent={byAgent}
          runsEnded={runsEnded}
          link={link}
          upstream={upstream}
          setUnread={setUnread}
          propose={propose}
          user={user}
          language={language}
          dark={dark}
          tiles={config.tiles}
        />
      </Suspense>
    </Boundary>
  );
}

/** A proposal follows what the user has written. It replaces only an unedited earlier one. */
function useProposing(): PanelProps["propose"] {
  const { config, navigation } = useServices();
  const { outbox } = useConversation();
  const onlyCommands = useAgent()?.direct_commands && !config.model_set;
  const last = useRef("");
  return ({ question, command }) => {
    const text = onlyCommands ? `!${command}` : question;
    const { draft } = outbox.store.getState();
    const own = draft.endsWith(last.current)
      ? draft.slice(0, draft.length - last.current.length)
      : draft;
    outbox.write(own.trim() ? `${own.trimEnd()}\n\n${text}` : text);
    last.current = text;
    flushSync(() => navigation.show("chat"));
    focusComposer();
  };
}

function UnknownPanel({ name }: { name: string }) {
  const words = useWords().panel;
  return (
    <div className="centred" role="alert">
      <h2>{words.unknown(name)}</h2>
      <p className="muted">{words.available([...panels.keys()].join(", "))}</p>
      <p className="muted">{words.chatWorks}</p>
    </div>
  );
}

function Crashed({ retry }: { retry: () => void }) {
  const words = useWords().panel;
  const { view } = useConversation();
  const reset = () => {
    view.reset();
    retry();
  };
  return (
    <div className="centred" role="alert">
      <h2>{words.crashed}</h2>
      <p className="muted">{words.chatWorks}</p>
      <div className="actions">
        <button type="button" className="button" onClick={reset}>
          {words.reset}
        </button>
        <button type="button" className="button" onClick={() => location.reload()}>
          {words.reload}
        </button>
      </div>
    </div>
  );
}
