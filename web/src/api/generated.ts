// Written by `make generate`, from the broker's OpenAPI and WebSocket schemas. Do not edit it here.

import type {AGUIEvent} from "@ag-ui/core";

export type BrokerType =
  | Config
  | PageAgent
  | ConversationSummary
  | WorkspaceFile
  | Trace
  | TranscriptPage
  | Fact
  | MemorySettings
  | NewFeedback
  | Feedback
  | StoredReceipt
  | Check
  | Preview
  | ClientFrame
  | ServerFrame;
export type ClientFrame = Auth | Message | Cancel | Close;
export type JsonValue = unknown;
export type ServerFrame = Hello | Status | EventFrame | ErrorFrame;

export interface Config {
  version: string;
  issuer: string;
  audience: string;
  model_set: boolean;
  anthropic_model: boolean;
  embedded: boolean;
  sign_in: SignIn | null;
  tiles: Tiles | null;
}
export interface SignIn {
  client_id: string;
  scope: string;
  parameters: {
    [k: string]: string;
  };
}
export interface Tiles {
  url: string;
  credit: string;
}
export interface PageAgent {
  items: Agent[];
  next?: string | null;
}
export interface Agent {
  name: string;
  description: string;
  descriptions?: {
    [k: string]: string;
  };
  image: string;
  model: string;
  small_model: string | null;
  harness: string;
  evaluated: boolean;
  direct_commands: boolean;
  panel: string | null;
  examples: Example[];
}
export interface Example {
  question: {
    [k: string]: string;
  };
  command: string | null;
}
export interface ConversationSummary {
  id: string;
  agent: string;
  title: string | null;
  created_at: string;
  updated_at: string;
  last_seq: number;
  sandbox: "starting" | "ready" | "closed" | "failed";
  detail: string;
  reason?: string | null;
  open_run: string | null;
  saving?: boolean;
  files_kept_until?: string | null;
  unsaved?: Unsaved | null;
}
export interface Unsaved {
  code: string;
  message: string;
  count: number | null;
  paths: string[];
  until: string | null;
}
export interface WorkspaceFile {
  path: string;
  size: number;
  modified_at: string;
}
export interface Trace {
  id: string;
  seq: number;
  sandbox: string;
  origin: Origin | null;
  models: Spending[];
  cost_usd: number | null;
  complete: boolean;
}
export interface Origin {
  image: string | null;
  image_id: string | null;
  harness: string;
  model: string;
  small_model: string | null;
  soul: string | null;
  skills: Skill[];
}
export interface Skill {
  name: string;
  version: string | null;
  digest: string;
}
export interface Spending {
  model: string;
  calls: number;
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
  reason: string;
  cost_usd: number | null;
  complete: boolean;
}
export interface TranscriptPage {
  items: JoinedRun[];
  next: string | null;
  last_seq: number;
  state_seq: number | null;
}
export interface JoinedRun {
  id: string;
  seq: number;
  last_seq: number;
  ended: boolean;
  events: Entry[];
}
export interface Entry {
  seq: number;
  event: AGUIEvent;
}
export interface Fact {
  id: string;
  text: string;
  status: "pending" | "accepted";
  agent: string;
  conversation: string;
  run: string;
  proposed_at: string;
  accepted_at: string | null;
}
export interface MemorySettings {
  enabled: boolean;
}
export interface NewFeedback {
  rating: "good" | "bad";
  comment?: string | null;
  share?: boolean;
}
export interface Feedback {
  run: string;
  seq: number;
  rating: "good" | "bad";
  comment: string;
  share: boolean;
  updated_at: string;
  read_at: string | null;
}
export interface StoredReceipt {
  title: string;
  figures: {
    [k: string]: Figure;
  };
  table?: Table | null;
  period?: Period | null;
  boundaries: string[];
  filters: string[];
  sources: string[];
  warnings: string[];
  cutoff?: string | null;
  link?: string | null;
  picture?: Picture | null;
  translations: {
    [k: string]: {
      [k: string]: string;
    };
  };
  id: string;
  upstream: string;
}
export interface Figure {
  label: string;
  value: number | string;
  unit?: string | null;
}
export interface Table {
  columns: Column[];
  rows: (number | string | null)[][];
  complete: boolean;
  caption?: string | null;
}
export interface Column {
  name: string;
  label: string;
  unit?: string | null;
}
export interface Period {
  start?: string | null;
  end?: string | null;
  timezone?: string | null;
}
export interface Picture {
  path: string;
  description: string;
}
export interface Check {
  messageId: string;
  figures: CheckedFigure[];
  complete: boolean;
}
export interface CheckedFigure {
  text: string;
  verdict: "verified" | "found" | "unsupported";
  start: number;
  end: number;
  receipt?: string | null;
  name?: string | null;
  label?: string | null;
  value?: number | string | null;
  unit?: string | null;
  reason?:
    | (
        | "not_found"
        | "only_in_warning"
        | "unknown_date"
        | "different"
        | "wrong_unit"
        | "no_such_receipt"
        | "no_such_figure"
        | "unreadable"
      )
    | null;
}
export interface Preview {
  table?: TablePreview | null;
  text?: TextPreview | null;
  assumed_encoding?: string | null;
}
export interface TablePreview {
  title: string[];
  headings: string[];
  rows: string[][];
  total_rows: number;
  total_columns: number;
  shortened_cells: number;
}
export interface TextPreview {
  text: string;
  is_cut: boolean;
  bad_line: number | null;
}
export interface Auth {
  type: "auth";
  token: string;
  after?: number;
}
export interface Message {
  type: "message";
  id: string;
  text: string;
  state?: JsonValue;
}
export interface Cancel {
  type: "cancel";
  id: string;
}
export interface Close {
  type: "close";
}
export interface Hello {
  type: "hello";
  last_seq: number;
  expires_at: string;
}
export interface Status {
  type: "status";
  sandbox: "starting" | "ready" | "closed" | "failed";
  detail: string;
  reason?: string | null;
  files_kept_until?: string | null;
  unsaved?: Unsaved | null;
}
export interface EventFrame {
  seq: number;
  event: AGUIEvent;
  type: "event";
}
export interface ErrorFrame {
  type: "error";
  code: string;
  message: string;
  id?: string | null;
}
