import { RotateCw, SquareTerminal } from "lucide-react";
import { useMemo } from "react";
import { useAgent, useConversation, useMustWait } from "../app/context";
import { useWords } from "../language";
import { CopyButton } from "../ui/CopyButton";
import { Scroller } from "../ui/Scroller";
import { withoutEscapes } from "./escapes";
import { fieldsOf, textIn } from "./json";
import { Output } from "./Output";

interface Props {
  command: string;
  result: string | null;
  running: boolean;
  byAgent: boolean;
}

export function Command({ command, result, running, byAgent }: Props) {
  const words = useWords().calls;
  const { exitCode, output } = useMemo(() => read(result), [result]);
  const unfinished = running && result === null ? words.running : words.unfinished;
  const tone = exitCode === null ? "" : exitCode === 0 ? "good" : "bad";
  return (
    <figure className="card command-card" aria-label={words.command}>
      <figcaption>
        <SquareTerminal size={16} />
        <span>{words.command}</span>
        <span className={`exit ${tone}`}>
          {exitCode === null ? unfinished : words.exit(exitCode)}
        </span>
        {useAgent()?.direct_commands && <RunAgain command={command} />}
      </figcaption>
      <div className="copyable">
        <Scroller className="output command-line" label={words.commandLine}>
          <pre>{command}</pre>
        </Scroller>
        <CopyButton text={command} label={words.copyCommand} />
      </div>
      {output.trim() && <Output {...{ output, byAgent }} />}
    </figure>
  );
}

function read(result: string | null) {
  const fields = fieldsOf(result);
  const exitCode = typeof fields.exit_code === "number" ? fields.exit_code : null;
  return { exitCode, output: withoutEscapes(textIn(fields, "output") ?? result ?? "") };
}

function RunAgain({ command }: { command: string }) {
  const conversation = useConversation();
  const busy = useMustWait();
  return (
    <button
      type="button"
      className="button quiet"
      aria-disabled={busy}
      onClick={() => busy || conversation.send(`!${command}`)}
    >
      <RotateCw size={14} /> {useWords().calls.again}
    </button>
  );
}
