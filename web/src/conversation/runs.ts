/** Folds events into runs. What an event leaves alone keeps its identity, and is not redrawn. */

import { type AGUIEvent, type CustomEvent, EventType, type RunStartedEvent } from "@ag-ui/core";
import type { Check, Entry, StoredReceipt } from "../api/generated";
import { Problem } from "../api/problems";

export interface Text {
  kind: "text";
  id: string;
  text: string;
  complete: boolean;
  /** The broker's verdicts on its figures. Nothing else may mark one. */
  check?: Check;
  /** Why it is no longer part of the answer. */
  withdrawn?: string;
}

export interface Call {
  kind: "call";
  id: string;
  tool: string;
  input: string;
  result: string | null;
}

/** The value of a `CUSTOM` event named `attachment`. No schema describes a custom event. */
export interface Attachment {
  id: string;
  name: string;
  mediaType: string;
  size: number;
}

/** The value of a `CUSTOM` event named `fact`. */
export interface Proposal {
  id: string;
  text: string;
}

export type Part =
  | Text
  | Call
  | ({ kind: "attachment" } & Attachment)
  | ({ kind: "fact" } & Proposal)
  | { kind: "receipt"; id: string; receipt: StoredReceipt };

export interface Run {
  id: string;
  /** That of its `RUN_STARTED`. */
  seq: number;
  question: string;
  startedAt?: number;
  parts: Part[];
  ending: "finished" | "cancelled" | Problem | null;
}

export interface Transcript {
  ended: Run[];
  open: Run | null;
}

export function withEvent(transcript: Transcript, { seq, event }: Entry): Transcript {
  const { ended, open } = transcript;
  if (event.type === EventType.RUN_STARTED) return { ended, open: started(seq, event) };
  if (!open) return transcript;
  const ending = endingOf(event);
  if (ending) return { ended: [...ended, { ...open, ending }], open: null };
  const parts = partsWith(open.parts, event);
  return parts === open.parts ? transcript : { ended, open: { ...open, parts } };
}

function started(seq: number, { runId, input, timestamp }: RunStartedEvent): Run {
  const content = input?.messages.at(-1)?.content;
  const question = typeof content === "string" ? content : "";
  return { id: runId, seq, question, startedAt: timestamp, parts: [], ending: null };
}

function endingOf(event: AGUIEvent): Run["ending"] {
  if (event.type === EventType.RUN_ERROR) return new Problem(event.code ?? "", event.message);
  if (event.type !== EventType.RUN_FINISHED) return null;
  return event.outcome?.type === "cancelled" ? "cancelled" : "finished";
}

function partsWith(parts: Part[], event: AGUIEvent): Part[] {
  switch (event.type) {
    case EventType.TEXT_MESSAGE_START:
      return [...parts, { kind: "text", id: event.messageId, text: "", complete: false }];
    case EventType.TEXT_MESSAGE_CONTENT:
      return changed(parts, "text", event.messageId, ({ text }) => ({ text: text + event.delta }));
    case EventType.TEXT_MESSAGE_END:
      return changed(parts, "text", event.messageId, () => ({ complete: true }));
    case EventType.TOOL_CALL_START: {
      const { toolCallId: id, toolCallName: tool } = event;
      return [...parts, { kind: "call", id, tool, input: "", result: null }];
    }
    case EventType.TOOL_CALL_ARGS:
      return changed(parts, "call", event.toolCallId, (call) => ({
        input: call.input + event.delta,
      }));
    case EventType.TOOL_CALL_RESULT: {
      const { content } = event;
      const result = typeof content === "string" ? content : JSON.stringify(content);
      return changed(parts, "call", event.toolCallId, () => ({ result }));
    }
    case EventType.CUSTOM:
      return partsWithCustom(parts, event);
    default:
      return parts;
  }
}

function partsWithCustom(parts: Part[], { name, value }: CustomEvent): Part[] {
  switch (name) {
    case "attachment":
    case "fact":
      return [...parts, { ...value, kind: name }];
    case "receipt":
      return [...parts, { kind: name, id: value.id, receipt: value }];
    case "check":
      return changed(parts, "text", value.messageId, () => ({ check: value }));
    case "withdrawn":
      return changed(parts, "text", value.messageId, () => ({ withdrawn: value.reason }));
    default:
      return parts;
  }
}

export function messagesOf(parts: Part[]): Text[] {
  return parts.filter((part) => part.kind === "text");
}

type OfKind<Kind> = Extract<Part, { kind: Kind }>;

function changed<Kind extends Part["kind"]>(
  parts: Part[],
  kind: Kind,
  id: string,
  change: (part: OfKind<Kind>) => Partial<OfKind<Kind>>,
): Part[] {
  const index = parts.findLastIndex((part) => part.kind === kind && part.id === id);
  const part = parts[index] as OfKind<Kind> | undefined;
  return part ? parts.with(index, { ...part, ...change(part) }) : parts;
}
