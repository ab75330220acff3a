import "./header.css";
import { FileDown, FolderOpen, type LucideIcon, PanelLeft, Power } from "lucide-react";
import { useEffect, useState } from "react";
import { flushSync } from "react-dom";
import { useAgent, useConversationId, useProgress, useServices, useTitle } from "../app/context";
import { saveAs } from "../browser/files";
import { usePreferences } from "../browser/preferences";
import { hasWorkspace, phaseOf } from "../conversation/sandbox";
import { useFormats, useWords } from "../language";
import { agentName } from "../language/agentName";
import { Confirm, ProblemDialog } from "../ui/Dialog";
import { IconButton } from "../ui/IconButton";
import { Spinner } from "../ui/Loading";
import { useAction } from "../ui/tasks";
import { focusComposer } from "./Composer";
import { Files } from "./Files";

interface Props {
  listShown: boolean;
  toggleList: () => void;
  /** The panel's count, for the browser's tab. */
  unread: number;
}

export function Header({ listShown, toggleList, unread }: Props) {
  const words = useWords().sidebar;
  const id = useConversationId();
  const title = useTitle() ?? (id ? words.untitled : words.new);
  const failed = useProgress(({ failure }) => failure !== null);

  useEffect(() => {
    document.title = `${unread ? `(${unread}) ` : ""}${title} · Mothership`;
    return () => {
      document.title = "Mothership";
    };
  }, [title, unread]);

  return (
    <header className="chat-header">
      <IconButton
        icon={PanelLeft}
        label={words.title}
        aria-expanded={listShown}
        onClick={toggleList}
      />
      <div className="chat-heading">
        <h1 className="clipped">
          {id && !failed && <AgentMark />}
          {failed ? "Mothership" : title}
        </h1>
        {id && !failed && <SandboxStatus />}
      </div>
      {id && !failed && <Actions id={id} title={title} />}
    </header>
  );
}

/** Names the conversation's agent, if the user has more than one. */
function AgentMark() {
  const { agents } = useServices();
  const agent = useAgent();
  return agent && agents.length > 1 && <span className="muted">{agentName(agent.name)} · </span>;
}

function SandboxStatus() {
  const words = useWords().sandbox;
  // Without a connection, the last status may no longer be true.
  const state = useProgress(({ connection, status }) =>
    connection === "lost" ? "unknown" : status && phaseOf(status),
  );
  return (
    <span className="sandbox-status" data-state={state} role="status">
      {state && words[state]}
    </span>
  );
}

function Actions({ id, title }: { id: string; title: string }) {
  const words = useWords();
  const { broker } = useServices();
  const language = usePreferences((preferences) => preferences.language);
  const { marks } = useFormats();
  const closable = useProgress(({ status }) => hasWorkspace(status));
  const allSaved = useProgress(({ status }) => !status?.unsaved?.until);
  const [dialog, setDialog] = useState<"files" | "close" | null>(null);
  const report = useAction(async () =>
    saveAs(`${slug(title)}.html`, await broker.report(id, language, marks)),
  );
  const done = () => setDialog(null);
  const close = async () => {
    await broker.close(id);
    // The button that opened the dialog goes too, so the focus cannot return to it.
    flushSync(done);
    focusComposer();
  };

  return (
    <>
      <Action icon={FolderOpen} label={words.files.button} onClick={() => setDialog("files")} />
      <Action icon={FileDown} label={words.chat.report} busy={report.busy} onClick={report.run} />
      {closable && (
        <Action icon={Power} label={words.sandbox.close} onClick={() => setDialog("close")} />
      )}
      {report.problem && (
        <ProblemDialog
          title={words.chat.report}
          problem={report.problem}
          onClose={report.dismiss}
        />
      )}
      {dialog === "files" && <Files id={id} onClose={done} />}
      {dialog === "close" && (
        <Confirm
          title={words.sandbox.closeTitle}
          verb={words.sandbox.close}
          destructive
          action={close}
          onClose={done}
        >
          <p>{words.sandbox.closeWarning}</p>
          {allSaved && <p className="muted">{words.sandbox.closeNotNeeded}</p>}
        </Confirm>
      )}
    </>
  );
}

interface ActionProps {
  icon: LucideIcon;
  label: string;
  busy?: boolean;
  onClick: () => void;
}

function Action({ icon: Icon, label, busy, onClick }: ActionProps) {
  return (
    <button type="button" className="button" aria-label={label} title={label} onClick={onClick}>
      {busy ? <Spinner /> : <Icon size={16} />}
      <span>{label}</span>
    </button>
  );
}

function slug(title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["report"];
  return words.slice(0, 8).join("-");
}
