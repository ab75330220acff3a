import "./calls.css";
import { ChevronRight } from "lucide-react";
import { Fragment, useMemo } from "react";
import type { Call } from "../conversation/runs";
import { useWords } from "../language";
import { Spinner } from "../ui/Loading";
import { Scroller } from "../ui/Scroller";
import { Command } from "./Command";
import { withoutEscapes } from "./escapes";
import { failureIn, fieldsOf, indented, textIn } from "./json";
import { useTranscriptWords } from "./words";

interface Props {
  call: Call;
  running: boolean;
  byAgent: boolean;
}

export function CallView({ call, running, byAgent }: Props) {
  const input = useMemo(() => fieldsOf(call.input), [call.input]);
  const failure = useMemo(() => failureIn(call.result), [call.result]);
  const command = call.tool === "shell" && textIn(input, "command");
  if (command && failure === null) {
    return <Command result={call.result} {...{ command, running, byAgent }} />;
  }
  return <Tool call={call} input={input} failure={failure} running={running} />;
}

interface ToolProps {
  call: Call;
  input: Record<string, unknown>;
  failure: string | null;
  running: boolean;
}

/** A call to any tool but the shell. It is folded away, except for why it failed. */
function Tool({ call, input, failure, running }: ToolProps) {
  const { calls } = useWords();
  const words = useTranscriptWords();
  const subjectName = "path" in input ? "path" : "name";
  const subject = textIn(input, subjectName);
  const label = new Map(Object.entries(calls.tools)).get(call.tool) ?? call.tool;
  const names = new Map(Object.entries(words.arguments));

  // Texts, such as a file's content, are shown as they are. As JSON, each would be one line.
  const others = Object.entries(input).filter(([name]) => subject === null || name !== subjectName);
  const areTexts =
    Object.keys(input).length > 0 && others.every(([, value]) => typeof value === "string");
  const shown = areTexts
    ? others.map(([name, value]) => ({ heading: names.get(name) ?? name, text: String(value) }))
    : [{ heading: "", text: indented(call.input) }];
  if (call.result && failure === null) {
    shown.push({ heading: shown.length ? words.result : "", text: withoutEscapes(call.result) });
  }

  return (
    <div className="tool">
      <details>
        <summary>
          {running && call.result === null ? <Spinner /> : <ChevronRight size={16} />}
          {label} {subject && <code className="clipped">{subject}</code>}
          {failure !== null && <span className="exit bad"> {words.failed}</span>}
          {call.result === null && !running && <span className="exit"> {calls.unfinished}</span>}
        </summary>
        {shown.length > 0 && (
          <Scroller className="output" label={calls.output}>
            {shown.map(({ heading, text }) => (
              <Fragment key={heading}>
                {heading && <strong>{heading}</strong>}
                <pre>{text}</pre>
              </Fragment>
            ))}
          </Scroller>
        )}
      </details>
      {failure && <p className="tool-failure">{withoutEscapes(failure)}</p>}
    </div>
  );
}
